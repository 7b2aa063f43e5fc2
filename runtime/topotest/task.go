package topotest

import (
	"context"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A Task is the first task of one component, which runs only when it is called,
// on the caller's goroutine. It has its state and its retry policy, and sees the
// ids of the whole topology, but no other task exists: Emit returns no ids, and
// [Emitted] returns the tuples.
//
// Timers by the clock fire at the start of the first call after they are due.
//
// A failure that would end a run is returned by the call that caused it, and by
// every later one.
type Task struct {
	tb       testing.TB
	harness  *engine.Harness
	reported bool // the test has been handed the task's failure
}

// Start runs the constructor of a component's first task, and fails the test if
// that fails. The task closes when the test ends.
func Start(tb testing.TB, topology *topo.Topology, component string, opts ...topo.Option) *Task {
	tb.Helper()
	options := make([]engine.Option, len(opts))
	for i, o := range opts {
		options[i] = engine.Option(o)
	}
	harness, err := (*engine.Graph)(topology).NewHarness(tb.Context(), component, options)
	if err != nil {
		tb.Fatal(err)
	}
	t := &Task{tb: tb, harness: harness}
	tb.Cleanup(func() {
		if err := harness.Close(); err != nil && !t.reported {
			tb.Error(err)
		}
	})
	return t
}

func (t *Task) report(err error) error {
	t.reported = t.reported || err != nil && t.harness.Failed()
	return err
}

// Send has a bolt handle the tuples, as if from the first component that sends
// it their stream. It then waits for the background work that they started.
func Send[T any](t *Task, tuples ...T) error { return SendFrom(t, "", tuples...) }

// SendFrom has a bolt handle the tuples, as if from the first task of sender.
func SendFrom[T any](t *Task, sender string, tuples ...T) error {
	for _, tuple := range tuples {
		if err := engine.Deliver(t.harness, sender, tuple); err != nil {
			return t.report(err)
		}
	}
	return t.report(t.harness.Settle())
}

// Emitted returns the tuples of one stream that the task has emitted since the
// last call. Use [topo.Failed] for the tuples that a `failed(…)` input would get,
// and [topo.Late] for those of a `late(…)` input.
func Emitted[T any](t *Task) []T {
	t.tb.Helper()
	tuples, err := engine.TakeEmitted[T](t.harness)
	if err != nil {
		t.tb.Fatal(err)
	}
	return tuples
}

// Next calls a spout's Next once, and returns its result, such as [topo.ErrDone].
func (t *Task) Next(ctx context.Context) error { return t.report(t.harness.Next(ctx)) }

// Tick calls a bolt's Tick with the given time.
func (t *Task) Tick(now time.Time) error { return t.report(t.harness.Tick(now)) }

// Advance raises the watermark of a bolt's timed inputs. The bolt handles the held
// tuples and the timers that are before it, and keys expire. From then on, to send
// a tuple that is before it is an error.
func (t *Task) Advance(watermark time.Time) error { return t.report(t.harness.Advance(watermark)) }

// Drain ends the task's input: it handles the held tuples, fires the timers, and
// runs the OnDrain hooks.
func (t *Task) Drain() error { return t.report(t.harness.Drain()) }

// Close runs the task's OnClose hooks now, rather than at the end of the test.
func (t *Task) Close() error { return t.report(t.harness.Close()) }
