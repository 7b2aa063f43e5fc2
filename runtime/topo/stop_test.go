package topo_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/mesh"
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

// errClientCancelled is how a client that does not wrap ctx.Err() says it.
var errClientCancelled = errors.New("the call was cancelled")

func TestAStopKeepsAHalfDoneStepOutOfTheCheckpoint(t *testing.T) {
	const total, interrupted, lastPeriodic = 40, 25, 20
	for _, test := range []struct {
		does    string // before the stop interrupts it
		returns error
		resumes int64
		warning string
	}{
		{"emit", errClientCancelled, lastPeriodic, "no last checkpoint"},
		{"emit", context.Canceled, lastPeriodic, "no last checkpoint"},
		{"emit", topo.ErrDone, lastPeriodic, "no last checkpoint"},
		{"set", errClientCancelled, lastPeriodic, "no last checkpoint"},
		{"set", context.Canceled, lastPeriodic, "no last checkpoint"},
		{"emit set emit", errClientCancelled, lastPeriodic, "no last checkpoint"},
		{"emit set", context.Canceled, interrupted + 1, "if the two do not match"},
		{"emit set", topo.ErrDone, interrupted + 1, ""},
		{"emit set", topo.ErrIdle, interrupted + 1, ""},
		{"", errClientCancelled, interrupted, errClientCancelled.Error()},
		{"", context.Canceled, interrupted, ""},
	} {
		for _, workers := range []int{1, 2} {
			bubble(t, fmt.Sprintf("%s, %v, %d workers", test.does, test.returns, workers), func(t *testing.T) {
				var result tally
				var startedAt []int64
				src := statefulSpout("src", func(t task) topo.SpoutFunc {
					position := t.position()
					if t.Worker() == workers-1 {
						startedAt = append(startedAt, position.Get())
					}
					do := func(effects string) {
						for effect := range strings.FieldsSeq(effects) {
							if effect == "emit" {
								t.out.Emit(item{})
							} else {
								position.Set(position.Get() + 1)
							}
						}
					}
					return func(ctx context.Context) error {
						switch time.Sleep(99 * time.Millisecond); {
						case position.Get() == total:
							return topo.ErrDone
						case position.Get() == interrupted && len(startedAt) == 1:
							do(test.does)
							<-ctx.Done()
							return test.returns
						}
						do("emit set")
						return nil
					}
				})
				top, m := topology(src, result.bolt("src", nothing)), mesh.WithStore(t, workers)
				logged, logger := newLog()
				noError(t, runFor(t, 2900*time.Millisecond, top, m.Option(), logger))
				if got := logged.String(); !strings.Contains(got, test.warning) || (test.warning != "") != strings.Contains(got, "component=src") {
					t.Errorf("logged: %s", got)
				}
				noError(t, top.Run(t.Context(), m.Option()))
				if result.check(t, 1, total); startedAt[1] != test.resumes {
					t.Errorf("resumed at %d, want %d", startedAt[1], test.resumes)
				}
			})
		}
	}
}

func TestASpoutThatCannotResumeGetsItsLastCheckpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ids []uint64
		src := spout("src", func(t task) topo.SpoutFunc {
			return func(ctx context.Context) error { t.out.Emit(item{}); <-ctx.Done(); return errClientCancelled }
		})
		logged, logger := newLog()
		noError(t, runFor(t, time.Millisecond, topology(src, commits("src", &ids)), everySecond(t), logger))
		if len(ids) != 1 || !strings.Contains(logged.String(), errClientCancelled.Error()) {
			t.Errorf("commits %v; logged: %s", ids, logged)
		}
	})
}

func TestAnErrorDuringAStopIsLoggedWithoutCheckpointsToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		src := spout("src", func(task) topo.SpoutFunc {
			return func(ctx context.Context) error { <-ctx.Done(); return errBoom }
		})
		logged, logger := newLog()
		if noError(t, runFor(t, time.Second, topology(src), logger)); !strings.Contains(logged.String(), "component=src task=1 error=boom") {
			t.Errorf("logged: %s", logged)
		}
	})
}

func fanOut(name, from string, by topoimpl.Grouping[item], parts int) topoimpl.Bolt[*testBolt] {
	return bolt(name, from, by, func(t task) handler {
		return each(func(it item) {
			for range parts {
				t.out.Emit(it)
			}
		})(t)
	})
}

// Each of the spout's tuples comes to five seconds of work.
func TestAStopSoonAfterTheStartGetsThroughAFanOut(t *testing.T) {
	slow := func(cost time.Duration, tasks int) topoimpl.Declaration {
		b := bolt("slow", "split", shuffle, each(func(item) { time.Sleep(cost) }))
		b.Parallelism = tasks
		return b
	}
	for name, bolts := range map[string][]topoimpl.Declaration{
		"one split":     {fanOut("split", "src", shuffle, 100), slow(50*time.Millisecond, 1)},
		"two splits":    {fanOut("first", "src", shuffle, 10), fanOut("split", "first", shuffle, 10), slow(50*time.Millisecond, 1)},
		"a fused split": {bolt("first", "src", shuffle, forward), fanOut("split", "first", fused, 100), slow(50*time.Millisecond, 1)},
		"many tasks":    {fanOut("split", "src", shuffle, 20), slow(5*time.Second, 20)},
	} {
		for _, workers := range []int{1, 2} {
			bubble(t, fmt.Sprintf("%s, %d workers", name, workers), func(t *testing.T) {
				start := time.Now()
				_, logger := newLog()
				top := topology(append([]topoimpl.Declaration{resumable("src", 1000, 1, 0)}, bolts...)...)
				noError(t, runFor(t, 1100*time.Millisecond, top, mesh.WithStore(t, workers).Option(), logger))
				if took := time.Since(start); took > 26*time.Second {
					t.Errorf("took %v", took)
				}
			})
		}
	}
}
