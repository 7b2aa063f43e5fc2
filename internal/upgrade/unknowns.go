package upgrade

import (
	"fmt"
	"slices"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// unknowns lists what depends on the program's Go code, or on stored entries that a check does not read.
func unknowns(c *checkpoint.Checkpoint, m *checkpoint.Migration, to checkpoint.Schema) []string {
	var lines []string
	for _, id := range c.Connectors() {
		s, kept, _ := m.Convert(checkpoint.Section{Kind: checkpoint.Connector, Component: id.Component, State: id.State}) // it only renames
		if kept && s.State != checkpoint.EventTime {
			lines = append(lines, fmt.Sprintf("whether the Go code of %s still makes the connector that stored %q, and that accepts it", s.Component, s.State))
		}
	}
	layouts, _ := to.Resolve() // the migration has resolved it
	entries, customs := c.Entries(), customTypes{}
	for _, component := range to.Components {
		for _, state := range component.States {
			id := checkpoint.StateID{Component: component.Name, State: state.Name}
			stored, ok := m.Source(id)
			if !ok || state.Key != nil && entries[stored] == 0 {
				continue
			}
			lines = append(lines, customs.add(layouts[id].Key)...)
			lines = append(lines, customs.add(layouts[id].Value)...)
			if state.Role == checkpoint.RoleHeld || state.Role == checkpoint.RoleJoined && state.TimedBy == "" {
				lines = append(lines, fmt.Sprintf("whether the tuples that %s holds of %s are still timed as they were", component.Name, layouts[id].Value))
			}
		}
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
	return append(lines, seen.add(t.Elem)...)
}
