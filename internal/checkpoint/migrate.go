package checkpoint

import (
	"errors"
	"fmt"
	"slices"

	"github.com/topoc-dev/topoc/internal/wire"
)

// Migrate makes c readable by another schema, in memory. Sections keep the task
// indexes that they were saved with. If some state cannot be carried over, the
// error names every reason, and c is unchanged.
func (c *Checkpoint) Migrate(to Schema) error {
	changes, err := compareSchemas(c.Schema, to, c.entryCounts())
	if err != nil {
		return err
	}
	sections := slices.DeleteFunc(slices.Clone(c.Sections), func(s Section) bool { return s.Kind == Keyed && changes[s.StateID()].isDropped })
	for i, s := range sections {
		change, ok := changes[s.StateID()]
		if !ok || change.isDropped || s.Kind != Value && s.Kind != Keyed {
			continue
		}
		if sections[i].Data, err = change.rewrite(s); err != nil {
			return fmt.Errorf("state %s of %s is %w: %w", s.State, s.Component, ErrDamaged, err)
		}
	}
	c.Schema, c.Sections = to, sections
	return nil
}

// entryCounts returns the number of entries of each keyed state.
func (c *Checkpoint) entryCounts() map[StateID]int {
	counts := map[StateID]int{}
	for _, s := range c.Sections {
		if s.Kind == Keyed {
			counts[s.StateID()] += s.Count
		}
	}
	return counts
}

// A stateChange converts the sections of one state, or drops them.
type stateChange struct {
	key, value *conversion
	isDropped  bool
}

// compareSchemas returns a change for each state whose sections cannot stay as they are.
func compareSchemas(from, to Schema, entries map[StateID]int) (map[StateID]stateChange, error) {
	stored, err := from.Resolve()
	if err != nil {
		return nil, err
	}
	wanted, err := to.Resolve()
	if err != nil {
		return nil, err
	}
	changes, tasks := map[StateID]stateChange{}, to.taskCounts()
	var problems []error
	for _, component := range from.Components {
		var cure error
		for _, state := range component.States {
			id := StateID{component.Name, state.Name}
			c := comparison{subject: state.subject(component.Name, entries[id]), name: state.declaredName(), done: map[[2]*Type]*conversion{}}
			if layout, ok := wanted[id]; !ok || layout.State.Role != state.Role {
				c.refuse("%s", state.removal())
			} else if c.operators(state, layout.State) {
				if change := c.layouts(stored[id], layout); change.grows() {
					changes[id] = change
				}
			}
			if now, ok := tasks[component.Name]; ok && now != component.Tasks && len(state.Key) == 0 {
				c.refuse("it is not keyed, so the parallelism of %s must stay %d, and is now %d", component.Name, component.Tasks, now)
			}
			if state.Role != "" && entries[id] == 0 || state.Role == RoleRenewals && len(c.problems) > 0 {
				changes[id] = stateChange{isDropped: true}
			} else if len(c.problems) > 0 {
				problems, cure = append(problems, c.problems...), state.cure(component.Name)
			}
		}
		problems = append(problems, cure)
	}
	return changes, errors.Join(problems...)
}

func (c stateChange) grows() bool { return c.value.grows || c.key != nil && c.key.grows }

func (c stateChange) rewrite(s Section) ([]byte, error) {
	r := rewriter{src: s.Data, dst: make([]byte, 0, len(s.Data)+len(s.Data)/2)}
	r.d.Reset(s.Data)
	if s.Kind == Value {
		r.convert(c.value)
	} else {
		for n := s.Count; n > 0 && r.d.Err() == nil; n-- {
			r.convert(c.key)
			r.convert(c.value)
		}
	}
	r.flush()
	return r.dst, r.d.Finish()
}

// A conversion turns values of one type into those of a compatible one.
type conversion struct {
	from, to *Type
	// inner converts the stored fields of a struct, or a container's element.
	inner []*conversion
	// added is the size of a struct's new fields.
	added int
	// grows says that the bytes change, here or further in.
	grows bool
}

// A rewriter copies src to dst, with zero values for new fields.
type rewriter struct {
	d        wire.Decoder
	src, dst []byte
	copied   int // bytes of src that are dealt with
}

// flush copies what has been read.
func (r *rewriter) flush() {
	read := len(r.src) - r.d.Len()
	r.dst, r.copied = append(r.dst, r.src[r.copied:read]...), read
}

func (r *rewriter) insertZeros(n int) {
	r.flush()
	r.dst = append(r.dst, make([]byte, n)...)
}

func (r *rewriter) convert(c *conversion) {
	switch {
	case r.d.Err() != nil:
	case !c.grows:
		c.from.Skip(&r.d)
	case c.from.Size == 0:
		r.insertZeros(c.to.Size)
	case c.from.Kind == Struct:
		for _, field := range c.inner {
			r.convert(field)
		}
		r.insertZeros(c.added)
	default:
		for n, _ := c.from.ReadLen(&r.d); n > 0 && r.d.Err() == nil; n-- {
			c.from.SkipToElem(&r.d)
			if c.from.padded() {
				// The element is no longer empty, and its padding serves as its first zero.
				r.insertZeros(c.to.Elem.Size - 1)
			} else {
				r.convert(c.inner[0])
			}
		}
	}
}
