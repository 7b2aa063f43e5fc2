package timed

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
	"github.com/topoc-dev/topoc/runtime/stats"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// origin is where the clock of a synctest bubble starts. The tests give times in seconds from it.
var origin = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	year   = 365 * day
)

func at(seconds int) time.Time { return origin.Add(time.Duration(seconds) * time.Second) }

func event(key string, seconds int) Event { return Event{Key: key, At: at(seconds)} }

// show spells a time in seconds from the origin, or in full if it is years away.
func show(t time.Time) string {
	switch {
	case t.IsZero():
		return "none"
	case t.Sub(origin).Abs() > 2*year*time.Second:
		return t.UTC().Format(time.RFC3339Nano)
	}
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.9f", t.Sub(origin).Seconds()), "0"), ".")
}

// settle gives a job the time to do all that it can.
func settle() { pass(time.Second) }

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// A journal has the lines that components wrote since the test last looked.
type journal struct {
	t     *testing.T
	mu    sync.Mutex
	lines []string
}

func (j *journal) add(format string, args ...any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, fmt.Sprintf(format, args...))
}

// note adds a line such as "a@10", or "due a@10".
func (j *journal) note(what, key string, at time.Time) {
	j.add("%s", strings.TrimSpace(what+" "+key+"@"+show(at)))
}

func (j *journal) Write(line []byte) (int, error) {
	j.add("%s", line)
	return len(line), nil
}

func (j *journal) take() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	lines := j.lines
	j.lines = nil
	return lines
}

// with returns the lines that have all the words, and leaves them in the journal.
func (j *journal) with(words ...string) []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(j.lines), func(line string) bool { return !says(line, words...) })
}

func (j *journal) want(lines ...string) {
	j.t.Helper()
	settle()
	wantEqual(j.t, "the journal", j.take(), lines)
}

func (j *journal) wantInAnyOrder(lines ...string) {
	j.t.Helper()
	settle()
	wantEqual(j.t, "the sorted journal", slices.Sorted(slices.Values(j.take())), slices.Sorted(slices.Values(lines)))
}

func says(text string, words ...string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil || !says(err.Error(), words...) {
		t.Fatalf("got the error\n%v\nwant one that says %q", err, words)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A job is the runs of a topology, one after another, and what they have done.
type job struct {
	t       *testing.T
	workers int
	// place says where a run has its tasks and its checkpoints.
	place []topo.Option

	handled, downstream, late, logs journal

	// Of the latest run.
	monitor *topo.Monitor
	cancel  context.CancelFunc
	done    chan struct{}
	err     error
}

// scenario runs a test on a fake clock, in one process and on three workers.
func scenario(t *testing.T, test func(t *testing.T, j *job)) {
	t.Helper()
	for _, workers := range []int{1, 3} {
		t.Run(fmt.Sprint("workers=", workers), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, newJob(t, workers)) })
		})
	}
}

func newJob(t *testing.T, workers int) *job {
	j := &job{t: t, workers: workers, handled: journal{t: t}, downstream: journal{t: t}, late: journal{t: t}, logs: journal{t: t}}
	if workers > 1 {
		j.place = []topo.Option{(&mesh.Mesh{Workers: workers}).Option()}
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the log:\n%s", strings.Join(j.logs.take(), ""))
		}
	})
	return j
}

// keepCheckpoints has each run take one when it stops, and go on from the last.
func (j *job) keepCheckpoints() {
	if j.workers > 1 {
		j.place = []topo.Option{mesh.WithStore(j.t, j.workers).Option(), j.flags("-checkpoint-interval=1h")}
	} else {
		j.place = []topo.Option{topo.Checkpoints(j.t.TempDir(), time.Hour)}
	}
}

func (j *job) flags(args ...string) topo.Option {
	fs := flag.NewFlagSet("", flag.ContinueOnError)
	option := topo.Flags(fs)
	must(j.t, fs.Parse(args))
	return option
}

// launch starts a run, and does not wait for it.
func (j *job) launch(topology *topo.Topology, options ...topo.Option) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	j.monitor, j.cancel, j.done = new(topo.Monitor), cancel, done
	options = slices.Concat(j.place, options, []topo.Option{topo.Watch(j.monitor), topo.Logger(slog.New(slog.NewTextHandler(&j.logs, nil)))})
	go func() {
		defer close(done)
		j.err = topology.Run(ctx, options...)
	}()
	j.t.Cleanup(func() {
		cancel()
		<-done
	})
}

func (j *job) start(topology *topo.Topology, options ...topo.Option) {
	j.t.Helper()
	j.launch(topology, options...)
	settle()
	j.wantRunning()
}

func (j *job) wantRunning() {
	j.t.Helper()
	select {
	case <-j.done:
		j.t.Fatalf("the run has ended, with the error %v", j.err)
	default:
	}
}

// wait returns the result of a run that is to end by itself.
func (j *job) wait() error {
	j.t.Helper()
	select {
	case <-j.done:
	case <-time.After(3 * time.Hour):
		j.t.Fatal("the run does not end")
	}
	return j.err
}

func (j *job) wantSuccess() {
	j.t.Helper()
	must(j.t, j.wait())
}

func (j *job) wantFailure(words ...string) {
	j.t.Helper()
	wantError(j.t, j.wait(), words...)
}

// stop ends the run as SIGTERM does, once it has settled.
func (j *job) stop() {
	j.t.Helper()
	settle()
	j.wantRunning()
	j.cancel()
	j.wantSuccess()
}

func (j *job) tasks(component string) []stats.Task {
	j.t.Helper()
	for _, c := range j.monitor.Stats().Components {
		if c.Name == component {
			return c.Tasks
		}
	}
	j.t.Fatalf("the figures have no component %s", component)
	return nil
}

func (j *job) task(component string) stats.Task {
	j.t.Helper()
	return j.tasks(component)[0]
}

func (j *job) wantWatermark(component string, want time.Time) {
	j.t.Helper()
	settle()
	for i, task := range j.tasks(component) {
		if !task.Watermark.Equal(want) || task.WatermarkFinal {
			j.t.Fatalf("task %d of %s has the watermark %s (final: %t), want %s", i, component, show(task.Watermark), task.WatermarkFinal, show(want))
		}
	}
}

// pending returns how many tuples and timers wait in the tasks of a bolt.
func (j *job) pending(bolt string) (held, timers int) {
	j.t.Helper()
	for _, task := range j.tasks(bolt) {
		held, timers = held+task.Held, timers+task.Timers
	}
	return held, timers
}

func (j *job) wantPending(bolt string, held, timers int) {
	j.t.Helper()
	settle()
	if gotHeld, gotTimers := j.pending(bolt); gotHeld != held || gotTimers != timers {
		j.t.Fatalf("%s has %d held tuples and %d timers, want %d and %d", bolt, gotHeld, gotTimers, held, timers)
	}
}
