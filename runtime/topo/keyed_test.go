package topo_test

import (
	"context"
	"maps"
	"runtime"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

func TestAnIdleTaskGivesBackTheMemoryOfDeletedKeys(t *testing.T) {
	const keys, oneIn = 10_001, 1000
	thin := func(state *counts) {
		for key := range state.All() {
			if key%oneIn != 0 {
				state.Delete(key)
			}
		}
	}
	for name, c := range map[string]struct{ fused, inHook bool }{
		"from a handler": {}, "from a hook": {inHook: true},
		"from a fused handler": {fused: true}, "from a fused hook": {fused: true, inHook: true},
	} {
		bubble(t, name, func(t *testing.T) {
			var lastValue weak.Pointer[int64] // of a key that stays, in the last slab
			var kept *counts
			src := spout("src", func(s task) topo.SpoutFunc {
				var next int64
				return func(ctx context.Context) error {
					if next == keys {
						return blocked(ctx)
					}
					s.out.Emit(item{N: next})
					next++
					return nil
				}
			})
			b := keyedBolt("b", "src", func(b task, state *counts) handler {
				kept = state
				b.OnCommit(func(context.Context, uint64) error { thin(state); return nil })
				return each(func(it item) {
					value := state.Current()
					if it.N == keys-1 {
						if lastValue = weak.Make(value); !c.inHook {
							thin(state)
						}
					}
					*value = it.N + 1 // nothing may have moved yet
				})(b)
			})
			if c.fused {
				input := b.Inputs[0].(topoimpl.Subscription[*testBolt, item])
				input.By = fused
				b.Inputs[0] = input
			}
			var opts []topo.Option
			if c.inHook {
				opts = append(opts, everySecond(t))
			}
			ended := make(chan error)
			go func() { ended <- runFor(t, 2*time.Second, topology(src, b), opts...) }()
			time.Sleep(1500 * time.Millisecond)
			synctest.Wait()
			if runtime.GC(); lastValue.Value() != nil {
				t.Error("the last slab is still in use")
			}
			noError(t, <-ended)
			for key := int64(0); key < keys; key += oneIn {
				if value, ok := kept.Lookup(key); !ok || *value != key+1 || kept.Len() != keys/oneIn+1 {
					t.Fatalf("key %d is wrong among %d", key, kept.Len())
				}
			}
		})
	}
}

func TestChangesFromHooksAndContinuationsAreSaved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model, store := map[int64]int64{}, everySecond(t)
		var restored map[int64]int64
		top := topology(resumable("src", 1000, 100, 100*time.Millisecond), keyedBolt("b", "src", func(b task, state *counts) handler {
			restored = map[int64]int64{}
			for key, n := range state.All() {
				restored[key] = *n
			}
			b.OnCheckpoint(func(_ context.Context, id uint64) error {
				if n, ok := state.Lookup(int64(id)); ok {
					*n++
					model[int64(id)]++
				}
				return nil
			})
			async := topo.NewAsync[struct{}](b.Task, 10)
			return each(func(it item) {
				state.Current()
				async.Go(func(context.Context) (struct{}, error) {
					time.Sleep(250 * time.Millisecond)
					return struct{}{}, nil
				}, func(context.Context, struct{}) error {
					*state.Current()++
					model[it.N]++
					return nil
				})
			})(b)
		}))
		noError(t, runFor(t, 15*time.Second, top, store))
		want := maps.Clone(model)
		if noError(t, runFor(t, time.Second, top, store)); !maps.Equal(restored, want) || len(want) != 100 {
			t.Errorf("restored %v, want %v", restored, want)
		}
	})
}
