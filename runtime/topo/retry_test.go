package topo_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

// withDeadLetters returns b, and a bolt that gives its failed tuples to f.
func withDeadLetters(b topoimpl.Bolt[*testBolt], f func(topo.Failed[item])) []topoimpl.Declaration {
	input := b.Inputs[0].(topoimpl.Subscription[*testBolt, item])
	input.Failed = topoimpl.DeadLetters[item]
	b.Inputs[0], b.Outputs = input, append(b.Outputs, topoimpl.Failed(itemStream()))
	rejects := bolt("rejects", "", shuffle, ignore)
	rejects.Inputs[0] = topoimpl.Subscription[*testBolt, topo.Failed[item]]{
		Stream: topoimpl.Failed(itemStream()), From: []string{b.Name}, By: topoimpl.Global[topo.Failed[item]](),
		Handler: func(*testBolt) func(context.Context, topo.Failed[item]) error {
			return func(_ context.Context, failed topo.Failed[item]) error { f(failed); return nil }
		},
	}
	return []topoimpl.Declaration{b, rejects}
}

func TestEachTryAndTheDeadLetterGetTheTupleAsItArrived(t *testing.T) {
	for name, by := range map[string]topoimpl.Grouping[item]{"queued": shuffle, "fused": fused} {
		bubble(t, name, func(t *testing.T) {
			captureLog(t)
			var seen []string
			src := spout("src", func(t task) topo.SpoutFunc {
				return func(context.Context) error { t.out.Emit(item{Body: []byte("a")}); return topo.ErrDone }
			})
			b := bolt("b", "src", by, func(task) handler {
				return func(_ context.Context, it item) error {
					seen, it.Body[0] = append(seen, string(it.Body)), 'z'
					if len(seen) == 3 {
						panic("bang")
					}
					return errBoom
				}
			})
			b.Policy.Retries = 2
			noError(t, topology(append(withDeadLetters(b, func(f topo.Failed[item]) {
				seen = append(seen, fmt.Sprintf("%s %s %d", f.Tuple.Body, f.Err, f.Attempts))
			}), src)...).Run(t.Context(), topo.SerializeAll()))
			if got := strings.Join(seen, ", "); got != "a, a, a, a bang 3" {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestBackoffDoublesUpToItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		captureLog(t)
		var tries []time.Time
		b := bolt("b", "src", shuffle, func(task) handler {
			return func(context.Context, item) error { tries = append(tries, time.Now()); return errBoom }
		})
		b.Policy = topoimpl.Policy{Retries: 70, Backoff: time.Second}
		errorSays(t, topology(numbers(1, nil), b).Run(t.Context()), "bolt b", "boom")
		if len(tries) != 71 {
			t.Fatalf("%d tries", len(tries))
		}
		for i := range 70 {
			want := min(time.Second<<min(i, 5), 30*time.Second)
			if wait := tries[i+1].Sub(tries[i]); wait < want*8/10 || wait > min(want*12/10, 30*time.Second) {
				t.Errorf("wait %d was %v, want about %v", i, wait, want)
			}
		}
		errorSays(t, runFor(t, time.Second, topology(numbers(1, nil), b), topo.DrainTimeout(time.Second)), "drain timeout")
	})
}

func TestSkipIsLoggedAndIsTheBoltsOwnPolicy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logged := captureLog(t)
		odd := func(t task) handler {
			return func(_ context.Context, it item) error {
				if t.out.Emit(it); it.N%2 == 1 {
					return errBoom
				}
				return nil
			}
		}
		skipping := bolt("b", "src", shuffle, odd)
		skipping.Policy.Skip = true
		noError(t, topology(numbers(64, nil), skipping).Run(t.Context()))
		if got := logged.String(); strings.Count(got, "\n") != 12 || !strings.Contains(got, "stream=Item error=boom attempts=1 skipped=32") {
			t.Errorf("logged: %s", got)
		}
		errorSays(t, topology(numbers(64, nil), skipping, bolt("f", "b", fused, odd)).Run(t.Context()), "bolt f", "boom")
	})
}

func TestPermanentErrorIsNotRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dead []string
		fault := fmt.Errorf("no use: %w", topo.Permanent(errBoom))
		b := bolt("b", "src", shuffle, func(t task) handler {
			async := topo.NewAsync[int](t.Task, 1)
			return func(_ context.Context, it item) error {
				if it.N == 0 {
					return fault
				}
				async.Go(func(context.Context) (int, error) { return 0, fault }, nil)
				return topo.Permanent(nil)
			}
		})
		b.Policy.Retries = 5
		noError(t, topology(append(withDeadLetters(b, func(f topo.Failed[item]) {
			dead = append(dead, fmt.Sprint(f.Err, " ", f.Attempts))
		}), numbers(2, nil))...).Run(t.Context()))
		if got := strings.Join(dead, ", "); got != "no use: boom 1, no use: boom 1" || !errors.Is(fault, errBoom) {
			t.Errorf("got %s", got)
		}
	})
}

// An abort reaches the tasks one after another. The last gives up its retries before it is reached.
func TestNoTupleFollowsAFailureDuringAnAbort(t *testing.T) {
	const bystanders, runs = 1000, 10
	captureLog(t)
	for range runs {
		retrying := make(chan struct{})
		doomed := spout("doomed", func(task) topo.SpoutFunc {
			return func(context.Context) error { <-retrying; return errBoom }
		})
		idle := bolt("idle", "doomed", shuffle, ignore)
		idle.Parallelism = bystanders
		tries := map[int64]int{}
		last := bolt("last", "src", shuffle, func(task) handler {
			return func(_ context.Context, it item) error {
				if tries[it.N]++; it.N == 0 && tries[0] == 1000 {
					close(retrying)
				}
				return errBoom
			}
		})
		last.Policy.Retries = math.MaxInt32
		errorSays(t, topology(doomed, idle, numbers(-1, nil), last).Run(t.Context()), "spout doomed", "boom")
		if len(tries) != 1 {
			t.Fatalf("the bolt gave up a tuple, and went on to %d more", len(tries)-1)
		}
	}
}
