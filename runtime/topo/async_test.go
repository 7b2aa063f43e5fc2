package topo_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

// after is work that takes d, and yields n.
func after(d time.Duration, n int64) func(context.Context) (int64, error) {
	return func(ctx context.Context) (int64, error) {
		select {
		case <-time.After(d):
			return n, nil
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

func emitResult(t task) func(context.Context, int64) error {
	return func(_ context.Context, n int64) error { t.out.Emit(item{N: n}); return nil }
}

func TestAsyncIsBoundedAndTheDrainWaits(t *testing.T) {
	for name, by := range map[string]topoimpl.Grouping[item]{"queued": shuffle, "fused": fused} {
		bubble(t, name, func(t *testing.T) {
			var got []int64
			var emittedAtDrain, emitted int
			fetch := bolt("fetch", "src", by, func(t task) handler {
				async := topo.NewAsync[int64](t.Task, 50)
				t.OnDrain(func(context.Context) error {
					emittedAtDrain = emitted
					async.Go(after(time.Second, 500), emitResult(t))
					return nil
				})
				return each(func(it item) {
					async.Go(after(time.Second, it.N), func(ctx context.Context, n int64) error {
						if emitted++; t.ComponentOf(t.Source()) != "src" {
							return errBoom
						}
						return emitResult(t)(ctx, n)
					})
				})(t)
			})
			start := time.Now()
			noError(t, topology(numbers(500, nil), fetch, bolt("sink", "fetch", shuffle, each(func(it item) { got = append(got, it.N) }))).Run(t.Context()))
			slices.Sort(got)
			if took := time.Since(start); took != 11*time.Second || emittedAtDrain != 500 || !slices.Equal(got, sequence(501)) {
				t.Errorf("%d tuples in %v, %d of them before the drain", len(got), took, emittedAtDrain)
			}
		})
	}
}

func TestContinuationRunsWhileTheSpoutBlocks(t *testing.T) {
	for name, by := range map[string]topoimpl.Grouping[item]{"queued": shuffle, "fused": fused} {
		bubble(t, name, func(t *testing.T) {
			start, arrived := time.Now(), time.Duration(0)
			src := spout("src", func(t task) topo.SpoutFunc {
				return func(ctx context.Context) error {
					if time.Since(start) > 0 {
						return blocked(ctx)
					}
					t.out.Emit(item{})
					time.Sleep(time.Nanosecond)
					return nil
				}
			})
			twice := bolt("twice", "src", by, func(t task) handler {
				async := topo.NewAsync[int64](t.Task, 1)
				return each(func(item) {
					async.Go(after(time.Second, 0), func(context.Context, int64) error {
						async.Go(after(time.Second, 0), emitResult(t))
						return nil
					})
				})(t)
			})
			noError(t, runFor(t, time.Hour, topology(src, twice, bolt("sink", "twice", shuffle, each(func(item) { arrived = time.Since(start) })))))
			if arrived < 2*time.Second || arrived > 2005*time.Millisecond {
				t.Errorf("arrived after %v", arrived)
			}
		})
	}
}

func TestAsyncStateIsExactThroughFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var result tally
		var untilFailure atomic.Int64
		counter := keyedBolt("count", "src", func(t task, state *counts) handler {
			result.collectAtDrain(t, state)
			async := topo.NewAsync[int64](t.Task, 8)
			return each(func(it item) {
				async.Go(after(time.Duration(1+it.N)*10*time.Millisecond, it.N), func(context.Context, int64) error {
					if *state.Current()++; untilFailure.Add(-1) == 0 {
						return errBoom
					}
					return nil
				})
			})(t)
		})
		top, store, runs := topology(resumable("src", 4000, 20, 0), counter), everySecond(t), 0
		for ; result.counts == nil; runs++ {
			untilFailure.Store(int64(runs%2) * 333)
			if err := runFor(t, 4*time.Second, top, store, topo.Parallelism("count", 1+runs%3)); !errors.Is(err, errBoom) {
				noError(t, err)
			}
		}
		if result.check(t, 20, 200); runs < 4 {
			t.Errorf("only %d runs", runs)
		}
	})
}

func TestAsyncErrorsFollowThePolicy(t *testing.T) {
	// Tuple 0 fails in its work, 1 in its continuation, and 2 only at first.
	flaky := func(log *[]string) topoimpl.Bolt[*testBolt] {
		return bolt("b", "src", shuffle, func(t task) handler {
			async := topo.NewAsync[int](t.Task, 3)
			return each(func(it item) {
				tries := 0
				async.Go(func(context.Context) (int, error) {
					if tries++; it.N == 0 || it.N == 2 && tries == 1 {
						return 0, errBoom
					}
					return tries, nil
				}, func(_ context.Context, tries int) error {
					if it.N == 1 {
						panic(fmt.Sprint("bang", tries))
					}
					*log = append(*log, fmt.Sprint("2 after ", tries))
					return nil
				})
			})(t)
		})
	}
	bubble(t, "retry and failed", func(t *testing.T) {
		captureLog(t)
		var done, dead []string
		b := flaky(&done)
		b.Policy = topoimpl.Policy{Retries: 2, Backoff: time.Second}
		start := time.Now()
		noError(t, topology(append(withDeadLetters(b, func(f topo.Failed[item]) {
			dead = append(dead, fmt.Sprint(f.Tuple.N, " ", f.Err, " ", f.Attempts))
		}), numbers(3, nil))...).Run(t.Context()))
		slices.Sort(dead)
		if got := strings.Join(append(dead, done...), ", "); got != "0 boom 3, 1 bang3 3, 2 after 2" || time.Since(start) > 3600*time.Millisecond {
			t.Errorf("%s in %v", got, time.Since(start))
		}
	})
	bubble(t, "skip", func(t *testing.T) {
		logged, b := captureLog(t), flaky(new([]string))
		b.Policy.Skip = true
		noError(t, topology(b, numbers(3, nil)).Run(t.Context()))
		if n := strings.Count(logged.String(), "skipped a tuple"); n != 3 {
			t.Errorf("logged: %s", logged)
		}
	})
	bubble(t, "stop", func(t *testing.T) {
		errorSays(t, topology(flaky(nil), numbers(1, nil)).Run(t.Context()), "bolt b (task 1) in background work, handling Item: boom")
	})
}

func TestAsyncMisuseAndAbort(t *testing.T) {
	failing := func(context.Context) (int64, error) { return 0, errBoom }
	for want, build := range map[string]func(task){
		"it must be at least 1":           func(t task) { topo.NewAsync[int64](t.Task, 0) },
		"cannot start from a constructor": func(t task) { topo.NewAsync[int64](t.Task, 1).Go(failing, nil) },
		"is for the constructor":          func(t task) { t.OnDrain(func(context.Context) error { topo.NewAsync[int64](t.Task, 1); return nil }) },
		"in background work: boom": func(t task) {
			async := topo.NewAsync[int64](t.Task, 2)
			t.OnDrain(func(context.Context) error {
				async.Go(after(time.Hour, 0), nil)
				async.Go(failing, nil)
				return nil
			})
		},
	} {
		bubble(t, want, func(t *testing.T) {
			start, b := time.Now(), bolt("b", "src", shuffle, func(t task) handler { build(t); return ignore(t) })
			b.Policy.Skip = true
			if errorSays(t, topology(numbers(1, nil), b).Run(t.Context()), want); time.Since(start) > time.Millisecond {
				t.Errorf("took %v", time.Since(start))
			}
		})
	}
	errorSays(t, topology(spout("s", func(t task) topo.SpoutFunc { topo.NewAsync[int](t.Task, 1); return blocked })).Run(t.Context()), "is for bolts")
}

func TestDrainTimeoutNamesBackgroundWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := bolt("slow", "src", shuffle, func(t task) handler {
			async := topo.NewAsync[int64](t.Task, 3)
			return each(func(item) { async.Go(after(time.Hour, 0), nil) })(t)
		})
		err := runFor(t, time.Second, topology(numbers(2, nil), slow, bolt("after", "slow", shuffle, ignore)))
		errorSays(t, err, "not finished: bolt slow (task 2) with 2 background calls, bolt after")
	})
}
