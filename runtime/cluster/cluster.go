// Package cluster runs a topology as several identical processes, which find
// each other, exchange tuples and keep checkpoints through NATS with JetStream:
//
//	func main() { topo.Main(NewWordcount(&app{}), cluster.Flags(flag.CommandLine)) }
//
// Start that program N times with -nats URL -workers N. Processes beyond N wait
// as standbys. With checkpoints, the job rolls back when it loses a worker, and
// goes on once the slot is filled; without them it ends with an error.
//
// docs/cluster.md lists the flags, and what happens on each fault.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/nats-io/nats.go"

	"github.com/topoc-dev/topoc/runtime/cluster/internal/settings"
	"github.com/topoc-dev/topoc/runtime/cluster/internal/worker"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Flags adds -nats, -workers, -job and the flags for credentials and TLS to fs,
// and returns the option that applies them. It leaves alone any name that fs
// has already. With neither -nats nor -workers, the topology runs in this
// process alone.
func Flags(fs *flag.FlagSet) topo.Option {
	read := settings.Define(fs)
	return topo.Option(engine.NewFlagOption(func(c *engine.Config) {
		s := read()
		if s.Workers > 0 {
			s.URL = cmp.Or(s.URL, os.Getenv("NATS_URL"))
		}
		switch {
		case s.URL != "":
			c.Driver = s.Driver()
		case s.Workers > 1:
			c.Driver.Check = func(*engine.Config) error {
				return fmt.Errorf("-workers %d needs a NATS server: set -nats or $NATS_URL", s.Workers)
			}
		}
	}))
}

// A Job says which job a process works for. All its processes give the same.
type Job struct {
	// Name tells jobs on one server apart. The default is the topology's name.
	Name string
	// Workers is the number of processes that share the tasks.
	Workers int
	// Replicas is the number of copies of leases and checkpoints, fixed when the
	// job first runs. The default is 3 on a NATS cluster, and otherwise 1.
	Replicas int
	// Domain is the JetStream domain that keeps the leases and checkpoints, such
	// as a hub's for a connection to a leaf node. The default is the server's own.
	Domain string
}

// Connection makes the process a worker of job, over a connection that the
// program has made and that is neither changed nor closed. It should reconnect
// without limit ([nats.MaxReconnects] of -1, and [nats.IgnoreAuthErrorAbort]),
// since the run fails if it closes.
func Connection(nc *nats.Conn, job Job) topo.Option {
	options := worker.Options{Job: job.Name, Workers: job.Workers, Replicas: job.Replicas, Domain: job.Domain}
	driver := engine.Driver{
		Workers: job.Workers,
		Check: func(c *engine.Config) error {
			if nc == nil {
				return errors.New("the NATS connection is nil")
			}
			return options.Check(c)
		},
		Run: func(ctx context.Context, j *engine.Job) error { return worker.Run(ctx, nc, j, options) },
	}
	return topo.Option(engine.NewOption(func(c *engine.Config) { c.Driver = driver }))
}
