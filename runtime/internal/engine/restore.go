package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// A stateName files state: never by task id, which changes with the topology.
type stateName struct{ component, state string }

// restoredState holds the state of connectors until their constructors ask for it.
type restoredState struct {
	sections map[stateName][]checkpoint.Section
	claimed  map[stateName]bool
}

func (r *restoredState) claim(component, state string) []checkpoint.Section {
	name := stateName{component, state}
	if r.sections[name] != nil {
		r.claimed[name] = true
	}
	return r.sections[name]
}

func (p *plan) schema() checkpoint.Schema {
	schema := checkpoint.Schema{Topology: p.name, Types: p.types}
	for _, s := range p.stages {
		c := checkpoint.Component{Name: s.Name, Tasks: s.count}
		for _, state := range s.States {
			c.States = append(c.States, state.declaration())
		}
		schema.Components = append(schema.Components, c)
	}
	return schema
}

// restore fills the tasks' state from the latest checkpoint, if there is one,
// and returns the id for the next.
func (x *execution) restore() (nextID uint64, err error) {
	c, nextID, err := checkpoint.Latest(x.ctx, x.store, x.Logger)
	if err != nil || c == nil {
		return nextID, err
	}
	if err := x.restoreFrom(c); err != nil {
		return 0, fmt.Errorf("cannot start from checkpoint %d in %s: %w", c.ID, x.store, err)
	}
	if c.Finished {
		x.Logger.Info("the topology has finished already; only its last commit is repeated", "checkpoint", c.ID, "in", x.store.String())
	}
	return nextID, nil
}

func (x *execution) restoreFrom(c *checkpoint.Checkpoint) error {
	tasksBefore := map[string]int{}
	for _, component := range c.Schema.Components {
		tasksBefore[component.Name] = component.Tasks
	}
	if err := c.Migrate(x.schema()); err != nil {
		return err
	}
	x.alreadyFinished = c.Finished
	x.committed.Store(c.ID)
	x.restored = restoredState{sections: map[stateName][]checkpoint.Section{}, claimed: map[stateName]bool{}}
	declared := map[stateName][]checkpoint.Section{}
	for _, section := range c.Sections {
		name, s := stateName{section.Component, section.State}, x.byName[section.Component]
		switch {
		case section.Kind == checkpoint.Connector && s == nil:
			return unclaimed(name)
		case section.Kind == checkpoint.Connector:
			x.restored.sections[name] = append(x.restored.sections[name], section)
		case section.Kind != checkpoint.Ended:
			declared[name] = append(declared[name], section)
		case s != nil && s.isSpout() && s.count == tasksBefore[s.Name]:
			x.tasksOf(s)[section.Task].spout.done = true
		}
	}
	for _, s := range x.stages {
		for i, state := range s.States {
			name := stateName{s.Name, state.declaration().Name}
			if err := Protect(func() error { return state.restore(x.tasksOf(s), i, declared[name]) }); err != nil {
				return fmt.Errorf("state %s of %s: %w", name.state, name.component, err)
			}
		}
	}
	return nil
}

func unclaimed(name stateName) error {
	return fmt.Errorf("it has state %s of %s, which the topology no longer has", name.state, name.component)
}

// checkRecovery runs after the constructors, which settle what state and hooks
// the tasks have.
func (x *execution) checkRecovery() error {
	var errs []error
	for name := range x.restored.sections {
		if !x.restored.claimed[name] && slices.ContainsFunc(x.tasksOf(x.byName[name.component]), (*Task).isLocal) {
			errs = append(errs, unclaimed(name))
		}
	}
	if len(errs) > 0 {
		return fmt.Errorf("cannot start from checkpoint %d in %s: %w", x.committed.Load(), x.store, errors.Join(errs...))
	}
	x.restored = restoredState{}
	for _, s := range x.stages {
		tasks := slices.DeleteFunc(slices.Clone(x.tasksOf(s)), func(t *Task) bool { return !t.isLocal() })
		if s.isSpout() && slices.ContainsFunc(tasks, (*Task).isStateless) {
			x.Logger.Warn("a spout has no state, so it cannot resume from a checkpoint: tuples may be repeated or lost", "component", s.Name)
		}
		if slices.ContainsFunc(tasks, func(t *Task) bool { return t.isStateless() && len(t.onDrain) > 0 && len(t.onCheckpoint) == 0 }) {
			x.Logger.Warn("a task has OnDrain but neither state nor OnCheckpoint, so what it holds is lost on a stop or a crash", "component", s.Name)
		}
	}
	return nil
}

func (t *Task) isStateless() bool { return len(t.states)+len(t.connectors) == 0 }
