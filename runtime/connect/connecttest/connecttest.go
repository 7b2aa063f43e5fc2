// Package connecttest checks that a source or a sink loses and repeats nothing.
//
// [TestSource] and [TestSink] each run about 50 scenarios as subtests. A scenario
// steps the connector's tasks by hand through records, snapshots and commits. It
// kills them at one of those steps, and starts others from the last complete
// checkpoint, perhaps more or fewer. A failure names the records and lists the steps.
//
// A kill is a crash or a freeze. After a crash the tasks' contexts end and they
// close, which frees their locks and ports. Frozen tasks stay open and are not
// called until a successor has taken over; then they go on for a while, and their
// errors are ignored. Goroutines that a connector has started are not frozen.
//
// Kills fall between two calls of the connector, and no disk loses its cache. So
// a commit that stops halfway, or a missing fsync, needs a test of its own.
package connecttest

import (
	"context"
	"log/slog"
	"testing"

	"github.com/topoc-dev/topoc/runtime/internal/rehearsal"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A Source is a source with an empty input of its own. Record, Add and New are required.
type Source[T comparable] struct {
	// Record returns a different record for each n, from 0.
	Record func(n int) T
	// Add appends records to a part of the input, such as a file or a partition,
	// which it makes if need be. Parts are numbered from 0, and there are a few. An
	// input that has fewer can put several in one.
	Add func(part int, records []T) error
	// New is the constructor of a spout that reads the whole input. It is called for
	// each task of each run.
	New func(t *topo.Task, out *topo.Emitter[T]) (topo.Spout, error)
	// Follows says that the source does not end, but is caught up. Its input then
	// grows, and gains parts, during runs and between them.
	Follows bool
	// DropAcknowledged removes from the input what the source has acknowledged, if
	// acknowledging does not do that itself. It is called after each step.
	DropAcknowledged func() error
	// AtLeastOnce allows records to be emitted again. It is for a source that cannot be
	// replayed, and whose senders try again until they are acknowledged. Add then starts a
	// sender, and the records are awaited even if the source is caught up.
	AtLeastOnce bool
}

// TestSource checks that each record of the input is emitted exactly once, leaving
// out those that a kill undoes. It calls setUp for each scenario.
func TestSource[T comparable](t *testing.T, setUp func(t *testing.T) Source[T]) {
	t.Helper()
	playAll(t, rehearsal.SourceScenarios(), func(t *testing.T) player { return rehearsal.Source[T](setUp(t)) })
}

// A Sink is a sink with an empty output of its own. Record, New and Published are required.
type Sink[T comparable] struct {
	// Record returns a different record for each n, from 0.
	Record func(n int) T
	// New is the constructor of a bolt that writes to the output, and returns its
	// handler. It is called for each task of each run.
	New func(t *topo.Task) (write func(context.Context, T) error, err error)
	// Published returns all that a reader of the output sees now, in any order and
	// with any repeats. It is called after each step, even before the first New.
	Published func() ([]T, error)
	// AtLeastOnce allows records to be published early, and more than once.
	AtLeastOnce bool
	// TakesAway says that Published removes what it returns, as a reader does that moves
	// files away. A commit that is repeated must then not bring them back.
	TakesAway bool
}

// TestSink checks that each record is published exactly once, not before its
// checkpoint is complete, and for good. It calls setUp for each scenario. A sink may keep
// records back until the end of a run, as a Roller does: test that one both with output
// that rolls at each batch and with output that stays open.
//
// A job that starts afresh on the output of another may add to it, replace all of
// it, or refuse to start. One that goes back to a savepoint must add to its output. Of the
// savepoint's records, it may publish again only those that were still kept back.
func TestSink[T comparable](t *testing.T, setUp func(t *testing.T) Sink[T]) {
	t.Helper()
	playAll(t, rehearsal.SinkScenarios(), func(t *testing.T) player { return rehearsal.Sink[T](setUp(t)) })
}

type player interface {
	Play(rehearsal.Scenario, *slog.Logger) error
}

func playAll(t *testing.T, scenarios []rehearsal.Scenario, setUp func(*testing.T) player) {
	t.Helper()
	for _, scenario := range scenarios {
		t.Run(scenario.Name, func(t *testing.T) {
			t.Helper()
			if err := setUp(t).Play(scenario, slog.New(slog.NewTextHandler(t.Output(), nil))); err != nil {
				t.Error(err)
			}
		})
	}
}
