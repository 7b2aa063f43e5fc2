package topo_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

func deep(frames int, f func()) {
	if frames == 0 {
		f()
		return
	}
	deep(frames-1, f)
}

// elsewhere runs f on another goroutine, and waits for it.
func elsewhere(f func()) {
	var running sync.WaitGroup
	running.Go(f)
	running.Wait()
}

var callers = map[string]func(func()){
	"directly":                  func(f func()) { f() },
	"from deep in its stack":    func(f func()) { deep(5000, f) },
	"through another goroutine": elsewhere,
}

// A routeKind is what decides the code that Emit runs.
type routeKind struct {
	by      topoimpl.Grouping[item]
	isSized bool
}

func everyRoute() map[string]routeKind {
	measured := keyN()
	measured.Measure = func(it item) (uint64, int) { return uint64(it.N) << 60, 0 }
	return map[string]routeKind{
		"shuffle":       {by: shuffle},
		"sized shuffle": {by: shuffle, isSized: true},
		"fields":        {by: topoimpl.Fields(keyN())},
		"measured":      {by: topoimpl.Fields(measured), isSized: true},
		"partial_key":   {by: topoimpl.PartialKey(keyN())},
		"all":           {by: topoimpl.All[item]()},
		"fused":         {by: fused},
		"custom":        {by: router(func(_ item, targets []topo.TaskID) []topo.TaskID { return targets[:1] })},
	}
}

// plain makes b's tuples need no copy, as those of most streams do not.
func (r routeKind) plain(b topoimpl.Bolt[*testBolt]) topoimpl.Bolt[*testBolt] {
	input := b.Inputs[0].(topoimpl.Subscription[*testBolt, item])
	if input.Stream.Copy = nil; !r.isSized {
		input.Stream.Size = nil
	}
	b.Inputs[0], b.Outputs = input, []topoimpl.Output{input.Stream}
	return b
}

func TestSpoutHookMustNotEmitOrSet(t *testing.T) {
	for spoutIs, next := range map[string]topo.SpoutFunc{"blocked": blocked, "idle": func(context.Context) error { return topo.ErrIdle }} {
		for how, call := range callers {
			for effect, change := range map[string]func(task){
				"emits": func(t task) { t.out.Emit(item{}) },
				"sets":  func(t task) { t.position().Set(1) },
			} {
				bubble(t, fmt.Sprint(spoutIs, ", ", effect, " ", how), func(t *testing.T) {
					src := statefulSpout("src", func(t task) topo.SpoutFunc {
						t.OnCheckpoint(func(context.Context, uint64) error { call(func() { change(t) }); return nil })
						return next
					})
					_, logger := newLog()
					errorSays(t, runFor(t, time.Minute, topology(src), everySecond(t), logger), "neither emit nor set")
				})
			}
		}
	}
}

func TestNextWaitsForAHookThatTheHelperRuns(t *testing.T) {
	for how, call := range callers {
		bubble(t, how, func(t *testing.T) {
			var j journal
			src := statefulSpout("src", func(t task) topo.SpoutFunc {
				t.OnCheckpoint(func(_ context.Context, id uint64) error {
					if id == 1 {
						time.Sleep(2 * time.Second)
						j.add("hook:%s", t)
					}
					return nil
				})
				return func(context.Context) error {
					time.Sleep(2 * time.Second)
					call(func() { t.out.Emit(item{}) })
					j.add("emit:%s", t)
					return topo.ErrDone
				}
			})
			if noError(t, topology(src).Run(t.Context(), everySecond(t))); j.String() != "hook:src emit:src" {
				t.Errorf("got %s", &j)
			}
		})
	}
}

func TestBackgroundWorkMustNotEmitOrStartWork(t *testing.T) {
	idle := func(context.Context) (int, error) { return 0, nil }
	for want, mistake := range map[string]func(task, *topo.Async[int]){
		"emitting Item": func(t task, _ *topo.Async[int]) { t.out.Emit(item{}) },
		"Async.Go was called from background work": func(_ task, async *topo.Async[int]) { async.Go(idle, nil) },
	} {
		for how, call := range callers {
			for _, tuples := range []int64{1, 100} {
				bubble(t, fmt.Sprint(want, " ", how, " ", tuples), func(t *testing.T) {
					b := bolt("b", "src", shuffle, func(t task) handler {
						async := topo.NewAsync[int](t.Task, 2)
						return each(func(it item) {
							t.out.Emit(it)
							async.Go(func(ctx context.Context) (int, error) {
								if it.N > 0 {
									return 0, blocked(ctx) // two mistakes at once would be a true data race
								}
								time.Sleep(time.Second)
								call(func() { mistake(t, async) })
								return 0, nil
							}, nil)
						})(t)
					})
					b.Policy = topoimpl.Policy{Retries: 1, Skip: true}
					errorSays(t, topology(numbers(tuples, nil), b).Run(t.Context()), "bolt b (task 1)", want, "continuation")
				})
			}
		}
	}
}

func TestEmitFromWorkIsCaughtWhileTheHandlerRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := bolt("b", "src", shuffle, func(t task) handler {
			async := topo.NewAsync[int](t.Task, 1)
			return each(func(it item) {
				async.Go(func(context.Context) (int, error) {
					if it.N == 5000 {
						t.out.Emit(it)
					}
					return 0, nil
				}, func(context.Context, int) error { t.out.Emit(it); return nil })
				time.Sleep(time.Millisecond)
			})(t)
		})
		errorSays(t, topology(numbers(6000, nil), b).Run(t.Context()), "background work of topo.Async cannot call Emit")
	})
}

func TestEmitFromAnotherGoroutine(t *testing.T) {
	for name, r := range everyRoute() {
		run := func(t *testing.T, handle func(emit func())) error {
			b := r.plain(bolt("b", "src", shuffle, func(t task) handler {
				return each(func(item) { handle(func() { t.out.Emit(item{}) }) })(t)
			}))
			slow := r.plain(bolt("slow", "b", r.by, each(func(item) { time.Sleep(time.Second) })))
			once := spout("src", func(t task) topo.SpoutFunc {
				return func(ctx context.Context) error { t.out.Emit(item{}); return blocked(ctx) }
			})
			return runFor(t, time.Minute, topology(once, b, slow))
		}
		bubble(t, name+", that the handler waits for", func(t *testing.T) { noError(t, run(t, elsewhere)) })
		bubble(t, name+", while the task sleeps", func(t *testing.T) {
			errorSays(t, run(t, func(emit func()) { time.AfterFunc(time.Second, emit) }), "bolt b (task 1) emitting Item: concurrent Emit")
		})
		bubble(t, name+", during another Emit", func(t *testing.T) {
			errorSays(t, run(t, func(emit func()) {
				time.AfterFunc(time.Second/2, emit)
				for start := time.Now(); time.Since(start) == 0; { // until one blocks
					emit()
				}
			}), "bolt b (task 1) emitting Item: concurrent Emit")
		})
	}
	bubble(t, "while a spout pauses", func(t *testing.T) {
		src := spout("src", func(t task) topo.SpoutFunc {
			time.AfterFunc(time.Second+1, func() { t.out.Emit(item{}) })
			return func(context.Context) error { return topo.ErrIdle }
		})
		errorSays(t, runFor(t, time.Minute, topology(src)), "spout src (task 1) emitting Item: concurrent Emit")
	})
}
