package engine

import (
	"slices"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/coordinator"
)

// A State is a `state` line of any type, or something else that checkpoints hold by name.
type State interface {
	declaration() checkpoint.State
	newShare(*Task) stateShare
	// restore deals stored sections out to the state at this index of the tasks.
	restore(tasks []*Task, index int, stored storedState) error
	// companion returns a state that goes with this one, or nil.
	companion() State
}

// storedState is what a checkpoint has of one state.
type storedState struct {
	sections []checkpoint.Section
	// As they were when it was stored.
	tasks    int
	grouping string
}

// A stateShare is one task's share of a [State].
type stateShare interface {
	Save(add func(checkpoint.Section)) error
}

// An anyScope is a [*state.Scope] of any key type.
type anyScope interface {
	Leave()
	Capture() func()
}

// A connectorState is state that the source file does not declare.
type connectorState struct {
	name string
	save func(checkpoint uint64) ([]byte, error)
}

// A taskState is what checkpoints hold of a task. It belongs to the chain's goroutine.
type taskState struct {
	declared   []stateShare
	scope      anyScope // nil without keyed state
	connectors []connectorState
	committed  uint64 // the latest checkpoint that the task's hooks have heard of
	isLast     bool   // the next snapshot is the run's last
}

func (s *taskState) isEmpty() bool { return len(s.declared)+len(s.connectors) == 0 }

func (s *taskState) leaveKey() {
	if s.scope != nil {
		s.scope.Leave()
	}
}

func declaredState(t *Task, name string) stateShare {
	return t.state.declared[slices.IndexFunc(t.stage.States, func(s State) bool { return s.declaration().Name == name })]
}

// snapshot serializes the task's state. Writing it is left to another goroutine.
func snapshot(t *Task, id uint64) coordinator.Ack {
	ack := coordinator.Ack{CommitHooks: len(t.code.onCommit) > 0, Declined: t.spout != nil && t.spout.halfDone}
	add := func(section checkpoint.Section) {
		section.Component, section.Task = t.stage.Name, t.index
		ack.Sections = append(ack.Sections, section)
	}
	for i, share := range t.state.declared {
		name := t.stage.States[i].declaration().Name
		t.failures.call("saving state "+name, func() error {
			return share.Save(func(section checkpoint.Section) {
				section.State = name
				add(section)
			})
		})
	}
	for _, c := range t.state.connectors {
		t.failures.call("saving state "+c.name, func() error {
			data, err := c.save(id)
			add(checkpoint.Section{Kind: checkpoint.Connector, State: c.name, Data: data})
			return err
		})
	}
	if t.time != nil {
		t.failures.call("saving its event time", func() error {
			data, err := t.time.save()
			add(checkpoint.Section{Kind: checkpoint.Connector, State: checkpoint.EventTime, Data: data})
			return err
		})
	}
	if t.spout != nil && t.spout.done {
		add(checkpoint.Section{Kind: checkpoint.Ended})
	}
	return ack
}
