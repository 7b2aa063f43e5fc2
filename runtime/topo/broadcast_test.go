package topo_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/mesh"
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
	"github.com/topoc-dev/topoc/runtime/topotest"
)

// A history is a digest that depends on the order of what went into it. It is behind a
// pointer and changes in place, so that tasks which shared one would spoil it.
type history = topo.Value[*int64]

func historyState(saves *atomic.Int64) []topoimpl.State {
	return []topoimpl.State{topoimpl.ValueState[*int64]{Name: "history", Type: "*int64", Broadcast: true, Codec: topoimpl.Codec[*int64]{
		Append: func(v *int64, b []byte) ([]byte, error) {
			if saves.Add(1); v == nil {
				return append(b, 0), nil
			}
			return longCodec.Append(*v, append(b, 1))
		},
		Decode: func(v **int64, d *topoimpl.Decoder) {
			if d.Bool(d.Uint8()) {
				*v = new(int64(d.Uint64()))
			}
		},
	}}}
}

func historyOf(t *topo.Task) *history { return topoimpl.Value[*int64](t, "history") }

func record(h *history, n int64) {
	if h.Get() == nil {
		h.Set(new(int64))
	}
	*h.Get() = *h.Get()*31 + n
}

// A follower is a bolt "follow" that keeps a history of one input, and now and then fails.
// Its other input turns slow, so that checkpoints and stops have to overtake its tuples.
type follower struct {
	saves, checkpoints, untilFailure atomic.Int64

	mu     sync.Mutex
	finals []int64
}

type followerTask struct{ handle func(n int64) error }

func (f *follower) bolt(input topoimpl.Input[*followerTask]) topoimpl.Bolt[*followerTask] {
	slow := topoimpl.Subscription[*followerTask, item]{Stream: itemStream(), From: []string{"flood"}, By: shuffle, Handler: func(*followerTask) handler {
		return each(func(it item) {
			if it.N >= fastTuples {
				time.Sleep(50 * time.Millisecond)
			}
		})(task{})
	}}
	return topoimpl.Bolt[*followerTask]{
		Name: "follow", States: historyState(&f.saves), Inputs: []topoimpl.Input[*followerTask]{input, slow},
		New: func(t *topo.Task) (*followerTask, error) { return &followerTask{f.start(t)}, nil },
	}
}

const fastTuples, slowTuples = 5000, 1000

func (f *follower) start(t *topo.Task) (handle func(n int64) error) {
	h := historyOf(t)
	t.OnCheckpoint(func(context.Context, uint64) error {
		if t.Index() == 0 {
			f.checkpoints.Add(1)
		}
		return nil
	})
	t.OnDrain(func(context.Context) error {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.finals = append(f.finals, *h.Get())
		return nil
	})
	return func(n int64) error {
		time.Sleep(time.Duration(t.Index()) * time.Millisecond) // so that the tasks are never level
		if record(h, n); f.untilFailure.Add(-1) == 0 {
			return errBoom
		}
		return nil
	}
}

// check runs a topology in pieces, each with other tasks and workers. The input has the tuples 0 to n-1.
func (f *follower) check(t *testing.T, n int64, input topoimpl.Input[*followerTask], senders ...topoimpl.Declaration) {
	captureLog(t)
	top := topology(append(senders, f.bolt(input), resumable("flood", fastTuples+slowTuples, fastTuples+slowTuples, 0))...)
	m, runs, failures, tasks := mesh.WithStore(t, 1), 0, 0, 0
	for ; f.finals == nil; runs++ {
		tasks, m.Workers = []int{3, 5, 1, 4}[runs%4], 1+runs%3
		f.untilFailure.Store(int64(runs%2*tasks) * 150)
		if err := runFor(t, 2500*time.Millisecond, top, topo.Parallelism("follow", tasks), m.Option()); errors.Is(err, errBoom) {
			failures++
		} else {
			noError(t, err)
		}
	}
	var want int64
	for i := range n {
		want = want*31 + i
	}
	if !slices.Equal(f.finals, slices.Repeat([]int64{want}, tasks)) {
		t.Errorf("the %d tasks end with %v, want %d", tasks, f.finals, want)
	}
	if failures < 2 || runs-failures < 3 {
		t.Errorf("only %d runs, of which %d failed", runs, failures)
	}
	if saves, checkpoints := f.saves.Load(), f.checkpoints.Load(); saves > checkpoints {
		t.Errorf("it was stored %d times in %d checkpoints", saves, checkpoints)
	}
}

func TestBroadcastStateFollowsAnyParallelism(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const n = 1200
		new(follower).check(t, n, topoimpl.Subscription[*followerTask, item]{
			Stream: itemStream(), From: []string{"src"}, By: topoimpl.All[item](),
			Handler: func(b *followerTask) handler { return func(_ context.Context, it item) error { return b.handle(it.N) } },
		}, resumable("src", n, n, 10*time.Millisecond))
	})
}

// Three senders go at their own paces, so each checkpoint has tuples that are still held.
func TestBroadcastStateOfAnOrderedInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const n, senders = 1200, 3
		times := topoimpl.Stream[time.Time]{
			Name:   "At",
			Append: func(at time.Time, b []byte) ([]byte, error) { return topoimpl.AppendTime(b, at), nil },
			Decode: func(at *time.Time, d *topoimpl.Decoder) { *at = d.Time() },
			Time:   func(at *time.Time) *time.Time { return at },
		}
		src := topoimpl.Spout{
			Name: "src", Parallelism: senders, Outputs: []topoimpl.Output{times}, States: longState("position"),
			New: func(t *topo.Task) (topo.Spout, error) {
				out, position := topoimpl.Emitter[time.Time](t, "At"), task{Task: t}.position()
				return topo.SpoutFunc(func(context.Context) error {
					if position.Get() == n/senders {
						return topo.ErrDone
					}
					time.Sleep(time.Duration(30-t.Index()) * time.Millisecond)
					out.Emit(time.Unix(position.Get()*senders+int64(t.Index()), 0))
					position.Set(position.Get() + 1)
					return nil
				}), nil
			},
		}
		new(follower).check(t, n, topoimpl.Subscription[*followerTask, time.Time]{
			Stream: times, From: []string{"src"}, By: topoimpl.All[time.Time](),
			Ordered: topoimpl.Order[time.Time]{Name: "At", Compare: func(a, b *time.Time) int { return a.Compare(*b) }},
			Handler: func(b *followerTask) func(context.Context, time.Time) error {
				return func(_ context.Context, at time.Time) error { return b.handle(at.Unix()) }
			},
		}, src, topoimpl.StructType("At", topoimpl.Field{Name: "at", Type: "time"}))
	})
}

// setter is a bolt "b" with a history. It takes "src" by all, and "other" by shuffle.
func setter(build func(task, *history) handler) topoimpl.Bolt[*testBolt] {
	b := bolt("b", "src", topoimpl.All[item](), func(t task) handler { return build(t, historyOf(t.Task)) })
	b.Inputs = append(b.Inputs, bolt("", "other", shuffle, nil).Inputs...)
	b.States = historyState(new(atomic.Int64))
	return b
}

func TestBroadcastStateIsSetOnlyByItsInput(t *testing.T) {
	for place, build := range map[string]func(t task, set func() error) handler{
		"the constructor": func(t task, set func() error) handler { _ = set(); return ignore(t) },
		"another input":   func(_ task, set func() error) handler { return func(context.Context, item) error { return set() } },
		"another input after a panic": func(t task, set func() error) handler {
			return func(context.Context, item) error {
				if t.ComponentOf(t.Source()) == "src" {
					panic("skipped")
				}
				return set()
			}
		},
		"OnCheckpoint": func(t task, set func() error) handler {
			t.OnCheckpoint(func(context.Context, uint64) error { return set() })
			return ignore(t)
		},
		"OnDrain": func(t task, set func() error) handler {
			t.OnDrain(func(context.Context) error { return set() })
			return ignore(t)
		},
		"background work": func(t task, set func() error) handler {
			async := topo.NewAsync[int](t.Task, 1)
			return func(context.Context, item) error {
				if t.ComponentOf(t.Source()) == "src" {
					async.Go(func(context.Context) (int, error) { return 0, set() }, nil)
					time.Sleep(time.Millisecond)
				}
				return nil
			}
		},
		"a continuation": func(t task, set func() error) handler {
			async := topo.NewAsync[int](t.Task, 1)
			return func(context.Context, item) error {
				if t.ComponentOf(t.Source()) == "src" {
					async.Go(func(context.Context) (int, error) { return 0, nil }, func(context.Context, int) error { return set() })
				}
				return nil
			}
		},
	} {
		bubble(t, place, func(t *testing.T) {
			captureLog(t)
			b := setter(func(t task, h *history) handler { return build(t, func() error { h.Set(nil); return nil }) })
			b.Policy = topoimpl.Policy{Retries: 1, Skip: true} // neither hides the mistake
			err := topology(resumable("src", 1, 1, 0), resumable("other", 1, 1, time.Second), b).Run(t.Context(), everySecond(t))
			errorSays(t, err, "bolt b", "setting state history", "only in the handler of an input grouped by all")
		})
	}
}

func TestBroadcastStateInAHarness(t *testing.T) {
	var h *history
	tries := 0
	b := setter(func(_ task, own *history) handler {
		h = own
		return func(_ context.Context, it item) error {
			if tries++; tries == 1 {
				return errBoom
			}
			record(h, it.N)
			return nil
		}
	})
	b.Policy.Retries, b.Every = 1, time.Hour
	b.Tick = func(*testBolt, context.Context, time.Time) error { h.Set(nil); return nil }
	captureLog(t)
	harness := topotest.Start(t, topology(numbers(0, nil), resumable("other", 0, 1, 0), b), "b")
	noError(t, topotest.SendFrom(harness, "src", item{N: 7}))
	errorSays(t, harness.Tick(time.Now()), "setting state history")
	if h.Get() == nil || *h.Get() != 7 {
		t.Errorf("the state is %v, want what the second try set", h.Get())
	}
}

func TestBroadcastStateNeedsOneSendingTask(t *testing.T) {
	b := bolt("b", "fused", topoimpl.All[item](), ignore)
	b.States = historyState(new(atomic.Int64))
	err := topology(numbers(0, nil), bolt("fused", "src", fused, forward), b).Run(t.Context(), topo.Parallelism("src", 2))
	errorSays(t, err, "parallelism of src: it must be 1", "bolt b has broadcast state", "ordered")
}
