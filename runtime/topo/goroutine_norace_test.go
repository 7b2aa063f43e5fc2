//go:build !race

package topo_test

import (
	"context"
	"sync"
	"testing"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// This is a true data race, which the detector would report first.
func TestGoroutinesThatEmitAtOnceGetAMessage(t *testing.T) {
	for name, r := range everyRoute() {
		t.Run(name, func(t *testing.T) {
			for range 10 {
				b := r.plain(bolt("b", "src", shuffle, func(t task) handler {
					return func(ctx context.Context, _ item) error {
						var running sync.WaitGroup
						for range 4 {
							running.Go(func() {
								for ctx.Err() == nil {
									for n := range int64(1000) {
										t.out.Emit(item{N: n})
									}
								}
							})
						}
						running.Wait()
						return nil
					}
				}))
				err := topology(numbers(1, nil), b, r.plain(bolt("c", "b", r.by, ignore))).Run(t.Context(), topo.Parallelism("b", 2))
				errorSays(t, err, "bolt b", "concurrent Emit")
			}
		})
	}
}
