package connect_test

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/logtest"
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

// These tests wire topologies as generated code does. Every tuple is a text.

type handler = func(context.Context, string) error

func texts() topoimpl.Stream[string] {
	return topoimpl.Stream[string]{
		Name:   "Text",
		Append: func(s string, b []byte) ([]byte, error) { return topoimpl.AppendBytes(b, []byte(s)), nil },
		Decode: func(s *string, d *topoimpl.Decoder) { *s = string(d.Bytes()) },
	}
}

// A job has a spout "read" and a bolt "write".
type job struct {
	spout func(t *topo.Task, emit func(string)) (topo.Spout, error)
	bolt  func(t *topo.Task) (handler, error)
	fused bool
	// writer and was are the bolt's name, if that is not "write", and its former one.
	writer, was string
	policy      topoimpl.Policy
}

func (j job) topology() *topo.Topology {
	by, outputs := topoimpl.Shuffle[string](), []topoimpl.Output{texts()}
	if j.fused {
		by = topoimpl.Fused[string]()
	}
	return topoimpl.NewTopology("test",
		topoimpl.Spout{Name: "read", Parallelism: 1, Outputs: outputs, New: func(t *topo.Task) (topo.Spout, error) {
			out := topoimpl.Emitter[string](t, "Text")
			return j.spout(t, func(s string) { out.Emit(s) })
		}},
		topoimpl.Bolt[*handler]{
			Name: cmp.Or(j.writer, "write"), Was: j.was, Parallelism: 1, Policy: j.policy,
			Inputs: []topoimpl.Input[*handler]{topoimpl.Subscription[*handler, string]{
				Stream: texts(), From: []string{"read"}, By: by, Handler: func(h *handler) handler { return *h },
			}},
			New: func(t *topo.Task) (*handler, error) {
				h, err := j.bolt(t)
				return &h, err
			},
		})
}

// A run is a job on a goroutine.
type run struct {
	topo.Monitor
	log    logtest.Log
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

// start returns when the job has nothing to do but wait.
func (j job) start(t *testing.T, opts ...topo.Option) *run {
	ctx, cancel := context.WithCancel(t.Context())
	r := &run{cancel: cancel, done: make(chan struct{})}
	opts = append(opts, topo.Watch(&r.Monitor), topo.Logger(slog.New(slog.NewTextHandler(&r.log, nil))))
	go func() {
		defer close(r.done)
		r.err = j.topology().Run(ctx, opts...)
	}()
	t.Cleanup(func() { _ = r.stop() })
	synctest.Wait()
	return r
}

func (r *run) stop() error {
	r.cancel()
	<-r.done
	return r.err
}

// wait gives a run ten minutes to end by itself.
func (r *run) wait(t *testing.T) error {
	t.Helper()
	select {
	case <-r.done:
	case <-time.After(10 * time.Minute):
		t.Fatal("the run has not ended")
	}
	return r.err
}

func (r *run) hasEnded() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// A journal is a list that any goroutine may add to.
type journal struct {
	mu      sync.Mutex
	entries []string
}

func (j *journal) add(entry string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = append(j.entries, entry)
}

func (j *journal) take() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	entries := j.entries
	j.entries = nil
	return entries
}

// bolt adds each tuple.
func (j *journal) bolt(*topo.Task) (handler, error) {
	return func(_ context.Context, s string) error {
		j.add(s)
		return nil
	}, nil
}

func (j *journal) slowBolt(delay time.Duration) func(*topo.Task) (handler, error) {
	return func(*topo.Task) (handler, error) {
		return func(_ context.Context, s string) error {
			time.Sleep(delay)
			j.add(s)
			return nil
		}, nil
	}
}

// expect takes the entries. want has a space between two.
func (j *journal) expect(t *testing.T, want string) {
	t.Helper()
	equal(t, strings.Join(j.take(), " "), want)
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// bubble runs a test on a fake clock. It fails if a goroutine outlives the test.
func bubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errorSays(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("the error %v does not say %q", err, words)
	}
}
