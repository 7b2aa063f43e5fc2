package topo

import (
	"context"
	"log/slog"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
)

// A TaskID is an int32 that numbers a task. Ids start at 1 and run without gaps
// through the components, sorted by name.
type TaskID = engine.TaskID

// A Task is one instance of a component, and its view of the topology. It is
// Storm's TopologyContext.
type Task engine.Task

func (t *Task) impl() *engine.Task { return (*engine.Task)(t) }

// ID returns the task's id.
func (t *Task) ID() TaskID { return t.impl().ID() }

// Index returns the task's place within its component, from 0.
func (t *Task) Index() int { return t.impl().Index() }

// Component returns the name of the task's component, as declared.
func (t *Task) Component() string { return t.impl().Component() }

// Worker returns the worker that runs the task, from 0.
func (t *Task) Worker() int { return t.impl().Worker() }

// Tasks returns the ids of a component's tasks in ascending order, or nil if
// there is no such component.
func (t *Task) Tasks(component string) []TaskID { return t.impl().Tasks(component) }

// ComponentOf returns the name of a task's component, or "" if there is no such task.
func (t *Task) ComponentOf(id TaskID) string { return t.impl().ComponentOf(id) }

// Source returns the sender of the tuple being handled. It is for handlers and
// their [Async] continuations alone. For an ordered input, it is the first task of the
// component that sent the tuple, which is the same at any parallelism.
func (t *Task) Source() TaskID { return t.impl().Source() }

// EventTime returns, in UTC, the time of the timed tuple or the event-time timer
// being handled. It is the zero time in any other code than their handlers and
// [Async] continuations.
func (t *Task) EventTime() time.Time { return t.impl().EventTime() }

// Watermark returns the time before which no more tuples will arrive on the bolt's
// timed inputs; in a source, the one that it has sent. It is the zero time before
// the first, and in the year 2262 once the input has ended.
//
// How far it has got at a given tuple varies from run to run. Results that are not
// to vary go by [Task.EventTime].
func (t *Task) Watermark() time.Time { return t.impl().Watermark() }

// Logger returns the run's logger, with the component and the task added.
func (t *Task) Logger() *slog.Logger { return t.impl().Logger() }

// Context returns a context that ends when the run aborts, or else just before
// the task's OnClose hooks run. It has the values of Run's context.
func (t *Task) Context() context.Context { return t.impl().Context() }

// Checkpointing reports whether the run takes checkpoints. Without them, the hooks
// of [Task.OnCheckpoint] and [Task.OnCommit] never run.
func (t *Task) Checkpointing() bool { return t.impl().Checkpointing() }

// OnDrain adds a hook that runs after the task's last input, and may emit.
// Hooks run in the order added. They are skipped after a failure, and on a stop
// with checkpoints, from which the run is to resume.
func (t *Task) OnDrain(hook func(ctx context.Context) error) { t.impl().OnDrain(hook) }

// OnClose adds a hook that runs when the task closes, also after a failure.
// The last one added runs first.
func (t *Task) OnClose(hook func() error) { t.impl().OnClose(hook) }

// OnCheckpoint adds a hook that runs before the task's state is saved for a
// checkpoint. It is the place to emit or write out what the task buffers.
//
// A spout's hook may run on another goroutine while Next blocks, so it guards
// what it shares with Next, and neither emits nor sets state.
func (t *Task) OnCheckpoint(hook func(ctx context.Context, id uint64) error) {
	t.impl().OnCheckpoint(hook)
}

// OnCommit adds a hook that runs once a checkpoint is complete everywhere. It is
// the place to acknowledge or publish. A commit covers all earlier ids, and is
// repeated after a restore. A spout's hook runs as its OnCheckpoint hook does.
func (t *Task) OnCommit(hook func(ctx context.Context, id uint64) error) { t.impl().OnCommit(hook) }
