// Package local runs a topology as several processes on one machine, with no
// server to set up:
//
//	func main() { topo.Main(NewWordcount(&app{}), local.Flags(flag.CommandLine)) }
//
// With -workers N and no -nats, the process becomes a parent that runs no task.
// It embeds a NATS server on loopback, and starts its own program N times with
// the same arguments. So whatever main does before it runs the topology is done
// N+1 times. Each child finds its index, from 0, in $TOPOC_CHILD_INDEX.
//
// With checkpoints the parent replaces a child that dies; without them the job
// fails. A child whose run fails exits there and then, and the parent's run
// returns the error.
package local

import (
	"context"
	"flag"

	"github.com/topoc-dev/topoc/runtime/cluster/internal/settings"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Flags adds the flags of package cluster to fs, and returns the option that
// applies them. With -nats they mean the same as there, and with neither -nats
// nor -workers the topology runs in this process alone.
func Flags(fs *flag.FlagSet) topo.Option {
	read := settings.Define(fs)
	self := joinParent()
	return topo.Option(engine.NewFlagOption(func(c *engine.Config) {
		s := read()
		switch {
		case s.URL != "":
			c.Driver = afterReclaiming(s.Driver())
		case s.Workers == 0:
			c.Driver = afterReclaiming(c.Driver)
		case self != nil:
			c.Driver = engine.Driver{Workers: s.Workers, Run: func(ctx context.Context, job *engine.Job) error {
				return self.run(ctx, job, s.Workers)
			}}
		default:
			c.Driver = engine.Driver{Workers: s.Workers, Supervises: true, Check: s.Check, Run: func(ctx context.Context, job *engine.Job) error {
				return runParent(ctx, job.Config(), childSpec{s.Workers, s.WithoutSecrets(launch.args)})
			}}
		}
	}))
}
