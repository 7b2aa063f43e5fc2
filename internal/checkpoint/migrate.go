package checkpoint

import (
	"errors"
	"fmt"
	"slices"

	"github.com/topoc-dev/topoc/internal/wire"
)

// A Migration carries what a checkpoint holds over to another schema.
type Migration struct {
	sources map[StateID]StateID     // by today's name
	changes map[StateID]stateChange // by stored name
}

// PlanMigration finds out how, and reads no state. It takes the number of entries of each stored keyed
// state, the names of the stored [Connector] sections, and the names that -drop-state has given.
// If something cannot be carried over, the error names every reason.
func PlanMigration(m Manifest, entries map[StateID]int, _ []StateID, to Schema, _ []string) (*Migration, error) {
	changes, err := compareSchemas(m.Schema, to, entries)
	if err != nil {
		return nil, err
	}
	sources := map[StateID]StateID{}
	for _, component := range m.Schema.Components {
		for _, state := range component.States {
			if id := (StateID{component.Name, state.Name}); !changes[id].isDropped {
				sources[id] = id
			}
		}
	}
	return &Migration{sources, changes}, nil
}

// Source returns the stored state that a declared one starts from, or false if it starts empty.
func (m *Migration) Source(now StateID) (stored StateID, ok bool) {
	stored, ok = m.sources[now]
	return stored, ok
}

// Rewrites reports whether the stored bytes of a state cannot be read by the new schema as they are.
func (m *Migration) Rewrites(now StateID) bool {
	stored, ok := m.Source(now)
	return ok && m.changes[stored].value != nil
}

// Component returns today's name for a stored component.
func (m *Migration) Component(stored string) (now string) { return stored }

// Changes says what is converted, renamed or dropped, in a line each.
func (m *Migration) Changes() []string {
	var lines []string
	for id, change := range m.changes {
		if !change.isDropped {
			lines = append(lines, fmt.Sprintf("state %s of %s: it gets new fields", id.State, id.Component))
		}
	}
	slices.Sort(lines)
	return lines
}

// Convert returns a section under today's names and in today's types, or false if it is dropped.
// The section keeps its task index. Its data is never changed, and is returned itself if it needs no rewriting.
func (m *Migration) Convert(s Section) (converted Section, kept bool, err error) {
	change, ok := m.changes[s.StateID()]
	if !ok || s.Kind != Value && s.Kind != Keyed {
		return s, true, nil
	}
	if change.isDropped {
		return Section{}, false, nil
	}
	if s.Data, err = change.rewrite(s); err != nil {
		return Section{}, false, fmt.Errorf("state %s of %s is %w: %w", s.State, s.Component, ErrDamaged, err)
	}
	return s, true, nil
}

// Connectors names the [Connector] sections of c, each once.
func (c *Checkpoint) Connectors() []StateID {
	var ids []StateID
	seen := map[StateID]bool{}
	for _, s := range c.Sections {
		if id := s.StateID(); s.Kind == Connector && !seen[id] {
			ids, seen[id] = append(ids, id), true
		}
	}
	return ids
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
