// Package timedlines runs a connector's spout as a source of a timed stream, and says
// what must come of it. A tuple is a line that starts with its time in seconds.
package timedlines

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

// Line returns a tuple.
func Line(second int, text string) string { return fmt.Sprint(second, " ", text) }

// Lines returns n tuples, from a second on and so many apart.
func Lines(first, step, n int, text string) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = Line(first+i*step, text)
	}
	return lines
}

func timeOf(line string) time.Time {
	number, _, _ := strings.Cut(line, " ")
	second, err := strconv.Atoi(number)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(int64(second), 0)
}

// A Result has the tuples that were on time, in order, and the late ones, sorted.
type Result struct{ Ordered, Late []string }

// Expect gives the result for whole splits, in the order of their ids.
func Expect(lag time.Duration, splits ...[]string) (r Result) {
	for _, lines := range splits {
		var newest time.Time
		for _, line := range lines {
			at := timeOf(line)
			if at.Before(newest.Add(-lag)) {
				r.Late = append(r.Late, line)
			} else if r.Ordered = append(r.Ordered, line); at.After(newest) {
				newest = at
			}
		}
	}
	slices.SortStableFunc(r.Ordered, func(a, b string) int { return timeOf(a).Compare(timeOf(b)) })
	slices.Sort(r.Late)
	return r
}

// A Job has a spout "read", a bolt with an ordered input, and one for the late tuples.
// It keeps what they get over all its runs.
type Job struct {
	Spout     func(t *topo.Task, emit func(line string)) (topo.Spout, error)
	Tasks     int // of the spout
	Lag, Idle time.Duration
	// Fused fuses the ordered bolt, so that no queue adds to MostHeld. It is for one task.
	Fused bool
	// Untimed leaves out the watermarks, as an earlier version of the job would.
	Untimed bool
	// StopAfter stops each run once it has emitted so many tuples, if it is positive.
	StopAfter int

	mu             sync.Mutex
	got            Result
	held, mostHeld int
}

type event struct {
	line string
	at   time.Time
}

type handler[T any] struct {
	handle func(context.Context, T) error
}

func (j *Job) locked(f func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	f()
}

func bolt[T any](name string, input topoimpl.Subscription[*handler[T], T], handle func(T)) topoimpl.Declaration {
	input.From, input.Handler = []string{"read"}, func(h *handler[T]) func(context.Context, T) error { return h.handle }
	return topoimpl.Bolt[*handler[T]]{
		Name: name, Parallelism: 1, Inputs: []topoimpl.Input[*handler[T]]{input},
		New: func(*topo.Task) (*handler[T], error) {
			return &handler[T]{func(_ context.Context, tuple T) error {
				handle(tuple)
				return nil
			}}, nil
		},
	}
}

func (j *Job) topology(stop func()) *topo.Topology {
	stream := topoimpl.Stream[event]{
		Name:   "Line",
		Append: func(e event, b []byte) ([]byte, error) { return topoimpl.AppendString(b, e.line), nil },
		Decode: func(e *event, d *topoimpl.Decoder) {
			e.line = d.Text()
			e.at = timeOf(e.line)
		},
		Size: func(e event) int { return len(e.line) },
	}
	left := j.StopAfter
	spout := topoimpl.Spout{Name: "read", Parallelism: cmp.Or(j.Tasks, 1), New: func(t *topo.Task) (topo.Spout, error) {
		out := topoimpl.Emitter[event](t, "Line")
		return j.Spout(t, func(line string) {
			j.locked(func() {
				j.mostHeld = max(j.mostHeld, j.held)
				if j.held, left = j.held+1, left-1; left == 0 {
					stop()
				}
			})
			out.Emit(event{line, timeOf(line)})
		})
	}}
	input := topoimpl.Subscription[*handler[event], event]{Stream: stream, By: topoimpl.Global[event]()}
	if j.Fused {
		input.By = topoimpl.Fused[event]()
	}
	onTime := func(e event) { j.locked(func() { j.got.Ordered, j.held = append(j.got.Ordered, e.line), j.held-1 }) }
	if j.Untimed {
		spout.Outputs = []topoimpl.Output{stream}
		return topoimpl.NewTopology("lines", spout, bolt("order", input, onTime))
	}
	stream.Time = func(e *event) *time.Time { return &e.at }
	spout.Outputs, spout.Watermark = []topoimpl.Output{stream, topoimpl.LateOutput(stream)}, topoimpl.Watermark{Lag: j.Lag, Idle: j.Idle}
	input.Stream, input.Ordered = stream, topoimpl.Order[event]{Name: "Line", Compare: func(a, b *event) int { return cmp.Compare(a.line, b.line) }}
	type late = topo.Late[event]
	return topoimpl.NewTopology("lines", spout, bolt("order", input, onTime),
		topoimpl.StructType("Line", topoimpl.Field{Name: "text", Type: "string"}),
		bolt("stragglers", topoimpl.Subscription[*handler[late], late]{Stream: topoimpl.Late(stream), By: topoimpl.Global[late]()},
			func(l late) { j.locked(func() { j.got.Late, j.held = append(j.got.Late, l.Tuple.line), j.held-1 }) }))
}

// hangLimit only turns a deadlock into a failure.
const hangLimit = 5 * time.Minute

// Run fails the test unless the job ends by itself, or by StopAfter.
func (j *Job) Run(t *testing.T, opts ...topo.Option) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), hangLimit)
	defer cancel()
	if err := cmp.Or(j.run(ctx, t, opts), ctx.Err()); err != nil {
		t.Fatal(err)
	}
}

func (j *Job) run(ctx context.Context, t *testing.T, opts []topo.Option) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	return j.topology(stop).Run(ctx, append(slices.Clip(opts), topo.Logger(slog.New(slog.NewTextHandler(t.Output(), nil))))...)
}

// Start runs the job until stop is called or the test ends.
func (j *Job) Start(t *testing.T, opts ...topo.Option) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() { result <- j.run(ctx, t, opts) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-result; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return stop
}

// Result returns what the bolts have got so far.
func (j *Job) Result() (r Result) {
	j.locked(func() { r = Result{slices.Clone(j.got.Ordered), slices.Sorted(slices.Values(j.got.Late))} })
	return r
}

// MostHeld returns the most tuples that had been emitted and not yet handled.
func (j *Job) MostHeld() (n int) {
	j.locked(func() { n = j.mostHeld })
	return n
}

// Has fails the test unless that is the result so far.
func (j *Job) Has(t *testing.T, want Result) {
	t.Helper()
	got := j.Result()
	if text := differ("late", got.Late, want.Late) + differ("ordered", got.Ordered, want.Ordered); text != "" {
		t.Fatal(text)
	}
}

// HasOrdered is Has, for a result with no late tuple.
func (j *Job) HasOrdered(t *testing.T, lines ...string) {
	t.Helper()
	j.Has(t, Result{Ordered: lines})
}

func differ(kind string, got, want []string) string {
	if slices.Equal(got, want) {
		return ""
	}
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	return fmt.Sprintf("\n%d %s tuples, want %d; from number %d on, got %q, want %q",
		len(got), kind, len(want), i, got[i:min(i+5, len(got))], want[i:min(i+5, len(want))])
}
