package topo_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

func everySecond(t *testing.T) topo.Option { return topo.Checkpoints(t.TempDir(), time.Second) }

// commits is a bolt "commits" that records the commits it hears of.
func commits(from string, ids *[]uint64) topoimpl.Bolt[*testBolt] {
	return bolt("commits", from, shuffle, func(t task) handler {
		t.OnCommit(func(_ context.Context, id uint64) error { *ids = append(*ids, id); return nil })
		return ignore(t)
	})
}

// One side of the diamond is slow, so its queues are full at every barrier, and
// the other side's tuples have to be held back.
func TestStateIsExactThroughFailuresStopsAndRescaling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		captureLog(t)
		var result tally
		var untilFailure atomic.Int64
		slow := func(t task) handler {
			return each(func(it item) { time.Sleep(10 * time.Millisecond); t.out.Emit(it) })(t)
		}
		top := topology(resumable("long", 5000, 50, 0), resumable("short", 100, 50, time.Millisecond),
			bolt("fast", "long short", shuffle, forward), bolt("slow", "long short", shuffle, slow), bolt("fused", "slow", fused, forward),
			result.bolt("fast fused", func(item) error {
				if untilFailure.Add(-1) == 0 {
					return errBoom
				}
				return nil
			}))
		store, failures, runs := everySecond(t), 0, 0
		for ; result.counts == nil; runs++ {
			untilFailure.Store(int64(runs%2) * 777)
			if err := runFor(t, 4*time.Second, top, store, topo.Parallelism("count", 1+runs%5)); errors.Is(err, errBoom) {
				failures++
			} else {
				noError(t, err)
			}
		}
		result.check(t, 50, 2*5100/50)
		if failures < 3 || runs-failures < 3 {
			t.Errorf("only %d runs, of which %d failed", runs, failures)
		}
	})
}

func TestHooksRunInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logged := captureLog(t)
		var j journal
		watch := func(t task) {
			j.watch(t)
			t.OnCheckpoint(func(_ context.Context, id uint64) error { j.add(fmt.Sprint("save", id, ":%s"), t); return nil })
			if t.Component() == "b" {
				t.OnCommit(func(_ context.Context, id uint64) error { j.add(fmt.Sprint("commit", id, ":%s"), t); return nil })
			}
		}
		var next topo.SpoutFunc
		top := topology(
			statefulSpout("a", func(t task) topo.SpoutFunc { watch(t); return next }),
			bolt("b", "a", shuffle, func(t task) handler { watch(t); return ignore(t) }))
		store := everySecond(t)
		for _, run := range []struct {
			next topo.SpoutFunc
			want string
		}{
			{blocked, "save1:a save1:b commit1:b save2:a save2:b commit2:b"},
			{func(context.Context) error { time.Sleep(time.Millisecond); return topo.ErrDone }, "commit2:b drain:a drain:b save3:a save3:b commit3:b"},
			{func(context.Context) error { return errBoom }, "commit3:b"},
		} {
			j.entries, next = nil, run.next
			noError(t, runFor(t, 1500*time.Millisecond, top, store))
			if want := "new:a new:b " + run.want + " close:a close:b"; j.String() != want {
				t.Errorf("got  %s\nwant %s", &j, want)
			}
		}
		if strings.Count(logged.String(), "\n") != 1 || !strings.Contains(logged.String(), "finished already") {
			t.Errorf("logged: %s", logged)
		}
	})
}

func TestCrashDuringTheDrainRepeatsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		captureLog(t)
		var result tally
		fault := errBoom
		top := topology(resumable("src", 30, 3, 100*time.Millisecond), result.bolt("src", nothing),
			bolt("last", "count", shuffle, func(t task) handler {
				t.OnDrain(func(context.Context) error { return fault })
				return ignore(t)
			}))
		store := everySecond(t)
		errorSays(t, top.Run(t.Context(), store), "boom")
		fault, result.counts = nil, nil
		noError(t, top.Run(t.Context(), store))
		result.check(t, 3, 10)
	})
}

func TestEndedSpoutStaysEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		captureLog(t)
		var result tally
		once := spout("once", func(t task) topo.SpoutFunc {
			return func(context.Context) error { t.out.Emit(item{}); return topo.ErrDone }
		})
		top, store := topology(once, resumable("src", 9, 1, time.Second), result.bolt("once src", nothing)), everySecond(t)
		noError(t, runFor(t, 3*time.Second, top, store))
		noError(t, top.Run(t.Context(), store))
		result.check(t, 1, 10)
	})
}

func TestBlockedSpoutDoesNotHoldCheckpointsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logged := captureLog(t)
		var ids []uint64
		var hooks int
		src := statefulSpout("src", func(t task) topo.SpoutFunc {
			t.OnCommit(func(context.Context, uint64) error { hooks++; return nil })
			return blocked
		})
		noError(t, runFor(t, 5500*time.Millisecond, topology(src, bolt("f", "src", fused, forward), commits("f", &ids)), everySecond(t)))
		if fmt.Sprint(ids, hooks) != "[1 2 3 4 5 6] 6" || logged.Len() > 0 {
			t.Errorf("commits %v, %d in the spout; logged: %s", ids, hooks, logged)
		}
	})
}

func TestStepIsWholeAndATimedOutCheckpointReleasesItsLinks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logged := captureLog(t)
		var ids []uint64
		var handled, atTwelve int64
		stuck := statefulSpout("stuck", func(t task) topo.SpoutFunc {
			return func(ctx context.Context) error {
				if t.position().Get() > 0 {
					return blocked(ctx)
				}
				t.out.Emit(item{})
				time.Sleep(15 * time.Second)
				t.position().Set(1)
				return nil
			}
		})
		start := time.Now()
		join := bolt("join", "stuck src", shuffle, each(func(item) {
			if handled++; time.Since(start) < 12*time.Second {
				atTwelve = handled
			}
		}))
		noError(t, runFor(t, 15500*time.Millisecond, topology(stuck, resumable("src", 1000, 1, 100*time.Millisecond), join, commits("join", &ids)), everySecond(t)))
		for _, want := range []string{"holds up checkpoints", "component=stuck", "abandoned checkpoint=1"} {
			if !strings.Contains(logged.String(), want) {
				t.Errorf("no %q in the log: %s", want, logged)
			}
		}
		if fmt.Sprint(ids) != "[2 3]" || atTwelve < 20 || strings.Contains(logged.String(), "component=src") {
			t.Errorf("commits %v, %d tuples by the twelfth second; logged: %s", ids, atTwelve, logged)
		}
	})
}

func TestWarningsAtStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logged := captureLog(t)
		var j journal
		noError(t, topology(numbers(1, nil), bolt("b", "src", shuffle, j.watched(ignore))).Run(t.Context(), everySecond(t), topo.Parallelism("b", 3)))
		lines := strings.Split(strings.TrimSpace(logged.String()), "\n")
		if len(lines) != 2 || !strings.Contains(lines[0], "OnDrain but neither") || !strings.Contains(lines[1], "spout has no state") {
			t.Errorf("logged: %s", logged)
		}
	})
}

func TestStartIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		captureLog(t)
		var result tally
		src, store := resumable("src", 100, 1, time.Second), everySecond(t)
		top := topology(src, result.bolt("src", nothing))
		first := make(chan error)
		go func() { first <- runFor(t, 3*time.Second, top, store) }()
		time.Sleep(time.Second)
		errorSays(t, top.Run(t.Context(), store), "it is locked")
		noError(t, <-first)

		errorSays(t, top.Run(t.Context(), store, topo.Parallelism("src", 2)), "src", "position")
		errorSays(t, topology(src).Run(t.Context(), store), "count")
		errorSays(t, top.Run(t.Context(), topo.Checkpoints("", time.Second)), "folder is empty")
		errorSays(t, top.Run(t.Context(), topo.Checkpoints("x", 0)), "must be positive")
		noError(t, top.Run(t.Context(), store))
		result.check(t, 1, 100)
	})
}

func TestKeyedState(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := map[int64]int64{}
		top := topology(resumable("src", 3000, 701, 0), keyedBolt("b", "src", func(b task, state *counts) handler {
			b.OnDrain(func(context.Context) error {
				for key, n := range state.All() {
					if state.Delete(key); *n != model[key] {
						t.Errorf("key %d has %d, want %d", key, *n, model[key])
					}
					delete(model, key)
				}
				if len(model) > 0 || state.Len() > 0 {
					t.Errorf("%d keys were not seen, and %d are left", len(model), state.Len())
				}
				state.Current()
				return nil
			})
			return each(func(it item) {
				victim := it.N * 7 % 701
				old, found := state.Lookup(victim)
				want, exists := model[victim]
				if it.N%3 == 0 {
					state.Delete(victim)
					delete(model, victim)
				}
				current := state.Current()
				if found != exists || found && *old != want {
					t.Errorf("key %d changed under the handler", victim)
				}
				*current, model[it.N] = *current+1, model[it.N]+1
				if state.Len() != len(model) {
					t.Errorf("%d keys, want %d", state.Len(), len(model))
				}
			})(b)
		}))
		errorSays(t, top.Run(t.Context()), "in OnDrain", "Current is only for the handler of a fields input")
	})
}

func TestDeletedKeysGiveTheirRoomBack(t *testing.T) {
	const window = 10
	for name, deleteFirst := range map[string]bool{"delete, then add": true, "add, then delete": false} {
		bubble(t, name, func(t *testing.T) {
			used := map[*int64]bool{}
			noError(t, topology(numbers(1000, nil), keyedBolt("b", "src", func(b task, state *counts) handler {
				return each(func(it item) {
					if deleteFirst {
						state.Delete(it.N - window)
					}
					used[state.Current()] = true
					state.Delete(it.N - window)
				})(b)
			})).Run(t.Context()))
			if len(used) > window+1 {
				t.Errorf("a window of %d keys took the room of %d", window, len(used))
			}
		})
	}
}
