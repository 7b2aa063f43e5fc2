package topo_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/mesh"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

// A slowdown is a job whose bolt "slow" turns to 50 ms a tuple once its queues are long.
type slowdown struct {
	t       *testing.T
	mesh    *mesh.Mesh
	monitor topo.Monitor
	isSlow  bool
	// The bolt turns slow after fast tuples of a run, and fails at the one numbered failAt.
	fast, failAt int64
	handled      atomic.Int64

	mu      sync.Mutex
	commits []time.Time // of the latest run
	drained []int64     // the sum of each task
}

const slowTotal = 12_000

func newSlowdown(t *testing.T, workers int) *slowdown {
	return &slowdown{t: t, mesh: mesh.WithStore(t, workers), isSlow: true, fast: 3000}
}

// bolt adds up its tuples' numbers.
func (s *slowdown) bolt(from string, by topoimpl.Grouping[item]) topoimpl.Bolt[*testBolt] {
	b := bolt("slow", from, by, func(t task) handler {
		sum := topoimpl.Value[int64](t.Task, "sum")
		s.watch(t, sum.Get)
		return func(_ context.Context, it item) error {
			sum.Set(sum.Get() + it.N)
			return s.dawdle()
		}
	})
	b.States = longState("sum")
	return b
}

func (s *slowdown) watch(t task, sum func() int64) {
	t.OnCommit(func(context.Context, uint64) error {
		if t.Index() == 0 {
			s.commits = append(s.commits, time.Now())
		}
		return nil
	})
	t.OnDrain(func(context.Context) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.drained = append(s.drained, sum())
		return nil
	})
}

func (s *slowdown) dawdle() error {
	switch n := s.handled.Add(1); {
	case n == s.failAt:
		return errBoom
	case s.isSlow && n > s.fast:
		time.Sleep(50 * time.Millisecond)
	}
	return nil
}

// queued returns the tuples that wait anywhere in the latest run.
func (s *slowdown) queued() (tuples int) {
	for _, c := range s.monitor.Stats().Components {
		for _, task := range c.Tasks {
			tuples += task.Queued
		}
	}
	return tuples
}

// stopAfter checks that checkpoints come all the time, that the queues then shrink, and that the stop is quick.
func (s *slowdown) stopAfter(d time.Duration, top *topo.Topology, options ...topo.Option) {
	t, start := s.t, time.Now()
	t.Helper()
	s.commits = []time.Time{start}
	s.handled.Store(0)
	var queued []int
	var looking sync.WaitGroup
	looking.Go(func() {
		for range 2 {
			time.Sleep(d * 9 / 20)
			queued = append(queued, s.queued())
		}
	})
	logged, logger := newLog()
	noError(t, runFor(t, d, top, append(options, s.mesh.Option(), topo.Watch(&s.monitor), logger)...))
	if looking.Wait(); queued[1] == 0 || queued[1] >= queued[0] {
		t.Errorf("%d tuples were queued, and later %d", queued[0], queued[1])
	}
	for i, at := range s.commits[1:] {
		if gap := at.Sub(s.commits[i]); gap > 3500*time.Millisecond && at.Sub(start) < d {
			t.Errorf("no checkpoint for %v", gap)
		}
	}
	if took := time.Since(start) - d; took > 6*time.Second || len(s.commits) < int(d/(3*time.Second)) || s.drained != nil {
		t.Errorf("the stop took %v, after %d checkpoints; drained: %v; logged: %s", took, len(s.commits), s.drained, logged)
	}
}

// finish runs the job to its end at full speed, and checks the sum of all tasks.
func (s *slowdown) finish(want int64, top *topo.Topology, options ...topo.Option) {
	s.t.Helper()
	s.isSlow, s.failAt = false, 0
	noError(s.t, top.Run(s.t.Context(), append(options, s.mesh.Option())...))
	var got int64
	for _, sum := range s.drained {
		got += sum
	}
	if got != want {
		s.t.Errorf("the sum is %d, want %d", got, want)
	}
}

// counting emits the numbers up to slowTotal, so many in each call.
func counting(name string, step int64) topoimpl.Spout {
	return statefulSpout(name, func(t task) topo.SpoutFunc {
		return func(context.Context) error {
			from := t.position().Get()
			if from == slowTotal {
				return topo.ErrDone
			}
			for n := from; n < from+step; n++ {
				t.out.Emit(item{N: n + 1})
			}
			t.position().Set(from + step)
			return nil
		}
	})
}

const slowSum = slowTotal * (slowTotal + 1) / 2

// thousands turns each thousandth tuple into the thousand up to it.
func thousands(name, from string) topoimpl.Bolt[*testBolt] {
	return bolt(name, from, shuffle, func(t task) handler {
		return each(func(it item) {
			for n := it.N - 999; it.N%1000 == 0 && n <= it.N; n++ {
				t.out.Emit(item{N: n})
			}
		})(t)
	})
}

func inParallel(tasks int, b topoimpl.Bolt[*testBolt]) topoimpl.Bolt[*testBolt] {
	b.Parallelism = tasks
	return b
}

func TestCheckpointsAndStopsGetPastABoltThatTurnsSlow(t *testing.T) {
	type declarations = []topoimpl.Declaration
	src := counting("src", 1)
	for name, test := range map[string]struct {
		copies int64
		build  func(*slowdown) declarations
	}{
		"behind a relay": {1, func(s *slowdown) declarations {
			return declarations{src, bolt("relay", "src", shuffle, forward), s.bolt("relay", shuffle)}
		}},
		"behind long steps": {1, func(s *slowdown) declarations { return declarations{counting("src", 3000), s.bolt("src", shuffle)} }},
		"behind a fan-out": {1, func(s *slowdown) declarations {
			return declarations{src, thousands("split", "src"), s.bolt("split", shuffle)}
		}},
		"fused to a fan-out": {1, func(s *slowdown) declarations {
			return declarations{src, thousands("split", "src"), s.bolt("split", fused)}
		}},
		"fused to long steps": {1, func(s *slowdown) declarations { return declarations{counting("src", 3000), s.bolt("src", fused)} }},
		"in a diamond": {2, func(s *slowdown) declarations {
			return declarations{src, inParallel(2, bolt("relay", "src", shuffle, forward)), inParallel(2, s.bolt("src relay", topoimpl.PartialKey(keyN())))}
		}},
		"by all": {2, func(s *slowdown) declarations {
			return declarations{src, inParallel(2, s.bolt("src", topoimpl.All[item]()))}
		}},
		"with background work": {1, func(s *slowdown) declarations {
			b := bolt("slow", "src", shuffle, func(t task) handler {
				sum, calls := topoimpl.Value[int64](t.Task, "sum"), topo.NewAsync[int64](t.Task, 2)
				s.watch(t, sum.Get)
				return each(func(it item) {
					calls.Go(func(context.Context) (int64, error) { return it.N, s.dawdle() },
						func(_ context.Context, n int64) error { sum.Set(sum.Get() + n); return nil })
				})(t)
			})
			b.States = longState("sum")
			return declarations{src, b}
		}},
	} {
		for _, workers := range []int{1, 3} {
			if testing.Short() && workers > 1 && name != "in a diamond" {
				continue
			}
			bubble(t, fmt.Sprintf("%s, %d workers", name, workers), func(t *testing.T) {
				s := newSlowdown(t, workers)
				top := topology(test.build(s)...)
				s.stopAfter(16*time.Second, top)
				s.handled.Store(0)
				s.fast, s.failAt = 0, 150
				_, logger := newLog()
				errorSays(t, top.Run(t.Context(), s.mesh.Option(), logger), "boom")
				s.finish(test.copies*slowSum, top)
			})
		}
	}
}

func TestQueuedTuplesKeepTheirOrderAndTheirSender(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowdown(t, 2)
		// Of each key, a sender's tuples come in rising order. The odd ones are from "odd".
		half := func(name string, rest int64) topoimpl.Bolt[*testBolt] {
			return bolt(name, "src", shuffle, func(t task) handler {
				return each(func(it item) {
					if it.N%2 == rest {
						t.out.Emit(item{N: it.N % 10, Body: fmt.Append(nil, (it.N-1)/10)})
					}
				})(t)
			})
		}
		top := topology(counting("src", 1), half("even", 0), half("odd", 1), keyedBolt("slow", "even odd", func(b task, seen *counts) handler {
			s.watch(b, func() (sum int64) {
				for _, n := range seen.All() {
					sum += *n
				}
				return sum
			})
			return func(_ context.Context, it item) error {
				if from := b.ComponentOf(b.Source()); string(it.Body) != fmt.Sprint(*seen.Current()) || (from == "odd") != (it.N%2 == 1) {
					return fmt.Errorf("key %d got %s from %s after %d tuples", it.N, it.Body, from, *seen.Current())
				}
				*seen.Current()++
				return s.dawdle()
			}
		}))
		s.stopAfter(16*time.Second, top, topo.Parallelism("slow", 2))
		s.fast = 0
		s.stopAfter(16*time.Second, top, topo.Parallelism("slow", 3))
		errorSays(t, topology(counting("src", 1)).Run(t.Context(), s.mesh.Option()), "input Item of slow has", "queued", "-drop-state")
		s.finish(slowTotal, top)
	})
}

func TestQueuedTuplesFollowAnUpgrade(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		captureLog(t)
		s := newSlowdown(t, 1)
		s.stopAfter(16*time.Second, topology(counting("src", 1), counting("other", 1), twoInputs(s.bolt("src", shuffle), "src", "other", nil)))

		// The spout and the bolt get new names, and the inputs change places.
		var fromSecond int64
		src, slow := counting("numbers", 1), twoInputs(s.bolt("src", shuffle), "other", "numbers", &fromSecond)
		src.Was, slow.Name, slow.Was = "src", "work", "slow"
		before := s.handled.Load()
		s.finish(2*slowSum, topology(src, counting("other", 1), slow))
		if after := s.handled.Load() - before; fromSecond != 0 || after == 0 {
			t.Errorf("of %d tuples, %d came to the second input from another sender than its own", after, fromSecond)
		}
	})
}

// twoInputs counts in strays the tuples of the second input that are not from its sender.
func twoInputs(b topoimpl.Bolt[*testBolt], first, second string, strays *int64) topoimpl.Bolt[*testBolt] {
	one := b.Inputs[0].(topoimpl.Subscription[*testBolt, item])
	two, construct := one, b.New
	one.From, two.From = []string{first}, []string{second}
	var own *topo.Task
	b.New = func(t *topo.Task) (*testBolt, error) { own = t; return construct(t) }
	two.Handler = func(b *testBolt) handler {
		return func(ctx context.Context, it item) error {
			if own.ComponentOf(own.Source()) != second {
				*strays++
			}
			return b.handle(ctx, it)
		}
	}
	b.Inputs = []topoimpl.Input[*testBolt]{one, two}
	return b
}

func TestQueuedTuplesCanBeDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowdown(t, 1)
		s.fast = slowTotal - 800
		s.stopAfter(16*time.Second, topology(counting("src", 1), s.bolt("src", shuffle)))
		without := topology(counting("src", 1))
		errorSays(t, without.Run(t.Context(), s.mesh.Option(), topo.DropState("slow.sum")), fmt.Sprintf("input Item of slow has %d tuples queued", slowTotal-s.handled.Load()))
		logged, logger := newLog()
		noError(t, without.Run(t.Context(), s.mesh.Option(), topo.DropState("slow"), logger))
		errorSays(t, errors.New(logged.String()), "tuples queued", "dropped")
	})
}

// Only the first task is slow, and it is the one that stores the state for all.
func TestBroadcastStateIsExactBehindABacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowdown(t, 2)
		b := inParallel(2, bolt("slow", "src", shuffle, func(t task) handler {
			rules := topoimpl.Value[int64](t.Task, "rules")
			s.watch(t, rules.Get)
			return func(context.Context, item) error {
				if t.ComponentOf(t.Source()) == "rules" {
					rules.Set(rules.Get() + 1)
				} else if t.Index() == 0 {
					return s.dawdle()
				}
				return nil
			}
		}))
		all := b.Inputs[0].(topoimpl.Subscription[*testBolt, item])
		all.From, all.By = []string{"rules"}, topoimpl.All[item]()
		b.Inputs = append(b.Inputs, all)
		b.States = []topoimpl.State{topoimpl.ValueState[int64]{Name: "rules", Type: "int64", Codec: longCodec, Broadcast: true}}
		top := topology(counting("src", 1), resumable("rules", 500, 1, time.Millisecond), b)
		s.stopAfter(16*time.Second, top)
		s.finish(3*500, top, topo.Parallelism("slow", 3))
	})
}

func TestCheckpointsGoOnAfterTheInputHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowdown(t, 1)
		s.fast = slowTotal - 800
		top := topology(counting("src", 1), s.bolt("src", shuffle))
		s.stopAfter(16*time.Second, top)
		s.fast, s.commits = 0, nil
		if noError(t, top.Run(t.Context(), s.mesh.Option())); !slices.Equal(s.drained, []int64{slowSum}) || len(s.commits) < 5 {
			t.Errorf("drained with %v, after %d checkpoints", s.drained, len(s.commits))
		}
	})
}

func TestAStopWorksAShortBacklogOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowdown(t, 1)
		s.fast = slowTotal - 120 // two seconds of work after the stop
		idle := statefulSpout("idle", func(task) topo.SpoutFunc { return blocked })
		noError(t, runFor(t, 4*time.Second, topology(counting("src", 1), idle, s.bolt("src idle", shuffle)), s.mesh.Option()))
		if s.handled.Load() != slowTotal || len(s.commits) < 2 {
			t.Errorf("handled %d, with %d checkpoints", s.handled.Load(), len(s.commits))
		}
	})
}

func TestTicksUpstreamWaitForABacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowdown(t, 2)
		var out *topo.Emitter[item]
		relay := bolt("relay", "src", shuffle, func(t task) handler { out = t.out; return forward(t) })
		relay.Every, relay.Tick = time.Second, func(*testBolt, context.Context, time.Time) error {
			for range 100 {
				out.Emit(item{})
			}
			return nil
		}
		top := topology(counting("src", 1), relay, s.bolt("relay", shuffle))
		s.stopAfter(20*time.Second, top)
		s.finish(slowSum, top)
	})
}

// Each checkpoint brings five seconds of work, so hurrying every one would leave no time for the spout.
func TestWhatCheckpointHooksEmitDoesNotStarveTheSpouts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowdown(t, 1)
		s.fast = 0
		report := bolt("report", "src", shuffle, func(t task) handler {
			t.OnCheckpoint(func(context.Context, uint64) error {
				for range 100 {
					t.out.Emit(item{})
				}
				return nil
			})
			return ignore(t)
		})
		_, logger := newLog()
		noError(t, runFor(t, time.Hour, topology(resumable("src", 100, 1, 100*time.Millisecond), report, s.bolt("report", shuffle)), s.mesh.Option(), logger))
		if s.drained == nil {
			t.Errorf("the job has not ended after %d checkpoints", len(s.commits))
		}
	})
}

func TestABacklogIsWorkedOffWhileAnotherTaskHoldsTheBarrierUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowdown(t, 2)
		var isStuck bool
		stuck := statefulSpout("stuck", func(t task) topo.SpoutFunc {
			return func(context.Context) error {
				if t.position().Set(1); !isStuck {
					isStuck = true
					time.Sleep(25 * time.Second)
				}
				return topo.ErrDone
			}
		})
		top := topology(counting("src", 1), stuck, s.bolt("src stuck", shuffle))
		logged, logger := newLog()
		noError(t, runFor(t, 30*time.Second, top, s.mesh.Option(), logger))
		errorSays(t, errors.New(logged.String()), "abandoned", "held_up_by=")
		if handled := s.handled.Load() - s.fast; handled < 30*20 || len(s.commits) < 2 {
			t.Errorf("handled %d slow tuples in 35 s, with %d checkpoints", handled, len(s.commits))
		}
		s.finish(slowSum, top)
	})
}

func TestASinkThatAwaitsBarriersGetsThroughItsBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowdown(t, 1)
		sink := bolt("sink", "slow", shuffle, func(t task) handler {
			var tuples int
			return each(func(item) {
				if tuples++; s.isSlow && s.handled.Load() > s.fast && tuples%10 == 0 {
					(*engine.Task)(t.Task).AwaitBarrier()
				}
			})(t)
		})
		slow := bolt("slow", "src", shuffle, func(t task) handler {
			sum := topoimpl.Value[int64](t.Task, "sum")
			s.watch(t, sum.Get)
			return func(_ context.Context, it item) error {
				sum.Set(sum.Get() + it.N)
				t.out.Emit(it)
				return s.dawdle()
			}
		})
		slow.States = longState("sum")
		top := topology(counting("src", 1), slow, sink)
		s.stopAfter(16*time.Second, top)
		s.finish(slowSum, top)
	})
}
