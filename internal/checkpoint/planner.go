package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A planner works out a [Migration].
type planner struct {
	*Migration
	stored, wanted map[StateID]Layout
	entries        map[StateID]int
	// alike says of a stored value whether every task had the same.
	alike map[StateID]bool
	// The names of the types in each schema.
	storedTypes, wantedTypes map[string]bool
	// inputs has the streams that each of today's components takes.
	inputs map[string][]*Type

	problems []error
}

// Migration finds out how to carry c over to another schema, given the names from -drop-state.
// It reads no keyed state. If something cannot be carried over, the error has a line for every reason.
func (c *Checkpoint) Migration(to Schema, drop []string) (_ *Migration, err error) {
	from, p := c.Schema, planner{entries: c.Entries(), alike: alikeValues(c.Sections)}
	if p.stored, err = from.Resolve(); err != nil {
		return nil, err
	}
	if p.wanted, err = to.Resolve(); err != nil {
		return nil, err
	}
	p.storedTypes, p.wantedTypes, p.inputs = typeNames(from), typeNames(to), inputStreams(to, p.wanted)
	p.Migration = &Migration{
		components: map[string]string{}, renamed: map[string]string{},
		carried: map[StateID]carriedState{}, sources: map[StateID]StateID{}, drop: dropList{},
	}
	for _, name := range drop {
		p.drop[name] = false
	}
	names := mapped(from.Components, func(c Component) string { return c.Name })
	m := match(names, mapped(to.Components, func(c Component) alias { return alias{c.Name, c.Was} }))
	for i, j := range m.now {
		if j < 0 {
			continue
		}
		if p.components[names[i]] = to.Components[j].Name; names[i] != to.Components[j].Name {
			p.renamed[names[i]] = to.Components[j].Name
			p.changes = append(p.changes, change{text: fmt.Sprintf("component %s is renamed to %s", names[i], to.Components[j].Name)})
		}
	}
	for i, j := range m.now {
		if j >= 0 {
			p.component(from.Components[i], to.Components[j])
		} else {
			p.removedComponent(from.Components[i], componentAdvice(names[i], m.fresh))
		}
	}
	for _, id := range c.Connectors() {
		if _, ok := p.components[id.Component]; !ok && id.State != EventTime {
			p.problems = append(p.problems, p.dropConnector(id, componentAdvice(id.Component, m.fresh), id.Component))
		}
	}
	if err := errors.Join(p.problems...); err != nil {
		return nil, err
	}
	return p.Migration, nil
}

func alikeValues(sections []Section) map[StateID]bool {
	alike, first := map[StateID]bool{}, map[StateID][]byte{}
	for _, s := range sections {
		if data, ok := first[s.StateID()]; s.Kind == Value && ok {
			alike[s.StateID()] = alike[s.StateID()] && bytes.Equal(data, s.Data)
		} else if s.Kind == Value {
			alike[s.StateID()], first[s.StateID()] = true, s.Data
		}
	}
	return alike
}

func componentAdvice(stored string, candidates []string) string {
	return stored + " is gone, so " + renameAdvice(stored, candidates)
}

func (p *planner) removedComponent(c Component, advice string) {
	for _, state := range c.States {
		if entries := p.entries[StateID{c.Name, state.Name}]; state.Role == "" || state.Role != RoleRenewals && entries > 0 {
			f := &findings{subject: state.subject(c.Name, entries)}
			f.refuse(advice, "%s", state.removal())
			p.conclude(f, c.Name, c.Name+"."+state.declaredName(), c.Name)
		}
	}
}

func (p *planner) component(from, to Component) {
	names := mapped(from.States, func(s State) string { return s.Name })
	m := match(names, mapped(to.States, func(s State) alias { return alias{s.Name, s.Was} }))
	p.matchQueues(m, from, to)
	for i, state := range from.States {
		id := StateID{from.Name, state.Name}
		if state.Role == RoleRenewals || state.Role != "" && p.entries[id] == 0 {
			continue
		}
		f := &findings{subject: state.subject(to.Name, p.entries[id]), undo: state.undo(to.Name), seen: map[*conversion]bool{}}
		if j := m.now[i]; j >= 0 && to.States[j].Role == state.Role {
			state = to.States[j]
			f.subject = state.subject(to.Name, p.entries[id])
			p.checkTasks(f, id, state, from.Tasks, to)
			p.carry(f, id, StateID{to.Name, state.Name})
		} else {
			f.refuse(state.removalAdvice(to.States, m.stored), "%s", state.removal())
		}
		if name := to.Name + "." + state.declaredName(); state.Role == RoleWindows {
			p.conclude(f, to.Name, name, to.Name)
		} else {
			p.conclude(f, name, name, to.Name+"."+state.Name, to.Name)
		}
	}
	for _, state := range from.States {
		if state.Role == RoleRenewals {
			p.renewals(StateID{from.Name, state.Name}, to.Name)
		}
	}
}

// renewals go where their state does. Where they cannot, each key counts as just used.
func (p *planner) renewals(id StateID, component string) {
	name := p.stored[id].State.declaredName()
	owner, ok := p.carried[StateID{id.Component, name}]
	if !ok || p.entries[id] == 0 {
		return
	}
	now := StateID{component, strings.TrimSuffix(id.State, name) + owner.now.Name}
	if p.wanted[now].State.Role == RoleRenewals {
		p.carry(&findings{seen: map[*conversion]bool{}}, id, now)
	}
	if _, ok := p.carried[id]; !ok {
		p.changes = append(p.changes, change{text: fmt.Sprintf("state %s of %s: the times at which its keys were used are dropped, with the ttl that they were for", owner.now.Name, component)})
	}
}

// checkTasks refuses a state that cannot be dealt out to today's tasks.
func (p *planner) checkTasks(f *findings, id StateID, now State, tasks int, to Component) {
	switch stored := p.stored[id].State; {
	case stored.Broadcast && !now.Broadcast:
		f.note("it is no longer broadcast, so each task gets a copy")
	case stored.Broadcast:
	case now.Broadcast && stored.Key == nil && tasks > 1 && !p.alike[id]:
		f.refuse("", "it is now broadcast, but its %d tasks had different values", tasks)
	case now.Broadcast:
		f.note("it is now broadcast")
	case now.Role == RoleQueued && stored.Grouping == "all" && now.Grouping == "all" && tasks > 1:
		const reason = "its %d tasks may each have got to another tuple of that `all` input, so "
		if tasks != to.Tasks {
			f.refuse("keep the parallelism until they are worked off", reason+"the parallelism of %s cannot become %d", tasks, to.Name, to.Tasks)
		} else if slices.ContainsFunc(to.States, func(s State) bool { return s.Broadcast }) {
			f.refuse("let the former program work them off first", reason+"they would not agree on broadcast state", tasks)
		}
	case tasks == to.Tasks:
	case len(stored.Key) == 0:
		f.refuse("", "it is not keyed, so the parallelism of %s must stay %d, and is now %d", to.Name, tasks, to.Tasks)
	case now.Role == RoleHeld && (now.Grouping == "direct" || now.Grouping == "custom"):
		f.refuse("", "it is a %s input, so the parallelism must stay %d, and is now %d", now.Grouping, tasks, to.Tasks)
	}
}

// carry has a stored state go on as one of today's, unless there is a problem.
func (p *planner) carry(f *findings, id, now StateID) {
	from, to := p.stored[id], p.wanted[now]
	if id.State != now.State {
		f.note("it is renamed from %s", from.State.declaredName())
	}
	values, operator := newComparison(false, len(p.renamed) > 0), newOperator(from, to)
	if role := from.State.Role; role == RoleWindows || role == RoleJoined {
		if operator.check(f); len(f.problems) > 0 {
			return
		}
	}
	c := carriedState{now: to.State, key: compareKeys(f, from, to, p.inputs[now.Component], len(p.renamed) > 0)}
	if from.State.Role == RoleWindows {
		c.value = operator.accumulator(values)
	} else {
		c.value = values.types(from.Value, to.Value)
	}
	for _, name := range slices.Sorted(maps.Keys(p.drop)) {
		if path, ok := strings.CutPrefix(name, now.Component+"."+to.State.declaredName()+"."); ok {
			c.value.name(path, name)
		}
	}
	c.value.settle()
	if f.explain(step{text: to.State.declaredName()}, c.value); len(f.problems) == 0 {
		p.carried[id], p.sources[now] = c, id
	}
}

// conclude acts on the findings on a state. If it has problems, it is dropped where one of
// the names allows that, and else refused with the suggested name, or that of a field after it.
func (p *planner) conclude(f *findings, suggested string, names ...string) {
	if len(f.problems) == 0 {
		for _, name := range f.flags {
			p.drop.allow(name)
		}
		p.changes = append(p.changes, f.changes...)
		return
	}
	if given, ok := p.drop.allow(names...); ok {
		first := f.problems[0]
		p.changes = append(p.changes, change{fmt.Sprintf("%s%s: %s; all of it is dropped, as %s allows", f.subject, first.place, first.reason, dropFlag(given)), true})
		return
	}
	for _, problem := range f.problems {
		loss := "drop all of it with " + dropFlag(suggested)
		if problem.field != "" {
			loss = "drop just that with " + dropFlag(names[0]+problem.field)
		}
		p.problems = append(p.problems, fmt.Errorf("%s%s: %s; %s, or %s", f.subject, problem.place, problem.reason, problem.advice, loss))
	}
}
