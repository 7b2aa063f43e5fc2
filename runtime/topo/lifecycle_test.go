package topo_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/mesh"
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

var errBoom = errors.New("boom")

// A journal records what tasks do, in order.
type journal struct {
	mu      sync.Mutex
	entries []string
}

func (j *journal) add(format string, t task) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = append(j.entries, fmt.Sprintf(format, t.Component()))
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.Join(j.entries, " ")
}

func (j *journal) watch(t task) {
	j.add("new:%s", t)
	t.OnDrain(func(context.Context) error { j.add("drain:%s", t); return nil })
	t.OnClose(func() error { j.add("close:%s", t); return nil })
}

func (j *journal) watched(build func(task) handler) func(task) handler {
	return func(t task) handler {
		j.watch(t)
		return build(t)
	}
}

func TestEndIsOrderly(t *testing.T) {
	for name, end := range map[string]func(context.Context) error{
		"done":               func(context.Context) error { return topo.ErrDone },
		"stopped":            blocked,
		"error after a stop": func(ctx context.Context) error { <-ctx.Done(); return errBoom },
		"nil after a stop":   func(ctx context.Context) error { <-ctx.Done(); return nil },
	} {
		bubble(t, name, func(t *testing.T) {
			captureLog(t)
			var j journal
			var got []int64
			src := spout("src", func(t task) topo.SpoutFunc {
				j.watch(t)
				t.OnDrain(func(context.Context) error { t.out.Emit(item{N: 2}); return nil })
				return func(ctx context.Context) error {
					t.out.Emit(item{N: 1})
					return end(ctx)
				}
			})
			last := func(task) handler {
				return func(ctx context.Context, it item) error {
					time.Sleep(2 * time.Second)
					got = append(got, it.N)
					return ctx.Err()
				}
			}
			noError(t, runFor(t, time.Second, topology(src,
				bolt("c", "src", shuffle, j.watched(forward)),
				bolt("b", "c", fused, j.watched(forward)),
				bolt("a", "b", shuffle, j.watched(last)))))
			want := "new:a new:b new:c new:src drain:src close:src drain:c close:c drain:b close:b drain:a close:a"
			if j.String() != want || fmt.Sprint(got) != "[1 2]" {
				t.Errorf("got %v and %s\nwant [1 2] and %s", got, &j, want)
			}
		})
	}
}

func TestDrainWaitsForEverySpout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, drained := time.Now(), time.Duration(0)
		late := spout("late", func(task) topo.SpoutFunc {
			return func(context.Context) error { time.Sleep(time.Hour); return topo.ErrDone }
		})
		noError(t, topology(numbers(1, nil), late, bolt("b", "src", shuffle, func(t task) handler {
			t.OnDrain(func(context.Context) error { drained = time.Since(start); return nil })
			return ignore(t)
		})).Run(t.Context()))
		if drained != time.Hour {
			t.Errorf("drained after %v", drained)
		}
	})
}

func TestCloseHooksRunLastFirstAndAllReport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order []int
		err := topology(numbers(0, nil), bolt("b", "src", shuffle, func(t task) handler {
			t.OnClose(func() error { order = append(order, 1); return errBoom })
			t.OnClose(func() error { order = append(order, 2); panic("bang") })
			t.OnClose(func() error { <-t.Context().Done(); order = append(order, 3); return nil })
			return ignore(t)
		})).Run(t.Context())
		errorSays(t, err, "bolt b (task 1) in OnClose", "bang")
		if !errors.Is(err, errBoom) || fmt.Sprint(order) != "[3 2 1]" {
			t.Errorf("order %v, error %v", order, err)
		}
	})
}

func TestFailureIsLoud(t *testing.T) {
	faults := map[string]func() error{
		"error": func() error { return errBoom },
		"panic": func() error { panic(errBoom) },
	}
	for kind, fault := range faults {
		failing := func(task) handler { return func(context.Context, item) error { return fault() } }
		ticking := bolt("b", "src", shuffle, each(func(item) { time.Sleep(time.Second) }))
		ticking.Every, ticking.Tick = time.Second, func(*testBolt, context.Context, time.Time) error { return fault() }
		unbuilt := bolt("b", "src", shuffle, nil)
		unbuilt.New = func(*topo.Task) (*testBolt, error) { return nil, fault() }
		badKey := keyN()
		badKey.Append = func([]byte, item) ([]byte, error) { return nil, fault() }

		for where, culprit := range map[string]topoimpl.Declaration{
			"bolt b (task 2) handling Item":      bolt("b", "src", shuffle, failing),
			"bolt f (task 2) handling Item":      bolt("f", "src", fused, failing),
			"bolt b (task 2) in Tick":            ticking,
			"bolt b (task 2) in its constructor": unbuilt,
			"spout src (task 3) emitting Item":   bolt("b", "src", topoimpl.Fields(badKey), ignore),
			"spout s (task 2) in Next": spout("s", func(task) topo.SpoutFunc {
				return func(context.Context) error { return fault() }
			}),
		} {
			bubble(t, kind+" of "+where, func(t *testing.T) {
				var j journal
				unwound := false
				src := spout("src", func(t task) topo.SpoutFunc {
					return func(context.Context) error {
						unwound = true
						t.out.Emit(item{})
						unwound = false
						return nil
					}
				})
				err := topology(src, culprit, bolt("a", "src", shuffle, j.watched(ignore))).Run(t.Context())
				errorSays(t, err, where)
				if kind == "panic" {
					errorSays(t, err, "lifecycle_test.go")
				}
				if !errors.Is(err, errBoom) || unwound || j.String() != "new:a close:a" {
					t.Errorf("error %v, unwound into the sender: %v, bystander: %s", err, unwound, &j)
				}
			})
		}
	}
}

func TestSerializerFailureEndsTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken := itemStream()
		broken.Append = func(item, []byte) ([]byte, error) { return nil, errBoom }
		src := numbers(1, nil)
		src.Outputs = []topoimpl.Output{broken}
		noError(t, topology(src, bolt("b", "src", fused, ignore)).Run(t.Context(), topo.SerializeAll()))
		top := topology(src, bolt("b", "src", shuffle, ignore))
		noError(t, top.Run(t.Context()))
		errorSays(t, top.Run(t.Context(), topo.SerializeAll()), "spout src", "Item", "boom")
		errorSays(t, top.Run(t.Context(), topo.SimulateWorkers(2)), "spout src", "Item", "boom")
		errorSays(t, top.Run(t.Context(), (&mesh.Mesh{Workers: 2}).Option()), "spout src", "Item", "boom")
		broken.Copy = nil // so that it is not encoded until after Emit
		src.Outputs = []topoimpl.Output{broken}
		top = topology(src, bolt("b", "src", shuffle, ignore))
		for _, mode := range []topo.Option{topo.SerializeAll(), topo.SimulateWorkers(2), (&mesh.Mesh{Workers: 2}).Option()} {
			errorSays(t, top.Run(t.Context(), mode), "spout src", "Item", "boom")
		}
		broken.Append = func(item, []byte) ([]byte, error) { panic("boom") }
		src.Outputs = []topoimpl.Output{broken}
		errorSays(t, topology(src, bolt("b", "src", shuffle, ignore)).Run(t.Context(), topo.SerializeAll()), "spout src", "Item", "boom")
	})
}

func TestMisuseIsAnError(t *testing.T) {
	empty := bolt("b", "src", shuffle, nil)
	empty.New = func(*topo.Task) (*testBolt, error) { return nil, nil }
	for want, culprit := range map[string]topoimpl.Declaration{
		"returned nil": empty,
		"a constructor cannot emit": bolt("b", "src", shuffle, func(t task) handler {
			t.out.Emit(item{})
			return ignore(t)
		}),
		"emit from OnDrain instead": bolt("b", "src", shuffle, func(t task) handler {
			t.OnClose(func() error { t.out.Emit(item{}); return nil })
			return ignore(t)
		}),
		"runtime.Goexit":             bolt("b", "src", fused, each(func(item) { runtime.Goexit() })),
		"its constructor: user code": bolt("b", "src", shuffle, func(task) handler { runtime.Goexit(); return nil }),
	} {
		bubble(t, want, func(t *testing.T) { errorSays(t, topology(numbers(1, nil), culprit).Run(t.Context()), want) })
	}
}

func TestAbortIsPrompt(t *testing.T) {
	bubble(t, "contexts end and Emit drops", func(t *testing.T) {
		start := time.Now()
		src := spout("src", func(t task) topo.SpoutFunc {
			return func(context.Context) error {
				for range 100000 {
					t.out.Emit(item{})
				}
				return nil
			}
		})
		waiting := func(task) handler { return func(ctx context.Context, _ item) error { return blocked(ctx) } }
		err := runFor(t, time.Second, topology(src, bolt("b", "src", shuffle, waiting)), topo.DrainTimeout(2*time.Second))
		errorSays(t, err, "drain timeout of 2s", "bolt b")
		if took := time.Since(start); took != 3*time.Second {
			t.Errorf("took %v", took)
		}
	})
	for name, stuck := range map[string]func(task) handler{
		"a stuck handler":     each(func(item) { time.Sleep(time.Hour) }),
		"a stuck constructor": func(t task) handler { time.Sleep(time.Hour); return ignore(t) },
	} {
		bubble(t, name, func(t *testing.T) {
			var j, bystander journal
			start := time.Now()
			err := runFor(t, time.Second, topology(numbers(1, nil),
				bolt("a", "src", shuffle, bystander.watched(ignore)), bolt("b", "src", shuffle, j.watched(stuck))))
			if took := time.Since(start); took != 32*time.Second || !strings.HasSuffix(err.Error(), "after the abort: bolt b (task 2)") {
				t.Errorf("after %v: %v", took, err)
			}
			before := j.String()
			time.Sleep(time.Hour)
			if before != "new:b" || j.String() != "new:b close:b" || !strings.HasSuffix(bystander.String(), "close:a") {
				t.Errorf("at first %s, then %s; bystander: %s", before, &j, &bystander)
			}
		})
	}
}

func TestOptionsAreChecked(t *testing.T) {
	top := topology(numbers(1, nil), bolt("f", "src", fused, ignore), bolt("g", "f", fused, ignore))
	for want, option := range map[string]topo.Option{
		`"scr": no such component; there are f, g, src`:     topo.Parallelism("scr", 2),
		"0 is not between 1 and 4096":                       topo.Parallelism("src", 0),
		"4097 is not between":                               topo.Parallelism("src", 4097),
		"fused to f and has as many tasks; set that of src": topo.Parallelism("g", 2),
		"drain timeout is 0s":                               topo.DrainTimeout(0),
		"workers is 0":                                      topo.SimulateWorkers(0),
	} {
		errorSays(t, top.Run(t.Context(), option), want)
	}
}

func TestTaskKnowsItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var places []string
		note := func(t task) handler {
			places = append(places, fmt.Sprintf("%s/%d=%d@%d", t.Component(), t.Index(), t.ID(), t.Worker()))
			if t.ID() == 1 {
				places = append(places, fmt.Sprintf("%v %v %q %q %q", t.Tasks("src"), t.Tasks("x"), t.ComponentOf(3), t.ComponentOf(0), t.ComponentOf(7)))
			}
			return ignore(t)
		}
		top := topology(numbers(0, nil), bolt("f", "src", fused, note), bolt("b", "src", shuffle, note))
		noError(t, top.Run(t.Context(), topo.Parallelism("src", 2), topo.Parallelism("b", 2), topo.SimulateWorkers(3)))
		if got, want := strings.Join(places, " "), `b/0=1@0 [5 6] [] "f" "" "" b/1=2@1 f/0=3@1 f/1=4@2`; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	})
}
