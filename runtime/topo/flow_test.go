package topo_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

func TestTupleLeavesWithinAMillisecond(t *testing.T) {
	for _, gap := range []time.Duration{10 * time.Microsecond, 300 * time.Microsecond, time.Millisecond, time.Minute} {
		for _, burst := range []int{1, 7, 500} {
			bubble(t, fmt.Sprintf("%d every %v", burst, gap), func(t *testing.T) {
				const bursts = 60
				start, arrived, worst := time.Now(), 0, time.Duration(0)
				src := spout("src", func(t task) topo.SpoutFunc {
					return func(ctx context.Context) error {
						for range bursts {
							for range burst {
								t.out.Emit(item{N: int64(time.Since(start))})
							}
							time.Sleep(gap)
						}
						return blocked(ctx)
					}
				})
				noError(t, runFor(t, 2*time.Hour, topology(src, bolt("sink", "src", shuffle, each(func(it item) {
					arrived++
					worst = max(worst, time.Since(start)-time.Duration(it.N))
				})))))
				if arrived != bursts*burst || worst > time.Millisecond {
					t.Errorf("%d of %d arrived, the slowest after %v", arrived, bursts*burst, worst)
				}
				if burst == 1 && gap >= 300*time.Microsecond && worst > 0 {
					t.Errorf("a tuple on a quiet link waited %v", worst)
				}
			})
		}
	}
}

func TestQuietLinkIsReadBesideAFlood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, worst, seen := time.Now(), time.Duration(0), 0
		rare := spout("rare", func(t task) topo.SpoutFunc {
			return func(context.Context) error {
				time.Sleep(10 * time.Microsecond)
				t.out.Emit(item{N: -int64(time.Since(start))})
				return nil
			}
		})
		sink := bolt("sink", "src rare", shuffle, each(func(it item) {
			if it.N < 0 {
				seen++
				worst = max(worst, time.Since(start)+time.Duration(it.N))
			} else {
				time.Sleep(100 * time.Nanosecond)
			}
		}))
		noError(t, runFor(t, 5*time.Millisecond, topology(numbers(-1, nil), rare, sink)))
		if seen < 100 || worst > 1500*time.Microsecond {
			t.Errorf("%d rare tuples, the slowest after %v", seen, worst)
		}
	})
}

// A timer that kept running would make the fake clock take a step for every
// poll of two centuries, and the test would never end.
func TestIdleTopologyRunsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handled := 0
		src := spout("src", func(t task) topo.SpoutFunc {
			return func(ctx context.Context) error {
				for range 100 {
					t.out.Emit(item{})
				}
				return blocked(ctx)
			}
		})
		noError(t, runFor(t, 200*365*24*time.Hour, topology(src, bolt("sink", "src", shuffle, each(func(item) { handled++ })))))
		if handled != 100 {
			t.Errorf("handled %d", handled)
		}
	})
}

func TestQueueHoldsAboutASecondOfWork(t *testing.T) {
	for _, cost := range []time.Duration{time.Millisecond, 10 * time.Millisecond, 300 * time.Millisecond} {
		bubble(t, cost.String(), func(t *testing.T) {
			var sent, handled int64
			start := time.Now()
			noError(t, runFor(t, 20*time.Second, topology(numbers(-1, &sent),
				bolt("relay", "src", shuffle, forward),
				bolt("slow", "relay", shuffle, each(func(item) { handled++; time.Sleep(cost) })))))
			if drain := time.Since(start) - 20*time.Second; sent != handled || drain > 2*time.Second {
				t.Errorf("sent %d, handled %d, and two queues took %v to drain", sent, handled, drain)
			}
		})
	}
}

func TestFastBoltsDoNotTrustEmptyQueues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent int64
		chain, last := []topoimpl.Declaration{numbers(-1, &sent)}, "src"
		for _, name := range []string{"a", "b", "c", "d", "e", "f"} {
			chain, last = append(chain, bolt(name, last, shuffle, forward)), name
		}
		chain = append(chain, bolt("slow", last, shuffle, each(func(item) { time.Sleep(100 * time.Millisecond) })))
		noError(t, runFor(t, time.Millisecond, topology(chain...)))
		if sent > 130 {
			t.Errorf("%d tuples waited for a bolt that had finished none", sent)
		}
	})
}

func TestQueueIsBoundedInBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent, handled atomic.Int64
		const warmUp = 20000
		large := make([]byte, 1<<20)
		src := spout("src", func(t task) topo.SpoutFunc {
			return func(context.Context) error {
				if sent.Add(1) <= warmUp {
					t.out.Emit(item{})
				} else {
					t.out.Emit(item{Body: large})
				}
				return nil
			}
		})
		var waiting int64
		noError(t, runFor(t, time.Second, topology(src, bolt("sink", "src", shuffle, each(func(item) {
			if handled.Add(1) > warmUp {
				time.Sleep(100 * time.Millisecond)
				waiting = max(waiting, sent.Load()-handled.Load())
			}
		})))))
		if waiting < 1 || waiting > 8 || sent.Load() != handled.Load() {
			t.Errorf("%d MiB waited; sent %d, handled %d", waiting, sent.Load(), handled.Load())
		}
	})
}

func TestEachReceiverOwnsItsTuple(t *testing.T) {
	for name, option := range map[string]topo.Option{"plain": {}, "serialized": topo.SerializeAll(), "workers": topo.SimulateWorkers(2)} {
		bubble(t, name, func(t *testing.T) {
			var intact atomic.Int64
			spoil := each(func(it item) {
				if it.Body[0] == 1 {
					intact.Add(1)
				}
				it.Body[0] = 2
			})
			src := spout("src", func(t task) topo.SpoutFunc {
				return func(context.Context) error {
					body := []byte{1}
					t.out.Emit(item{Body: body})
					if body[0] == 1 {
						intact.Add(1)
					}
					body[0] = 3
					return topo.ErrDone
				}
			})
			top := topology(src, bolt("a", "src", fused, spoil), bolt("b", "src", topoimpl.All[item](), spoil))
			noError(t, top.Run(t.Context(), option, topo.Parallelism("b", 3)))
			if intact.Load() != 5 {
				t.Errorf("%d of 5 owners saw the tuple intact", intact.Load())
			}
		})
	}
}

func TestTicks(t *testing.T) {
	ticksOf := func(t *testing.T, src topoimpl.Spout, build func(task) handler) (ticks []time.Duration) {
		start := time.Now()
		b := bolt("b", "src", shuffle, build)
		b.Every = time.Second
		b.Tick = func(_ *testBolt, _ context.Context, now time.Time) error {
			ticks = append(ticks, now.Sub(start))
			return nil
		}
		noError(t, runFor(t, 5500*time.Millisecond, topology(src, b)))
		return ticks
	}
	bubble(t, "missed ones merge", func(t *testing.T) {
		src := spout("src", func(t task) topo.SpoutFunc {
			return func(ctx context.Context) error {
				t.out.Emit(item{})
				return blocked(ctx)
			}
		})
		got := ticksOf(t, src, each(func(item) { time.Sleep(3500 * time.Millisecond) }))
		if want := []time.Duration{3500 * time.Millisecond, 4 * time.Second, 5 * time.Second}; !slices.Equal(got, want) {
			t.Errorf("ticks at %v, want %v", got, want)
		}
	})
	bubble(t, "between the tuples of a full queue", func(t *testing.T) {
		got := ticksOf(t, numbers(-1, nil), each(func(item) { time.Sleep(7 * time.Millisecond) }))
		for i := range 5 {
			if late := got[i] - time.Duration(i+1)*time.Second; late < 0 || late > 7*time.Millisecond {
				t.Errorf("ticks at %v", got)
			}
		}
	})
}

func TestIdleSpoutPausesLongerAndLonger(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pauses []time.Duration
		last := time.Now()
		noError(t, topology(spout("src", func(t task) topo.SpoutFunc {
			return func(context.Context) error {
				pauses, last = append(pauses, time.Since(last)), time.Now()
				switch len(pauses) {
				case 20:
					t.out.Emit(item{})
				case 21:
					return topo.ErrDone
				}
				return fmt.Errorf("wrapped: %w", topo.ErrIdle)
			}
		})).Run(t.Context()))
		if !slices.IsSorted(pauses[:20]) || pauses[1] > time.Millisecond || pauses[19] != 100*time.Millisecond || pauses[20] != pauses[1] {
			t.Errorf("pauses: %v", pauses)
		}
	})
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	const tuples = 50000
	for name, by := range map[string]topoimpl.Grouping[item]{
		"shuffle": shuffle, "fields": topoimpl.Fields(keyN()), "partial_key": topoimpl.PartialKey(keyN()),
		"all": topoimpl.All[item](), "fused": fused, "custom": router(func(_ item, targets []topo.TaskID) []topo.TaskID { return targets[:1] }),
	} {
		bubble(t, name, func(t *testing.T) {
			var allocations float64
			src := spout("src", func(t task) topo.SpoutFunc {
				return func(context.Context) error {
					allocations = testing.AllocsPerRun(1, func() {
						for n := range int64(tuples) {
							t.out.Emit(item{N: n})
						}
					})
					return topo.ErrDone
				}
			})
			a, b := bolt("a", "src", by, ignore), bolt("b", "src", by, ignore)
			a.Parallelism = 2
			noError(t, topology(src, a, b).Run(t.Context()))
			if allocations > tuples/1000 {
				t.Errorf("%v allocations for %d tuples", allocations, tuples)
			}
		})
	}
}
