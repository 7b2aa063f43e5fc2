package topo_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

// stateless returns a bolt that only dawdles, after it has shown each tuple to see.
func (s *slowdown) stateless(by topoimpl.Grouping[item], see func(task, item)) topoimpl.Bolt[*testBolt] {
	return bolt("slow", "src", by, func(t task) handler {
		return func(_ context.Context, it item) error {
			s.mu.Lock()
			see(t, it)
			s.mu.Unlock()
			return s.dawdle()
		}
	})
}

// leaveBacklog stops a run that cannot work its queues off.
func (s *slowdown) leaveBacklog(top *topo.Topology) {
	s.t.Helper()
	logged, logger := newLog()
	noError(s.t, runFor(s.t, time.Second, top, s.mesh.Option(), logger))
	errorSays(s.t, errors.New(logged.String()), "the stop leaves queued tuples")
}

func TestARestartAddsNothingToABacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowdown(t, 2)
		s.leaveBacklog(topology(counting("src", 1000), s.bolt("src", shuffle)))
		s.fast = 0
		src := statefulSpout("src", func(task) topo.SpoutFunc {
			return func(context.Context) error { return errors.New("the spout was not held") }
		})
		s.leaveBacklog(topology(src, s.bolt("src", shuffle)))
	})
}

func TestABacklogFollowsAChangeToPartialKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowdown(t, 2)
		s.leaveBacklog(topology(counting("src", 3000), inParallel(4, s.stateless(shuffle, func(task, item) {}))))
		oneKey := topoimpl.Key[item]{Name: "one", Append: func(b []byte, _ item) ([]byte, error) { return append(b, 1), nil }}
		tasks := map[int]bool{}
		s.finish(0, topology(counting("src", 3000), inParallel(4, s.stateless(topoimpl.PartialKey(oneKey), func(t task, _ item) { tasks[t.Index()] = true }))))
		if len(tasks) > 2 || s.handled.Load() != slowTotal {
			t.Errorf("%d tuples of one key went to the tasks %v", s.handled.Load(), tasks)
		}
	})
}

func TestBacklogsOfAnAllInputKeepTheirTasks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowdown(t, 1)
		b := inParallel(2, s.stateless(topoimpl.All[item](), func(task, item) {}))
		top := topology(counting("src", 3000), b)
		s.leaveBacklog(top)
		errorSays(t, top.Run(t.Context(), s.mesh.Option(), topo.Parallelism("slow", 3)),
			"input Item of slow has", "cannot become 3", "keep the parallelism", "-drop-state slow.Item")
		b.States = []topoimpl.State{topoimpl.ValueState[int64]{Name: "rules", Type: "int64", Codec: longCodec, Broadcast: true}}
		errorSays(t, topology(counting("src", 3000), b).Run(t.Context(), s.mesh.Option()), "would not agree on broadcast state")
		if s.finish(0, top); s.handled.Load() != 2*slowTotal {
			t.Errorf("handled %d", s.handled.Load())
		}
	})
}

// One task queues its `all` tuples, and several must not, since the first stores the state for all.
func TestBroadcastStateIsExactWhenOneTaskWithABacklogBecomesSeveral(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowdown(t, 1)
		s.fast = slowTotal - 700
		b := bolt("slow", "src", topoimpl.All[item](), func(t task) handler {
			last := topoimpl.Value[int64](t.Task, "last")
			s.watch(t, last.Get)
			return func(_ context.Context, it item) error {
				if it.N != last.Get()+1 {
					return fmt.Errorf("%d came after %d", it.N, last.Get())
				}
				if last.Set(it.N); t.Index() > 0 {
					return nil
				}
				return s.dawdle()
			}
		})
		b.States = []topoimpl.State{topoimpl.ValueState[int64]{Name: "last", Type: "int64", Codec: longCodec, Broadcast: true}}
		top := topology(counting("src", 1), b)
		s.leaveBacklog(top)
		_, logger := newLog()
		noError(t, runFor(t, time.Second, top, s.mesh.Option(), topo.Parallelism("slow", 2), logger))
		s.drained = nil
		s.finish(2*slowTotal, top, topo.Parallelism("slow", 2))
	})
}

func TestWhatARunAddsToABacklogIsBounded(t *testing.T) {
	if testing.Short() {
		t.Skip("it stores over 64 MiB")
	}
	synctest.Test(t, func(t *testing.T) {
		const tuples, limit = 80, 64 // of a MiB each
		s, body := newSlowdown(t, 1), make([]byte, 1<<20)
		src := statefulSpout("src", func(t task) topo.SpoutFunc {
			return func(context.Context) error {
				for n := t.position().Get(); n < tuples; n++ {
					t.out.Emit(item{N: n, Body: body})
				}
				t.position().Set(tuples)
				return topo.ErrDone
			}
		})
		var most, handled int
		top := topology(src, bolt("slow", "src", fused, each(func(item) {
			most, handled = max(most, s.queued()), handled+1
			time.Sleep(time.Second)
		})))
		_, logger := newLog()
		noError(t, runFor(t, time.Second, top, s.mesh.Option(), topo.Watch(&s.monitor), logger))
		if most != limit || handled >= tuples {
			t.Errorf("up to %d tuples were queued, and %d were handled", most, handled)
		}
	})
}
