package inspect

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

// contents is a checkpoint whose values are known to decode, so that printing
// cannot stop halfway.
type contents struct {
	*checkpoint.Checkpoint
	layouts    map[checkpoint.StateID]checkpoint.Layout
	entries    map[checkpoint.StateID][]entry             // in printing order
	connectors map[string]map[string][]checkpoint.Section // by component and name
	ended      map[string][]int
}

// An entry locates a value, or a key and its value.
type entry struct {
	section *checkpoint.Section
	offset  int
}

func (e entry) data() []byte { return e.section.Data[e.offset:] }

func index(c *checkpoint.Checkpoint) (*contents, error) {
	layouts, err := c.Schema.Resolve()
	if err != nil {
		return nil, err
	}
	all := &contents{c, layouts, map[checkpoint.StateID][]entry{}, map[string]map[string][]checkpoint.Section{}, map[string][]int{}}
	slices.SortStableFunc(c.Sections, func(a, b checkpoint.Section) int { return cmp.Compare(a.Task, b.Task) })
	for i, s := range c.Sections {
		switch id := s.StateID(); s.Kind {
		case checkpoint.Ended:
			all.ended[s.Component] = append(all.ended[s.Component], s.Task)
		case checkpoint.Connector:
			if all.connectors[s.Component] == nil {
				all.connectors[s.Component] = map[string][]checkpoint.Section{}
			}
			all.connectors[s.Component][s.State] = append(all.connectors[s.Component][s.State], s)
		default:
			if all.entries[id], err = appendEntries(all.entries[id], &c.Sections[i], layouts[id]); err != nil {
				return nil, fmt.Errorf("state %q of %q does not match its type: %w", s.State, s.Component, err)
			}
		}
	}
	for id, entries := range all.entries {
		switch layout := layouts[id]; {
		case layout.State.Role == checkpoint.RoleJoined:
			// Their keys say little, so the tuples count too.
			sortByKey(entries, structOf(checkpoint.TypedField{Type: layout.Key}, checkpoint.TypedField{Type: layout.Value}))
		case layout.Key != nil && layout.State.Role != checkpoint.RoleHeld && layout.State.Role != checkpoint.RoleQueued:
			sortByKey(entries, layout.Key)
		}
	}
	return all, nil
}

func structOf(fields ...checkpoint.TypedField) *checkpoint.Type {
	t := &checkpoint.Type{Kind: checkpoint.Struct, Fields: fields}
	for _, f := range fields {
		t.Size = max(t.Size, f.Type.Size) // it matters only whether that is 0
	}
	return t
}

func appendEntries(entries []entry, s *checkpoint.Section, layout checkpoint.Layout) ([]entry, error) {
	var d wire.Decoder
	d.Reset(s.Data)
	count := 1
	if layout.Key != nil {
		count = s.Count
	}
	for ; count > 0 && d.Err() == nil; count-- {
		entries = append(entries, entry{s, len(s.Data) - d.Len()})
		if layout.Key != nil {
			layout.Key.Skip(&d)
		}
		layout.Value.Skip(&d)
	}
	return entries, d.Finish()
}

func sortByKey(entries []entry, key *checkpoint.Type) {
	var a, b wire.Decoder
	slices.SortFunc(entries, func(x, y entry) int {
		a.Reset(x.data())
		b.Reset(y.data())
		return compare(key, &a, &b)
	})
}

// compare orders two values. It reads past both if they are equal.
func compare(t *checkpoint.Type, a, b *wire.Decoder) int {
	switch t.Kind {
	case checkpoint.Bool, checkpoint.Uint:
		return cmp.Compare(readUint(t, a), readUint(t, b))
	case checkpoint.Int, checkpoint.Duration, checkpoint.Enum:
		return cmp.Compare(readInt(t, a), readInt(t, b))
	case checkpoint.Float:
		return cmp.Compare(readFloat(t, a), readFloat(t, b))
	case checkpoint.Time:
		return a.Time().Compare(b.Time())
	case checkpoint.Struct:
		for i := 0; t.Size > 0 && i < len(t.Fields); i++ {
			if order := compare(t.Fields[i].Type, a, b); order != 0 {
				return order
			}
		}
		return 0
	case checkpoint.List, checkpoint.Map, checkpoint.Optional:
		return compareElements(t, a, b)
	}
	x, _ := t.ReadBytes(a)
	y, _ := t.ReadBytes(b)
	return bytes.Compare(x, y)
}

func compareElements(t *checkpoint.Type, a, b *wire.Decoder) int {
	n, _ := t.ReadLen(a)
	m, _ := t.ReadLen(b)
	for range min(n, m) {
		t.SkipToElem(a) // padding, or the key of a map in a join's tuple, which does not count
		t.SkipToElem(b)
		if order := compare(t.Elem, a, b); order != 0 {
			return order
		}
	}
	return cmp.Compare(n, m)
}
