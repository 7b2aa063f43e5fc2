// Package worker runs one process of a job that is spread over several.
package worker

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
)

// Options say which job a process works for.
type Options struct {
	Job      string // "" for the topology's name
	Workers  int
	Replicas int // of what JetStream stores; 0 for 3 on a clustered server, and otherwise 1
}

// Run works for the job until that ends, or ctx does.
func Run(context.Context, *nats.Conn, *engine.Job, Options) error { return errors.ErrUnsupported }

// Check says why the options cannot be used with c, if they cannot.
func (o Options) Check(c *engine.Config) error {
	if c.Workers != 1 {
		return errors.New("topo.SimulateWorkers cannot be combined with a cluster")
	}
	return nil
}
