package topo_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/mesh"
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

// newLog returns an option, and what a run with it has logged.
func newLog() (*strings.Builder, topo.Option) {
	logged := new(strings.Builder)
	return logged, topo.Logger(slog.New(slog.NewTextHandler(logged, nil)))
}

func TestLoggerGetsEveryLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		byDefault := captureLog(t)
		top := topology(numbers(1, nil), bolt("b", "src", shuffle, func(t task) handler {
			t.Logger().Info("mine")
			return ignore(t)
		}))
		logged, logger := newLog()
		noError(t, top.Run(t.Context(), everySecond(t), logger))
		if got := logged.String(); !strings.Contains(got, "msg=mine component=b task=1") || !strings.Contains(got, "spout has no state") || byDefault.Len() > 0 {
			t.Errorf("logged: %s\nand by default: %s", got, byDefault)
		}
		if noError(t, top.Run(t.Context(), logger, topo.Logger(nil))); !strings.Contains(byDefault.String(), "mine") {
			t.Errorf("with a nil logger, logged by default: %s", byDefault)
		}
	})
}

// retrying returns bolts "stuck" that fail for ever, each in a way of its own.
func retrying() map[string]topoimpl.Declaration {
	failing := func(task) handler { return func(context.Context, item) error { return errBoom } }
	bolts := map[string]topoimpl.Declaration{}
	for name, b := range map[string]topoimpl.Bolt[*testBolt]{
		"queued": bolt("stuck", "relay", shuffle, failing),
		"fused":  bolt("stuck", "relay", fused, failing),
		"async": bolt("stuck", "relay", shuffle, func(t task) handler {
			async := topo.NewAsync[int](t.Task, 1)
			return each(func(item) { async.Go(func(context.Context) (int, error) { return 0, errBoom }, nil) })(t)
		}),
	} {
		b.Policy = topoimpl.Policy{Retries: 1000, Backoff: time.Millisecond}
		bolts[name] = b
	}
	return bolts
}

func TestARetriedErrorIsLoggedAndExplainsTimeouts(t *testing.T) {
	for name, stuck := range retrying() {
		bubble(t, name, func(t *testing.T) {
			logged, logger := newLog()
			top := topology(resumable("src", 100, 1, 0), bolt("relay", "src", shuffle, forward), stuck)
			err := runFor(t, 15*time.Second, top, everySecond(t), logger)
			errorSays(t, err, "drain timeout", "not finished: bolt stuck (task 3)", `retrying after the error "boom"`)

			got := logged.String()
			if n := strings.Count(got, `msg="retrying a tuple" component=stuck task=3 stream=Item error=boom`); n < 3 || n > 9 {
				t.Errorf("%d lines for 45 seconds of retries: %s", n, got)
			}
			if !strings.Contains(got, `held_up_by="bolt stuck (task 3)`) || !strings.Contains(got, `retrying after the error \"boom\""`) {
				t.Errorf("logged: %s", got)
			}
		})
	}
}

func TestARetryThatHasEndedExplainsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries := 0
		b := bolt("b", "src", shuffle, func(task) handler {
			return func(ctx context.Context, it item) error {
				if tries++; tries == 1 {
					return errBoom
				} else if it.N == 1 {
					return blocked(ctx)
				}
				return nil
			}
		})
		b.Policy.Retries = 1
		_, logger := newLog()
		if err := runFor(t, time.Second, topology(numbers(2, nil), b), logger); !strings.HasSuffix(fmt.Sprint(err), "not finished: bolt b (task 1)") {
			t.Errorf("error %v", err)
		}
	})
}

func TestAnAbandonedCheckpointNamesOnlyTheTaskThatHeldItUp(t *testing.T) {
	second := func(t task) handler {
		return each(func(it item) {
			if t.Index() == 1 && it.N < 2 {
				time.Sleep(15 * time.Second)
			}
			t.out.Emit(it)
		})(t)
	}
	for name, by := range map[string]topoimpl.Grouping[item]{"queued": topoimpl.All[item](), "fused": fused} {
		for _, workers := range []int{1, 3} {
			bubble(t, fmt.Sprintf("%s, %d workers", name, workers), func(t *testing.T) {
				relay, slow := bolt("relay", "src", shuffle, forward), bolt("slow", "relay", by, second)
				relay.Parallelism, slow.Parallelism = 2, 2
				logged, logger := newLog()
				top := topology(resumable("src", 50, 50, 0), relay, slow, bolt("tail", "slow", shuffle, ignore))
				noError(t, top.Run(t.Context(), mesh.WithStore(t, workers).Option(), logger))
				if !strings.Contains(logged.String(), `checkpoint=1 timeout=10s held_up_by="bolt slow (task 4)"`) {
					t.Errorf("logged: %s", logged)
				}
			})
		}
	}
}

func TestResultsOfNextAreExplainedElsewhere(t *testing.T) {
	for name, result := range map[string]error{"topo.ErrDone": topo.ErrDone, "topo.ErrIdle": topo.ErrIdle} {
		bubble(t, name, func(t *testing.T) {
			advice := "enough: it returned " + name + ", which only Next may return"
			wrapped := fmt.Errorf("enough: %w", result)
			handles := bolt("b", "src", shuffle, func(task) handler { return func(context.Context, item) error { return wrapped } })
			drains := bolt("b", "src", shuffle, func(t task) handler {
				t.OnDrain(func(context.Context) error { return wrapped })
				return ignore(t)
			})
			for _, b := range []topoimpl.Declaration{handles, drains} {
				err := topology(numbers(1, nil), b).Run(t.Context())
				if errorSays(t, err, "bolt b", advice); !errors.Is(err, result) || strings.Contains(err.Error(), result.Error()) {
					t.Errorf("error %v", err)
				}
			}
			handles.Policy.Skip = true
			logged, logger := newLog()
			if noError(t, topology(numbers(1, nil), handles).Run(t.Context(), logger)); !strings.Contains(logged.String(), advice) {
				t.Errorf("logged: %s", logged)
			}
		})
	}
}
