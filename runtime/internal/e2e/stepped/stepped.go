// Package stepped has a bolt that a sink's test steps by hand, for faults that connecttest's
// scenarios do not have.
package stepped

import (
	"io"
	"log/slog"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Start says where a run stands in the life of its job.
type Start = engine.HarnessStart

// A Bolt is one run of the tasks of the component "store".
type Bolt = engine.ComponentHarness

// NewBolt runs no constructor yet.
func NewBolt(tasks int, start Start, log io.Writer, construct func(*topo.Task) error) (*Bolt, error) {
	stream := engine.Stream[int]{Name: "Row"}
	return engine.NewGraph("job", []engine.Component{
		{Name: "input", Outputs: []engine.Output{stream}},
		{
			Name: "store", Inputs: []engine.Input{engine.Subscription[int]{Stream: stream, From: []string{"input"}}},
			New: func(t *engine.Task) error { return construct((*topo.Task)(t)) },
		},
	}, nil).NewComponentHarness("store", []engine.Option{engine.NewOption(func(c *engine.Config) {
		c.Parallelism["store"], c.Logger = tasks, slog.New(slog.NewTextHandler(log, nil))
	})}, start)
}
