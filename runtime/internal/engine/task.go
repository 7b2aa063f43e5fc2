package engine

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Task is one instance of a component.
type Task struct {
	_       cacheLinePad
	mailbox mailbox
	source  TaskID
	// For background work, which has to know what it was started for.
	input      *site     // of the handler being run
	guard      guardSlot // of the handler being run, if it has a policy
	continuing *origin
	work       *worklist // nil without any
	flowing    bool      // between its constructor and its close

	x      *execution
	stage  *stage
	id     TaskID
	index  int
	worker int
	ctx    context.Context
	cancel context.CancelFunc
	logger func() *slog.Logger

	inbox    inbox
	handlers []handlerSlot // by input
	emitters []emitter     // by output
	ports    []*port       // of every link that it sends on
	host     *Task         // the sender, for a fused task
	fused    []*Task       // the tasks that it is the host of
	family   []*Task       // the tasks of its goroutine, upstream first; nil for a fused task
	spout    *spout        // nil for a bolt

	states                  []taskState // by declaration
	keyScope                scopeSlot
	connectors              []connectorState
	committed               uint64
	errors                  errorLog
	blocked                 stopwatch
	busyShown, blockedShown ratchet
	progress                atomic.Pointer[func() Progress]

	next         func(context.Context) error
	tick         func(context.Context, time.Time) error
	onDrain      []func(context.Context) error
	onClose      []func() error
	onCheckpoint []CheckpointHook
	onCommit     []CheckpointHook
	idleHooks    []func() error

	open atomic.Bool // from its constructor to the end of its OnClose hooks
	_    cacheLinePad
}

// cacheLinePad keeps what one goroutine writes for each tuple off the cache
// lines of others.
type cacheLinePad [64]byte

func (x *execution) newTask(s *stage, index int) *Task {
	t := &Task{x: x, stage: s, id: s.first + TaskID(index), index: index, worker: x.workerOf(s, index)}
	t.ctx, t.cancel = context.WithCancel(x.ctx)
	t.logger = sync.OnceValue(func() *slog.Logger {
		return x.Logger.With("component", s.Name, "task", int(t.id))
	})
	if s.isSpout() {
		t.spout = newSpout(t)
	}
	for _, state := range s.States {
		t.states = append(t.states, state.newState(t))
	}
	for _, output := range s.Outputs {
		t.emitters = append(t.emitters, output.newEmitter(t))
	}
	return t
}

// isLocal reports whether the task runs in this process.
func (t *Task) isLocal() bool { return t.x.network == nil || t.worker == t.x.worker }

// raise signals the goroutine of a task that is not fused.
func (t *Task) raise(s signal) {
	t.mailbox.raise(s)
	if t.spout != nil {
		offer(t.spout.step.nudge, struct{}{}) // in case Next is blocked
	}
}

// describe names the task in a message.
func (t *Task) describe() string {
	return fmt.Sprintf("%s %s (task %d)", t.stage.kind(), t.stage.Name, t.id)
}

// ID returns the task's id.
func (t *Task) ID() TaskID { return t.id }

// Index returns the task's place within its component.
func (t *Task) Index() int { return t.index }

// Component returns the name of the task's component.
func (t *Task) Component() string { return t.stage.Name }

// Worker returns the worker that runs the task.
func (t *Task) Worker() int { return t.worker }

// Source returns the sender of the tuple being handled, or 0.
func (t *Task) Source() TaskID { return t.source }

// Logger returns a logger that names the task.
func (t *Task) Logger() *slog.Logger { return t.logger() }

// Context returns a context that ends with the task.
func (t *Task) Context() context.Context { return t.ctx }

// Tasks returns the ids of a component's tasks, or nil.
func (t *Task) Tasks(component string) []TaskID {
	if s := t.x.byName[component]; s != nil {
		return s.ids()
	}
	return nil
}

// ComponentOf returns the name of a task's component, or "".
func (t *Task) ComponentOf(id TaskID) string {
	if id < 1 || int(id) > len(t.x.tasks) {
		return ""
	}
	return t.x.tasks[id-1].stage.Name
}

// OnDrain adds a hook that runs after the task's last input.
func (t *Task) OnDrain(hook func(context.Context) error) { t.onDrain = append(t.onDrain, hook) }

// OnClose adds a hook that runs when the task closes.
func (t *Task) OnClose(hook func() error) { t.onClose = append(t.onClose, hook) }

// OnIdle adds a hook that runs whenever the task's queue is empty. It returns
// false, and adds nothing, for a task on a spout's goroutine, which has no queue.
func (t *Task) OnIdle(hook func() error) bool {
	if t.stage.root().isSpout() {
		return false
	}
	t.idleHooks = append(t.idleHooks, hook)
	return true
}

// SetNext gives a spout task its code.
func (t *Task) SetNext(next func(context.Context) error) { t.next = next }

// SetTick gives a bolt task the code for its ticks.
func (t *Task) SetTick(tick func(context.Context, time.Time) error) { t.tick = tick }

func (t *Task) findFamily() []*Task {
	family := []*Task{t}
	for i := 0; i < len(family); i++ {
		family = append(family, family[i].fused...)
	}
	return slices.Clip(family)
}
