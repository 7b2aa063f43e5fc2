package topo

import (
	"context"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
)

// A Topology is a graph of spouts and bolts, from a generated New function.
type Topology engine.Graph

func (t *Topology) impl() *engine.Graph { return (*engine.Graph)(t) }

// Run constructs the tasks and runs them. When every spout task has returned
// [ErrDone], or ctx ends, each task handles all that was sent to it, drains and
// closes, upstream first. Run then returns nil.
//
// An error or panic in user code aborts the run, and so does a stop that takes
// longer than [DrainTimeout]. Run then waits up to a second for the tasks, and
// returns an error that wraps the cause and names any task still stuck.
func (t *Topology) Run(ctx context.Context, opts ...Option) error {
	return t.impl().Run(ctx, engineOptions(opts))
}
