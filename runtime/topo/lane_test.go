package topo_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

// These tests are of tuples that need no copy and have one subscriber, which take Emit's lanes.

func TestLanesPickAsRoutesDo(t *testing.T) {
	keys := sequence(20_000) // enough to recycle batches
	modes := map[string][]topo.Option{"plain": nil, "serialized": {topo.SerializeAll()}, "on workers": {topo.SimulateWorkers(2)}}
	kinds := everyRoute()
	kinds["global"] = routeKind{by: topoimpl.Global[item]()}
	for _, name := range []string{"shuffle", "fields", "measured", "global"} {
		kind := kinds[name]
		for mode, opts := range modes {
			for _, n := range []int{1, 3} {
				t.Run(fmt.Sprint(name, " ", mode, " to ", n), func(t *testing.T) {
					picks := routeTo(t, kind.plain(bolt("b", "src", kind.by, nil)), n, keys, opts...)
					if name == "shuffle" {
						checkBalanced(t, picks, firstIDs(n))
						return
					}
					// Batches of another length move the tuples that a lane leaves to the route.
					again := routeTo(t, kind.plain(bolt("b", "src", kind.by, nil)), n, keys[1:])
					if !slices.EqualFunc(picks[1:], again, slices.Equal) {
						t.Error("a key went to two tasks")
					}
				})
			}
		}
	}
}

func TestAFusedBoltsFailureStaysOutOfTheLane(t *testing.T) {
	for kind, fault := range map[string]func() error{"error": func() error { return errBoom }, "panic": func() error { panic(errBoom) }} {
		bubble(t, kind, func(t *testing.T) {
			failing := routeKind{}.plain(bolt("f", "src", fused, func(task) handler {
				return func(context.Context, item) error { return fault() }
			}))
			returned := false
			src := spout("src", func(t task) topo.SpoutFunc {
				return func(context.Context) error {
					t.out.Emit(item{})
					returned = true
					return nil
				}
			})
			src.Outputs = failing.Outputs
			err := topology(src, failing).Run(t.Context())
			if errorSays(t, err, "bolt f (task 1) handling Item"); !errors.Is(err, errBoom) || !returned {
				t.Errorf("error %v, Emit returned: %v", err, returned)
			}
		})
	}
}
