package joined

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/mesh"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// origin is an hour before a midnight in Berlin, whose next day has 23 hours. The tests give times in seconds from it.
var origin = time.Date(2000, 3, 25, 22, 0, 0, 0, time.UTC)

func at(seconds int) time.Time { return origin.Add(time.Duration(seconds) * time.Second) }

// show spells a time as its distance from the origin, or in full if it is years away.
func show(t time.Time) string {
	if t.Year() != origin.Year() {
		return t.UTC().Format(time.RFC3339Nano)
	}
	return t.Sub(origin).String()
}

// settle gives a job the time to do all that it can.
func settle() {
	time.Sleep(time.Second)
	synctest.Wait()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An event's kind says which stream it is for.
type event struct {
	kind, key string
	id        int64
	at        time.Time
}

// A job is the runs of a topology, one after another, and the results that they have given.
type job struct {
	t *testing.T
	// place says where a run has its tasks and its checkpoints.
	place []topo.Option
	// events is the input, which ends when it is closed.
	events chan event

	mu      sync.Mutex
	results []string

	// Of the latest run.
	monitor *topo.Monitor
	cancel  context.CancelFunc
	done    chan error
}

// scenario runs a test on a fake clock, in one process and on three workers.
func scenario(t *testing.T, test func(t *testing.T, j *job)) {
	t.Helper()
	for _, workers := range []int{1, 3} {
		t.Run(fmt.Sprint("workers=", workers), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				j := newJob(t, t.TempDir())
				if workers > 1 {
					j.place = onMesh(t, mesh.WithStore(t, workers))
				}
				test(t, j)
			})
		})
	}
}

func onMesh(t *testing.T, m *mesh.Mesh) []topo.Option {
	t.Helper()
	fs := flag.NewFlagSet("", flag.ContinueOnError)
	place := []topo.Option{m.Option(), topo.Flags(fs)}
	must(t, fs.Set("checkpoint-interval", "1h"))
	return place
}

// newJob returns one whose runs take a checkpoint when they stop, and go on from the last.
func newJob(t *testing.T, dir string) *job {
	return &job{t: t, place: []topo.Option{topo.Checkpoints(dir, time.Hour)}, events: make(chan event, 1000)}
}

func (j *job) send(events ...event) {
	for _, e := range events {
		j.events <- e
	}
}

func (j *job) spout(emit func(event)) (topo.Spout, error) {
	return topo.SpoutFunc(func(ctx context.Context) error {
		select {
		case e, ok := <-j.events:
			if !ok {
				return topo.ErrDone
			}
			emit(e)
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}), nil
}

// note is the body of a handler that takes a result.
func (j *job) note(format string, args ...any) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.results = append(j.results, fmt.Sprintf(format, args...))
	return nil
}

// want checks, in any order, the results since the last call that start with a prefix.
func (j *job) want(prefix string, want ...string) {
	j.t.Helper()
	settle()
	j.mu.Lock()
	defer j.mu.Unlock()
	var got []string
	for _, result := range j.results {
		if rest, ok := strings.CutPrefix(result, prefix); ok {
			got = append(got, strings.TrimSpace(rest))
		}
	}
	j.results = nil
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		j.t.Fatalf("the results (-want +got):\n%s", diff)
	}
}

// start returns once the run has done all that it can.
func (j *job) start(topology *topo.Topology, options ...topo.Option) {
	ctx, cancel := context.WithCancel(j.t.Context())
	done := make(chan error, 1)
	j.monitor, j.cancel, j.done = new(topo.Monitor), cancel, done
	options = slices.Concat(j.place, options, []topo.Option{topo.Watch(j.monitor), topo.Logger(slog.New(slog.DiscardHandler))})
	go func() {
		defer close(done)
		done <- topology.Run(ctx, options...)
	}()
	j.t.Cleanup(func() { <-done })
	settle()
}

// stop ends the run as SIGTERM does.
func (j *job) stop() {
	j.t.Helper()
	settle()
	j.cancel()
	must(j.t, j.wait())
}

// finish ends the input.
func (j *job) finish() {
	j.t.Helper()
	close(j.events)
	must(j.t, j.wait())
}

func (j *job) wait() error {
	j.t.Helper()
	select {
	case err := <-j.done:
		return err
	case <-time.After(time.Minute):
		j.t.Fatal("the run does not end")
		return nil
	}
}

func (j *job) wantFailure(words ...string) {
	j.t.Helper()
	err := j.wait()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			j.t.Fatalf("got the error\n%v\nwant one that says %q", err, word)
		}
	}
}

// wantStored checks the figures of a window's open windows, or of a join's tuples.
func (j *job) wantStored(operator, name string, want int) {
	j.t.Helper()
	settle()
	for _, c := range j.monitor.Stats().Components {
		if c.Name == name && c.Operator == operator {
			got := 0
			for _, task := range c.Tasks {
				got += map[string]int{"join": task.Held, "window": task.Windows}[operator]
			}
			if got != want {
				j.t.Fatalf("%s %s stores %d, want %d", operator, name, got, want)
			}
			return
		}
	}
	j.t.Fatalf("the figures have no %s %s", operator, name)
}
