package topo

import (
	"context"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
)

// A Spout is the source of a topology's tuples.
type Spout interface {
	// Next emits some tuples. It is called again and again, and may block. It
	// returns nil, [ErrIdle], [ErrDone], or an error that ends the run.
	//
	// ctx ends when the topology stops. Whatever Next returns after that means
	// that it has stopped: neither a failure nor the end of its input. An error
	// from a call that has emitted or set state can cost the stop its last
	// checkpoint, since the two may not match.
	Next(ctx context.Context) error
}

// SpoutFunc makes a [Spout] of a function.
type SpoutFunc func(ctx context.Context) error

// Next calls f.
func (f SpoutFunc) Next(ctx context.Context) error { return f(ctx) }

var (
	// ErrDone is how Next says that this task's input has ended.
	ErrDone = engine.ErrDone
	// ErrIdle is how Next says that there is nothing now. It is called again
	// after a pause that grows to a tenth of a second.
	ErrIdle = engine.ErrIdle
)
