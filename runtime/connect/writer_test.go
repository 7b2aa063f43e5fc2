package connect_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/mesh"
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

// A table takes each batch once. Its sinks keep the rows in the checkpoint.
type table struct {
	config      connect.SinkConfig[string, []string]
	rows, calls journal
	fault       func(call string) error

	mu        sync.Mutex
	starts    []connect.Start[[]string]
	committed map[connect.BatchID]bool
}

func newTable() *table {
	tb := &table{committed: map[connect.BatchID]bool{}}
	tb.config.Name = "table"
	tb.config.Open = func(_ context.Context, start connect.Start[[]string]) (connect.Sink[string, []string], error) {
		tb.mu.Lock()
		defer tb.mu.Unlock()
		tb.starts = append(tb.starts, start)
		return &tableSink{table: tb}, nil
	}
	return tb
}

func (tb *table) bolt(t *topo.Task) (handler, error) {
	w, err := connect.NewWriter(t, tb.config)
	return w.Write, err
}

func (tb *table) call(name string, rows ...string) error {
	name += strings.Join(append([]string{""}, rows...), ":")
	if tb.calls.add(name); tb.fault != nil {
		return tb.fault(name)
	}
	return nil
}

type tableSink struct {
	*table
	open []string
}

func (s *tableSink) Begin(context.Context) error { return s.call("begin") }
func (s *tableSink) Sync(context.Context) error  { return s.call("sync") }
func (s *tableSink) Close() error                { return s.call("close") }

func (s *tableSink) Write(_ context.Context, row string) error {
	err := s.call("write", row)
	if err == nil {
		s.open = append(s.open, row)
	}
	return err
}

func (s *tableSink) Prepare(context.Context, connect.BatchID) (rows []string, err error) {
	if err = s.call("prepare", s.open...); err == nil {
		rows, s.open = s.open, nil
	}
	return rows, err
}

func (s *tableSink) Commit(_ context.Context, batch connect.Batch[[]string]) error {
	if err := s.call("commit", batch.Value...); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.committed[batch.BatchID] {
		s.committed[batch.BatchID] = true
		for _, row := range batch.Value {
			s.rows.add(row)
		}
	}
	return nil
}

func TestASinkPreparesAfterTheHooksAndCommitsAfterTheCheckpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tb := newTable()
		r := job{spout: newBroker(1).following().spout, bolt: func(t *topo.Task) (handler, error) {
			write, err := tb.bolt(t)
			t.OnCheckpoint(func(ctx context.Context, id uint64) error {
				return write(ctx, fmt.Sprintf("hook%d%t", id, t.Checkpointing()))
			})
			return write, err
		}}.start(t, topo.Checkpoints(t.TempDir(), time.Minute))
		pass(59 * time.Second)
		tb.calls.expect(t, "begin write:a0")
		noError(t, r.stop())
		tb.calls.expect(t, "write:hook1true prepare:a0:hook1true commit:a0:hook1true close")
	})
}

func TestTheBatchesOfATaskThatIsGoneAreCommittedFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, tb, checkpoints := newBroker(6).following(), newTable(), topo.Checkpoints(t.TempDir(), time.Second)
		tb.fault = func(call string) error { return map[bool]error{true: errAway}[strings.HasPrefix(call, "commit")] }
		j := job{spout: b.spout, bolt: tb.bolt}
		errorSays(t, j.start(t, checkpoints, topo.Parallelism("write", 3)).wait(t), errAway.Error())
		tb.rows.expect(t, "")

		tb.fault = nil
		b.add("a", 1)
		noError(t, j.start(t, checkpoints, topo.UntilCaughtUp()).wait(t))
		rows := tb.rows.take()
		equal(t, append(sorted(rows[:6]), rows[6:]...), b.records())
	})
}

func TestASinkIsToldWhereTheJobStands(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tb := newTable()
		startOn := func(option topo.Option) connect.Start[[]string] {
			tb.starts = nil
			noError(t, job{spout: newBroker(1).following().spout, bolt: tb.bolt}.start(t, option, topo.Parallelism("write", 2), topo.UntilCaughtUp()).wait(t))
			a, b := tb.starts[0], tb.starts[1]
			if a.Checkpointing && (a.Lineage != b.Lineage || a.Epoch != b.Epoch || a.Checkpoint != b.Checkpoint) || a.Lineage == "" {
				t.Errorf("two tasks were told %+v and %+v", a, b)
			}
			return a
		}
		for name, place := range map[string]func() topo.Option{
			"alone":   func() topo.Option { return topo.Checkpoints(t.TempDir(), time.Second) },
			"workers": func() topo.Option { return mesh.WithStore(t, 2).Option() },
		} {
			option := place()
			first, second, afresh := startOn(option), startOn(option), startOn(place())
			if first.Checkpoint != 0 || len(first.Restored) != 0 || !first.Checkpointing || first.MayHavePredecessor != (name == "workers") ||
				second.Checkpoint != 1 || len(second.Restored) != 2 || second.Lineage != first.Lineage || second.Epoch <= first.Epoch ||
				afresh.Checkpoint != 0 || afresh.Lineage == first.Lineage {
				t.Errorf("%s: the starts were\n%+v\n%+v\n%+v", name, first, second, afresh)
			}
		}
		equal(t, startOn(topo.Option{}).Checkpointing, false)
	})
}

func TestWithoutCheckpointsASinkStillCommits(t *testing.T) {
	for _, fused := range []bool{false, true} {
		bubble(t, fmt.Sprint("when idle, fused ", fused), func(t *testing.T) {
			tb := newTable()
			job{spout: newBroker(1).following().spout, bolt: tb.bolt, fused: fused}.start(t)
			pass(time.Millisecond)
			tb.calls.expect(t, "begin write:a0 prepare:a0 commit:a0")
		})
	}
	bubble(t, "every second, and at the end", func(t *testing.T) {
		tb := newTable()
		r := job{spout: newBroker(2).spout, fused: true, bolt: func(t *topo.Task) (handler, error) {
			write, err := tb.bolt(t)
			t.OnDrain(func(ctx context.Context) error { return write(ctx, "drain") })
			t.OnClose(func() error { return write(t.Context(), "close") })
			return func(ctx context.Context, row string) error {
				defer time.Sleep(time.Minute)
				return write(ctx, row)
			}, err
		}}.start(t)
		pass(time.Second)
		tb.rows.expect(t, "a0")
		tb.calls.take()
		noError(t, r.wait(t))
		tb.calls.expect(t, "write:a1 prepare:a1 commit:a1 write:drain prepare:drain commit:drain sync write:close prepare:close commit:close close")
	})
}

func TestASinkThatIsAtLeastOnceSyncsBeforeEachCheckpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tb, checkpoints := newTable(), topo.Checkpoints(t.TempDir(), time.Minute)
		tb.config.AtLeastOnce = true
		b := newBroker().following()
		for _, row := range []string{"a0", "a1"} {
			b.add("a", 1)
			r := job{spout: b.spout, bolt: tb.bolt}.start(t, checkpoints)
			pass(time.Millisecond)
			tb.rows.expect(t, row)
			tb.calls.take()
			noError(t, r.stop())
			tb.calls.expect(t, "sync close")
		}
	})
}

func TestWhatAnErrorOfASinkDoes(t *testing.T) {
	failing := func(tb *table, call string, times int, err error) job {
		tb.fault = func(made string) error {
			if !strings.HasPrefix(made, call) {
				return nil
			}
			times--
			return map[bool]error{true: err}[times >= 0]
		}
		return job{spout: newBroker(2).spout, bolt: tb.bolt, policy: topoimpl.Policy{Skip: true}}
	}
	for _, call := range []string{"begin", "write", "prepare", "commit", "sync"} {
		bubble(t, "transient in "+call, func(t *testing.T) {
			tb := newTable()
			r := failing(tb, call, 5, connect.Transient(errAway)).start(t)
			noError(t, r.wait(t))
			tb.rows.expect(t, "a0 a1")
			equal(t, strings.Count(r.log.String(), errAway.Error()), 1)
		})
		bubble(t, "lasting in "+call, func(t *testing.T) {
			if err := failing(newTable(), call, 1, errAway).start(t).wait(t); !errors.Is(err, errAway) {
				t.Errorf("the run returned %v", err)
			}
		})
	}
	bubble(t, "a rejected tuple", func(t *testing.T) {
		tb := newTable()
		noError(t, failing(tb, "write", 1, connect.Rejected(errAway)).start(t).wait(t))
		tb.rows.expect(t, "a1")
	})
	bubble(t, "in the background", func(t *testing.T) {
		tb := newTable()
		r := job{spout: newBroker(1).following().spout, bolt: tb.bolt}.start(t)
		tb.starts[0].Fail(errAway)
		errorSays(t, r.wait(t), errAway.Error())
	})
}

func TestATupleAfterTheLastCheckpointFailsTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tb := newTable()
		errorSays(t, job{spout: newBroker(1).spout, bolt: func(t *topo.Task) (handler, error) {
			write, err := tb.bolt(t)
			t.OnCommit(func(ctx context.Context, _ uint64) error { return write(ctx, "late") })
			return write, err
		}}.start(t, topo.Checkpoints(t.TempDir(), time.Second)).wait(t), "table: a tuple came after the last checkpoint")
	})
}

func TestASinkMadeInAHandlerIsRefusedOnlyWithCheckpoints(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tb := newTable()
		j := job{spout: newBroker(1).spout, bolt: func(t *topo.Task) (handler, error) {
			return func(ctx context.Context, row string) error {
				write, err := tb.bolt(t)
				if err != nil {
					return err
				}
				return write(ctx, row)
			}, nil
		}}
		errorSays(t, j.start(t, topo.Checkpoints(t.TempDir(), time.Second)).wait(t), "must be made in the task's constructor")
		tb.calls.expect(t, "")
		noError(t, j.start(t).wait(t))
		tb.rows.expect(t, "a0")
	})
}

func TestARefusedStartBeginsNoSink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tb := newTable()
		errorSays(t, job{spout: newBroker(1).spout, bolt: func(t *topo.Task) (handler, error) {
			if t.Index() == 1 {
				return nil, errAway
			}
			return tb.bolt(t)
		}}.start(t, topo.Parallelism("write", 2)).wait(t), errAway.Error())
		tb.calls.expect(t, "close")
	})
}

func TestASinksOwnFormatIsMigratedOrRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tb, checkpoints := newTable(), topo.Checkpoints(t.TempDir(), time.Second)
		j := job{spout: newBroker().following().spout, bolt: func(t *topo.Task) (handler, error) { return nil, keepOwnState(t, "table", `{"row":1}`) }}
		noError(t, j.start(t, checkpoints).stop())
		j.bolt = tb.bolt
		errorSays(t, j.start(t, checkpoints).wait(t), "restoring state table: it was stored in a format of the connector's own")
		tb.config.Migrate = func(stored []byte) ([]string, error) { return []string{string(stored)}, nil }
		noError(t, j.start(t, checkpoints).stop())
		tb.rows.expect(t, `{"row":1}`)
	})
}

func TestConnectorsDropStateThatTheyCannotReadIfAllowedTo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tb, checkpoints := newTable(), topo.Checkpoints(t.TempDir(), time.Second)
		noError(t, job{
			spout: func(t *topo.Task, _ func(string)) (topo.Spout, error) {
				return topo.SpoutFunc(idle), keepOwnState(t, "logs", `[{"id":"a","position":"text"}]`)
			},
			bolt: func(t *topo.Task) (handler, error) { return nil, keepOwnState(t, "table", `{"row":1}`) },
		}.start(t, checkpoints).stop())

		j := job{spout: newBroker(2).following().spout, bolt: tb.bolt}
		errorSays(t, j.start(t, checkpoints, topo.DropState("write")).wait(t), "or drop its state with -drop-state read.logs")
		errorSays(t, j.start(t, checkpoints, topo.DropState("read")).wait(t), "or drop its state with -drop-state write.table")
		for _, rows := range []string{"a0 a1", ""} {
			run := j.start(t, checkpoints, topo.DropState("read.logs", "write.table"))
			pass(time.Minute)
			noError(t, run.stop())
			tb.rows.expect(t, rows)
		}
	})
}

func TestTwoSinksCanShareATableOfCommits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tb := newTable()
		noError(t, job{spout: newBroker(1).spout, bolt: func(t *topo.Task) (handler, error) {
			first, firstErr := tb.bolt(t)
			tb.config.Name = "another"
			second, err := tb.bolt(t)
			return func(ctx context.Context, row string) error {
				return errors.Join(first(ctx, row), second(ctx, row+"too"))
			}, errors.Join(firstErr, err)
		}}.start(t, topo.Checkpoints(t.TempDir(), time.Second)).wait(t))
		tb.rows.expect(t, "a0 a0too")
	})
}

func TestGoingBackToAnOlderCheckpointRepeatsNoBatchID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, tb, dir, backup := newBroker().following(), newTable(), t.TempDir(), t.TempDir()
		runIn := func(dir string) {
			b.add("a", 1)
			pass(time.Second)
			noError(t, job{spout: b.spout, bolt: tb.bolt}.start(t, topo.Checkpoints(dir, time.Hour), topo.UntilCaughtUp()).wait(t))
		}
		runIn(dir)
		noError(t, os.CopyFS(backup, os.DirFS(dir)))
		runIn(dir)
		runIn(backup)
		tb.rows.expect(t, "a0 a1 a1 a2")
	})
}
