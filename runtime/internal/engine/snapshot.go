package engine

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// A CheckpointHook is given the id of a checkpoint.
type CheckpointHook = func(ctx context.Context, id uint64) error

// OnCheckpoint adds a hook that runs before each snapshot.
func (t *Task) OnCheckpoint(hook CheckpointHook) { t.onCheckpoint = append(t.onCheckpoint, hook) }

// OnCommit adds a hook that runs when a checkpoint is complete.
func (t *Task) OnCommit(hook CheckpointHook) { t.onCommit = append(t.onCommit, hook) }

// Checkpointing reports whether the run takes checkpoints.
func (t *Task) Checkpointing() bool { return t.x.store != nil }

// MayHavePredecessor reports whether the task can be taking over from a worker
// that has lost its lease, yet still holds what it had opened.
func (t *Task) MayHavePredecessor() bool { return t.x.network != nil && t.Checkpointing() }

func (t *Task) callCheckpointHooks(where string, hooks []CheckpointHook, id uint64) {
	if t.spout != nil {
		t.spout.step.inHook.Store(true)
		defer t.spout.step.inHook.Store(false)
	}
	for _, hook := range hooks {
		t.callHook(where, func() error { return hook(t.ctx, id) })
	}
}

// announceCommit has each goroutine run its commit hooks.
func (x *execution) announceCommit() {
	for _, t := range x.local {
		if t.host == nil {
			t.raise(signalCommit)
		}
	}
}

// commitFamily runs the commit hooks of t's goroutine for the latest checkpoint.
func (t *Task) commitFamily() {
	id := t.x.committed.Load()
	for _, member := range t.family {
		member.commit(id)
	}
}

func (t *Task) commit(id uint64) {
	if id > t.committed {
		t.committed = id
		t.callCheckpointHooks("in OnCommit", t.onCommit, id)
	}
}

// snapshot serializes the task's state. Writing it is left to another goroutine.
func (t *Task) snapshot() snapshot {
	s := snapshot{commitHooks: len(t.onCommit) > 0}
	add := func(section checkpoint.Section) {
		section.Component, section.Task = t.stage.Name, t.index
		s.sections = append(s.sections, section)
	}
	for i, state := range t.states {
		name := t.stage.States[i].declaration().Name
		t.call("saving state "+name, func() error {
			return state.save(func(section checkpoint.Section) {
				section.State = name
				add(section)
			})
		})
	}
	for _, c := range t.connectors {
		t.call("saving state "+c.name, func() error {
			data, err := c.save()
			add(checkpoint.Section{Kind: checkpoint.Connector, State: c.name, Data: data})
			return err
		})
	}
	if t.spout != nil && t.spout.done {
		add(checkpoint.Section{Kind: checkpoint.Ended})
	}
	return s
}

// save stores this worker's part of a checkpoint.
func (x *execution) save(m mark, s snapshot) {
	part, err := checkpoint.WritePart(x.ctx, x.store, m.Checkpoint, x.worker, s.sections)
	switch {
	case err == nil:
		x.report(report{Kind: reportSaved, Wave: m.Wave, Part: part, CommitHooks: s.commitHooks})
	case !x.isAbandoned(m):
		x.abort(fmt.Errorf("writing checkpoint %d: %w", m.Checkpoint, err))
	}
}

// A connectorState is state that the source file does not declare.
type connectorState struct {
	name string
	save func() ([]byte, error)
}

// KeepState is for a constructor. It puts what save returns in every
// checkpoint, as JSON. It returns what each task of the component had saved in
// the restored checkpoint, by task index, or nothing on a first start. The
// number of tasks may have been different then.
//
// save is called like a checkpoint hook, and after those. A spout calls
// [Task.BeginStep] before it changes what save reads.
func KeepState[S any](t *Task, name string, save func() S) (map[int]S, error) {
	for _, c := range t.connectors {
		if c.name == name {
			return nil, fmt.Errorf("the task has %s already", name)
		}
	}
	t.connectors = append(t.connectors, connectorState{name, func() ([]byte, error) { return json.Marshal(save()) }})
	restored := map[int]S{}
	for _, section := range t.x.restored.claim(t.stage.Name, name) {
		var s S
		if err := json.Unmarshal(section.Data, &s); err != nil {
			return nil, fmt.Errorf("restoring state %s: %w", name, err)
		}
		restored[section.Task] = s
	}
	return restored, nil
}
