package connect_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func (tb *table) dress(dress func(*tableSink) connect.Sink[string, []string]) *table {
	tb.config.Open = func(context.Context, connect.Start[[]string]) (connect.Sink[string, []string], error) {
		return dress(&tableSink{table: tb}), nil
	}
	return tb
}

type pairSink struct{ *tableSink }

func (s pairSink) Full() bool { return len(s.open) >= 2 }

func TestAFullBatchEndsEarly(t *testing.T) {
	pairs := func(s *tableSink) connect.Sink[string, []string] { return pairSink{s} }
	bubble(t, "without checkpoints", func(t *testing.T) {
		tb := newTable().dress(pairs)
		noError(t, job{spout: newBroker(3).spout, bolt: tb.bolt, fused: true}.start(t).wait(t))
		tb.calls.expect(t, "begin write:a0 write:a1 prepare:a0:a1 commit:a0:a1 write:a2 prepare:a2 commit:a2 sync close")
	})
	bubble(t, "with checkpoints", func(t *testing.T) {
		b, tb := newBroker().following(), newTable().dress(pairs)
		job{spout: b.spout, bolt: tb.bolt}.start(t, topo.Checkpoints(t.TempDir(), time.Hour))
		for _, want := range []string{"", "a0 a1", "", "a2 a3"} {
			b.add("a", 1)
			pass(5 * time.Second)
			tb.rows.expect(t, want)
		}
	})
}

type bulkySink struct {
	*tableSink
	written *atomic.Int64
}

func (s bulkySink) Full() bool { return len(s.open) >= 200 }

func (s bulkySink) Write(_ context.Context, row string) error {
	s.written.Add(1)
	s.open = append(s.open, row)
	return nil
}

func (s bulkySink) Prepare(context.Context, connect.BatchID) ([]string, error) {
	s.open = nil
	return nil, nil
}

func TestAFullSinkWaitsWhileAnotherTaskHoldsUpCheckpoints(t *testing.T) {
	const each = 4000
	for name, ending := range map[string]error{"and goes on after": nil, "and sees an abort": errAway} {
		bubble(t, name, func(t *testing.T) {
			var written atomic.Int64
			tb := newTable().dress(func(s *tableSink) connect.Sink[string, []string] { return bulkySink{s, &written} })
			b := newBroker(each, each)
			r := job{spout: b.spout, fused: true, bolt: func(t *topo.Task) (handler, error) {
				if t.Index() == 0 {
					return tb.bolt(t)
				}
				stall := sync.OnceFunc(func() { time.Sleep(time.Hour) })
				return func(context.Context, string) error {
					stall()
					return ending
				}, nil
			}}.start(t, topo.Checkpoints(t.TempDir(), time.Minute), topo.Parallelism("read", 2))
			pass(59 * time.Minute)
			if n := written.Load(); n < 400 || n > 1400 {
				t.Errorf("the sink has taken %d tuples, want two batches of one to two times the full size", n)
			}
			if err := r.wait(t); !errors.Is(err, ending) || ending == nil && written.Load() != each {
				t.Errorf("the run returned %v after %d tuples", err, written.Load())
			}
		})
	}
}

// An agingSink keeps rows back until the first of them is a minute old.
type agingSink struct {
	*tableSink
	due time.Time
}

func (s *agingSink) RollBy() time.Time { return s.due }
func (s *agingSink) RollAll()          { s.due = time.Now() }

func (s *agingSink) Prepare(ctx context.Context, id connect.BatchID) ([]string, error) {
	if s.due.IsZero() && len(s.open) > 0 {
		s.due = time.Now().Add(time.Minute)
	}
	if time.Now().Before(s.due) {
		return nil, nil
	}
	s.due = time.Time{}
	return s.tableSink.Prepare(ctx, id)
}

func TestARollerRollsByAgeAndAtTheEnd(t *testing.T) {
	aging := func(s *tableSink) connect.Sink[string, []string] { return &agingSink{tableSink: s} }
	for name, option := range map[string]func(*testing.T) topo.Option{
		"without checkpoints": func(*testing.T) topo.Option { return topo.Option{} },
		"with checkpoints":    func(t *testing.T) topo.Option { return topo.Checkpoints(t.TempDir(), 10*time.Second) },
	} {
		bubble(t, name+", by age and at a stop", func(t *testing.T) {
			b, tb := newBroker(1).following(), newTable().dress(aging)
			r := job{spout: b.spout, bolt: tb.bolt}.start(t, option(t))
			pass(59 * time.Second)
			tb.rows.expect(t, "")
			pass(12 * time.Second)
			tb.rows.expect(t, "a0")
			b.add("a", 1)
			pass(20 * time.Second)
			tb.rows.expect(t, "")
			noError(t, r.stop())
			tb.rows.expect(t, "a1")
		})
		bubble(t, name+", at the end of the input", func(t *testing.T) {
			tb := newTable().dress(aging)
			noError(t, job{spout: newBroker(2).spout, bolt: tb.bolt}.start(t, option(t)).wait(t))
			tb.rows.expect(t, "a0 a1")
		})
	}
	bubble(t, "at least once, before each checkpoint", func(t *testing.T) {
		tb := newTable().dress(aging)
		tb.config.AtLeastOnce = true
		job{spout: newBroker(1).following().spout, bolt: tb.bolt}.start(t, topo.Checkpoints(t.TempDir(), time.Second))
		pass(time.Second)
		tb.rows.expect(t, "a0")
	})
}
