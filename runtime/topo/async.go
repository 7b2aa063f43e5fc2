package topo

import (
	"context"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
)

// Async lets a bolt task have many slow calls in flight, such as requests, whose
// results have the type R.
type Async[R any] engine.Async[R]

// NewAsync returns the means to run up to limit pieces of work at once. Call it
// from a bolt's constructor.
func NewAsync[R any](t *Task, limit int) *Async[R] {
	return (*Async[R])(engine.NewAsync[R](t.impl(), limit))
}

// Go runs work on a goroutine of its own, where it must not touch state. If work
// emits or calls Go, the run fails. Go blocks while the limit is reached, which
// is backpressure.
//
// When work has succeeded, then runs with its result on the task's goroutine,
// between two tuples, in the order that work completes. It may emit, use the
// state of the key that was current in Go, and call Go again. It must call
// [Keyed.Current] itself, and not keep the handler's result. It may be nil.
//
// An error or panic in either follows the bolt's retry, failed and on_error
// lines, for the tuple that was being handled. A retry runs work again, and then
// then; it does not run the handler again. If Go was called from Tick or a hook,
// an error ends the run. Drains and checkpoints wait for both.
//
// Each call of Go fails on its own, so one tuple can give several dead letters.
// Work goes on even if the handler that started it then fails.
func (a *Async[R]) Go(work func(ctx context.Context) (R, error), then func(ctx context.Context, result R) error) {
	(*engine.Async[R])(a).Go(work, then)
}
