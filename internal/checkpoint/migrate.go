package checkpoint

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
)

// A Migration carries what a checkpoint holds over to another schema.
type Migration struct {
	// components has today's name of each stored one that is still there, and renamed those that differ.
	components, renamed map[string]string
	// carried has the states that are not dropped by their stored names, and sources those names by today's.
	carried map[StateID]carriedState
	sources map[StateID]StateID

	changes []change
	drop    dropList
}

type carriedState struct {
	now        State
	key, value *conversion // key is nil for a value
}

func (c carriedState) rewrites() bool { return c.value.rewrites || c.key != nil && c.key.rewrites }

// Source returns the stored state that a declared one starts from, or false if it starts empty.
func (m *Migration) Source(now StateID) (stored StateID, ok bool) {
	stored, ok = m.sources[now]
	return stored, ok
}

// Rewrites reports whether the stored bytes of a state cannot be read by the new schema as they are.
// Its keys may then have other hashes too.
func (m *Migration) Rewrites(now StateID) bool {
	stored, ok := m.Source(now)
	return ok && m.carried[stored].rewrites()
}

// Component returns today's name for a stored component. One that is gone keeps its own.
func (m *Migration) Component(stored string) (now string) {
	if now, ok := m.renamed[stored]; ok {
		return now
	}
	return stored
}

// Changes says what is converted, renamed or dropped, in a line each.
func (m *Migration) Changes() []string {
	return mapped(m.changes, func(c change) string { return c.text })
}

// Convert returns a section under today's names and in today's types, or false if it is dropped.
// The section keeps its task index. Its data is never changed, and is returned itself if it needs no rewriting.
func (m *Migration) Convert(s Section) (converted Section, kept bool, err error) {
	state, isCarried := m.carried[s.StateID()]
	if s.Component, kept = m.components[s.Component]; !kept || s.Kind == Connector || s.Kind == Ended {
		return s, kept, nil
	}
	if !isCarried || state.now.Broadcast && s.Task > 0 {
		return Section{}, false, nil
	}
	if s.State = state.now.Name; state.rewrites() {
		if s.Data, err = rewrite(s, state.key, state.value, m.renamed); err != nil {
			return Section{}, false, fmt.Errorf("state %s of %s is %w: %w", s.State, s.Component, ErrDamaged, err)
		}
	}
	return s, true, nil
}

// Accept is the last step of a start, since only the constructors can tell which connectors a component has.
// It refuses the state that they have left unclaimed, unless that may be dropped. Otherwise it logs every change.
func (m *Migration) Accept(unclaimed []StateID, log *slog.Logger) error {
	var problems []error
	for _, id := range unclaimed {
		problems = append(problems, m.dropConnector(id, "make the connector again under that name", id.Component+"."+id.State))
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	for _, c := range m.changes {
		if c.isWarning {
			log.Warn(c.text)
		} else {
			log.Info(c.text)
		}
	}
	for _, line := range m.IdleDrops() {
		log.Warn(line)
	}
	return nil
}

// IdleDrops has a line for each name from -drop-state that has allowed no loss.
func (m *Migration) IdleDrops() (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(m.drop)) {
		if !m.drop[name] {
			lines = append(lines, dropFlag(name)+" has no effect, since it names nothing that has to be dropped")
		}
	}
	return lines
}

// AllowDrop returns the name from -drop-state that covers a connector's state, which is then not idle.
func (m *Migration) AllowDrop(connector StateID) (given string, ok bool) {
	return m.drop.allow(connector.Component+"."+connector.State, connector.Component)
}

// MayDrop is AllowDrop for state that may yet be kept, and so uses no name. It also spells the flag that allows it.
func (m *Migration) MayDrop(connector StateID) (flag string, ok bool) {
	name := connector.Component + "." + connector.State
	_, isNamed := m.drop[name]
	_, isInNamed := m.drop[connector.Component]
	return dropFlag(name), isNamed || isInNamed
}

// DropStale is for the stored tuples of one of today's inputs that its watermark has passed, which only a
// restore can find. It returns a warning if they may be dropped, and else a refusal.
func (m *Migration) DropStale(input StateID) (warning string, err error) {
	const finding = "some of its tuples are behind its watermark, so their stream is now timed in another way"
	declared := m.carried[m.sources[input]].now.declaredName()
	name := input.Component + "." + declared
	given, ok := m.drop.allow(name, input.Component+"."+input.State, input.Component)
	if !ok {
		return "", fmt.Errorf("%s; undo that change, or drop those with %s", finding, dropFlag(name))
	}
	return fmt.Sprintf("input %s of %s: %s; those are dropped, as %s allows", declared, input.Component, finding, dropFlag(given)), nil
}

// dropConnector returns a refusal that suggests the name, unless the state may be dropped.
func (m *Migration) dropConnector(id StateID, advice, name string) error {
	given, ok := m.AllowDrop(id)
	if !ok {
		return fmt.Errorf("it has state %s of %s, which the topology no longer has; %s, or drop it with %s", id.State, id.Component, advice, dropFlag(name))
	}
	m.changes = append(m.changes, change{fmt.Sprintf("state %s of %s is dropped, as %s allows", id.State, id.Component, dropFlag(given)), true})
	return nil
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
