package rehearsal

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const (
	ignoresRollAll   fault = "output that stays open at the end"
	forgetsOpen      fault = "a batch that leaves out what is open"
	forgetsUnchanged fault = "a batch that leaves out what is open and unchanged"
	looksAtOutput    fault = "idempotence that needs the output to stay"
)

// A shelf is an output of whole files, which roll only at the end of a run.
type shelf struct {
	fault     fault
	takesAway bool

	mu        sync.Mutex
	files     map[connect.BatchID][]string
	committed map[connect.BatchID]bool
}

type shelfBatch struct{ Rolled, Open []string }

func (s *shelf) sink() Sink[string] {
	s.files, s.committed = map[connect.BatchID][]string{}, map[connect.BatchID]bool{}
	return Sink[string]{Record: record, New: s.newWriter, Published: s.read, TakesAway: s.takesAway}
}

func (s *shelf) read() (all []string, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rows := range s.files {
		all = append(all, rows...)
	}
	if s.takesAway {
		clear(s.files)
	}
	return all, nil
}

func (s *shelf) newWriter(t *topo.Task) (func(context.Context, string) error, error) {
	w, err := connect.NewWriter(t, connect.SinkConfig[string, shelfBatch]{
		Name: "shelf",
		Open: func(_ context.Context, start connect.Start[shelfBatch]) (connect.Sink[string, shelfBatch], error) {
			open := map[int][]string{}
			for _, batch := range start.Restored {
				open[batch.Task] = batch.Value.Open
			}
			sink := &shelfSink{shelf: s}
			for task, rows := range open {
				if task%len(t.Tasks(t.Component())) == t.Index() {
					sink.open = append(sink.open, rows...)
				}
			}
			return sink, nil
		},
	})
	return w.Write, err
}

type shelfSink struct {
	*shelf
	open               []string
	hasGrown, isEnding bool
}

func (s *shelfSink) Write(_ context.Context, row string) error {
	s.open, s.hasGrown = append(s.open, row), true
	return nil
}

func (s *shelfSink) RollBy() time.Time {
	if len(s.open) == 0 {
		return time.Time{}
	}
	return time.Now().Add(time.Hour)
}

func (s *shelfSink) RollAll() { s.isEnding = s.fault != ignoresRollAll }

func (s *shelfSink) Prepare(context.Context, connect.BatchID) (batch shelfBatch, _ error) {
	if s.isEnding {
		batch.Rolled, s.open = s.open, nil
	}
	if s.fault != forgetsOpen && (s.fault != forgetsUnchanged || s.hasGrown) {
		batch.Open = slices.Clone(s.open)
	}
	s.hasGrown, s.isEnding = false, false
	return batch, nil
}

func (s *shelfSink) Commit(_ context.Context, batch connect.Batch[shelfBatch]) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.committed[batch.BatchID] || s.fault == looksAtOutput {
		s.files[batch.BatchID], s.committed[batch.BatchID] = batch.Value.Rolled, true
	}
	return nil
}

func TestSoundRollersPass(t *testing.T) {
	wantSound(t, SinkScenarios(), func() playFunc { return (&shelf{takesAway: true}).sink().Play })
	wantSound(t, SinkScenarios(), func() playFunc { return (&shelf{fault: looksAtOutput}).sink().Play })
}

func TestFaultyRollersFail(t *testing.T) {
	for _, f := range []finding{
		{ignoresRollAll, "no kill", "lost: r0, r1, "},
		{ignoresRollAll, "no checkpoints", "lost: r0, r1, "},
		{forgetsOpen, "crash after all commits", "lost: r0, r1, "},
		{forgetsUnchanged, "crashes after checkpoints with nothing new", "lost: r0, r1, r2, r3\n"},
		{looksAtOutput, "stop and go on", "repeated: r"},
	} {
		t.Run(string(f.fault), func(t *testing.T) {
			wantFinding(t, SinkScenarios(), f, (&shelf{fault: f.fault, takesAway: true}).sink().Play)
		})
	}
}
