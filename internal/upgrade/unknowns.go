package upgrade

import (
	"fmt"
	"slices"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// A carriedState is one of today's that starts from something stored.
type carriedState struct {
	checkpoint.Layout
	component string
	source    checkpoint.StateID
	isShared  bool // some of it is in shared files
}

// hasUnknownTiming reports whether the state may have timed tuples, whose `timed` field the schema lacks.
func (s carriedState) hasUnknownTiming(timed map[string]checkpoint.TimedComponent) bool {
	role := s.State.Role
	return timed[s.component].Senders != nil && s.State.TimedBy == "" &&
		(role == checkpoint.RoleHeld || role == checkpoint.RoleJoined || role == checkpoint.RoleQueued)
}

func carriedStates(c *checkpoint.Checkpoint, m *checkpoint.Migration, to checkpoint.Schema) (carried []carriedState) {
	layouts, _ := to.Resolve() // the migration has resolved it
	entries, isShared := c.Entries(), map[checkpoint.StateID]bool{}
	for _, s := range c.Files {
		isShared[checkpoint.StateID{Component: s.Component, State: s.State}] = true
	}
	for _, component := range to.Components {
		for _, state := range component.States {
			id := checkpoint.StateID{Component: component.Name, State: state.Name}
			if source, ok := m.Source(id); ok && (state.Key == nil || entries[source] > 0) {
				carried = append(carried, carriedState{layouts[id], component.Name, source, isShared[source]})
			}
		}
	}
	return carried
}

// unknowns lists what depends on the program's Go code, or on stored entries that a check does not read.
func unknowns(c *checkpoint.Checkpoint, m *checkpoint.Migration, carried []carriedState, timed map[string]checkpoint.TimedComponent) []string {
	var lines []string
	for _, id := range c.Connectors() {
		s, kept, _ := m.Convert(checkpoint.Section{Kind: checkpoint.Connector, Component: id.Component, State: id.State}) // it only renames
		if !kept || s.State == checkpoint.EventTime {
			continue
		}
		otherwise := "the start is refused"
		if _, ok := m.AllowDrop(s.StateID()); ok {
			otherwise = "-drop-state drops that state"
		}
		lines = append(lines, fmt.Sprintf("whether the Go code of %s still makes a connector that can read its %q; if it does not, %s", s.Component, s.State, otherwise))
	}
	customs := customTypes{}
	for _, s := range carried {
		lines = append(append(lines, customs.add(s.Key)...), customs.add(s.Value)...)
		if s.hasUnknownTiming(timed) {
			line := fmt.Sprintf("whether the tuples of %s that %s holds are still timed as they were", s.Value, s.component)
			if _, err := m.DropStale(checkpoint.StateID{Component: s.component, State: s.State.Name}); err == nil {
				line += "; -drop-state drops those that are now behind its watermark"
			}
			lines = append(lines, line)
		}
	}
	if slices.ContainsFunc(carried, func(s carriedState) bool { return s.isShared }) {
		lines = append(lines, "whether the shared files, which hold the large keyed state, pass their checksums")
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// customTypes has the types that have been searched for custom ones.
type customTypes map[*checkpoint.Type]bool

// add returns a line for each custom type in t that it has not met before.
func (seen customTypes) add(t *checkpoint.Type) (lines []string) {
	if t == nil || seen[t] {
		return nil
	}
	if seen[t] = true; t.Kind == checkpoint.Custom {
		return []string{fmt.Sprintf("whether the Go code of the custom type %s can read its stored bytes", t)}
	}
	for _, f := range t.Fields {
		lines = append(lines, seen.add(f.Type)...)
	}
	return slices.Concat(lines, seen.add(t.Key), seen.add(t.Elem))
}
