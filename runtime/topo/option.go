package topo

import (
	"log/slog"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
)

// An Option changes how a topology runs. Options are checked when it starts.
type Option engine.Option

func newOption(apply func(*engine.Config)) Option { return Option(engine.NewOption(apply)) }

func engineOptions(opts []Option) []engine.Option {
	options := make([]engine.Option, len(opts))
	for i, o := range opts {
		options[i] = engine.Option(o)
	}
	return options
}

// Parallelism gives a component n tasks, from 1 to 4096, in place of the
// declared number. A fused bolt follows its sender, and cannot be set.
//
// Each sending task has a link to each receiving one. A run is refused if a
// process would have more than 2,097,152.
func Parallelism(component string, n int) Option {
	return newOption(func(c *engine.Config) { c.Parallelism[component] = n })
}

// DrainTimeout bounds the time from the end of Run's context to the end of the
// last task. The default is 30 seconds.
func DrainTimeout(d time.Duration) Option {
	return newOption(func(c *engine.Config) { c.DrainTimeout = d })
}

// SimulateWorkers places the tasks as if there were n workers, in this process.
// Task i is on worker (i-1) mod n, and a fused task with its sender. Tuples
// between workers are serialized.
func SimulateWorkers(n int) Option {
	return newOption(func(c *engine.Config) { c.SimulatedWorkers = n })
}

// SerializeAll sends every tuple through its serializer, except to a fused bolt.
func SerializeAll() Option {
	return newOption(func(c *engine.Config) { c.SerializeAll = true })
}

// Checkpoints saves the state of every task in dir, with the given time between
// two checkpoints, and starts from the latest checkpoint there. After a crash,
// state is as if every tuple had been handled exactly once.
func Checkpoints(dir string, every time.Duration) Option {
	return newOption(func(c *engine.Config) {
		c.SetCheckpointDir(dir)
		c.SetCheckpointInterval(every)
	})
}

// FromSavepoint starts the job from the savepoint that "topoc savepoint" has put in
// dir, unless the job's checkpoints come from a start from that one. So a job that
// is restarted goes back only once. The savepoint is only read.
//
// Output that was written since the savepoint is written again. If the job has
// other checkpoints, the start is refused without [DiscardCheckpoints].
func FromSavepoint(dir string) Option {
	return newOption(func(c *engine.Config) { c.SetSavepoint(dir) })
}

// DiscardCheckpoints lets [FromSavepoint] replace the job's own checkpoints. A start
// that is refused, as for state that does not fit the topology, discards nothing.
func DiscardCheckpoints() Option {
	return newOption(func(c *engine.Config) { c.Savepoint.Discard = true })
}

// DropState lets a start lose stored data that the topology can no longer take.
// A name is that of a component, as in "totals", of its state or connector, as in
// "totals.account", or of a field in a state, as in "totals.account.cents". The
// error of a start that is refused has the names that it needs.
//
// What can be carried over is kept even if it is named, so a restart with the same
// names loses nothing more. The names add to those of other options and of flags.
func DropState(names ...string) Option {
	return newOption(func(c *engine.Config) { c.DropState = append(c.DropState, names...) })
}

// UntilCaughtUp stops the topology in order once every spout has had nothing to
// read. With [Checkpoints], each run then handles what has come since the last.
//
// A connector's spout knows when that is. Any other is caught up when its Next
// returns [ErrIdle], or blocks for a second before it emits or sets state.
func UntilCaughtUp() Option {
	return newOption(func(c *engine.Config) { c.UntilCaughtUp = true })
}

// Logger sends the run's log lines to l, those of [Task.Logger] included. The
// default, and what nil means, is slog's default logger.
func Logger(l *slog.Logger) Option {
	return newOption(func(c *engine.Config) { c.Logger = l })
}
