package crash

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/ledger"
)

const checkpointDir = "checkpoints"

// A job is one pass over the input, by as many processes as it takes.
type job struct {
	t        *testing.T
	dir      string
	output   *ledger.Output
	position int64 // where the first task of orders last started
	history  strings.Builder
}

func newJob(t *testing.T) *job {
	dir := t.TempDir()
	return &job{t: t, dir: dir, output: ledger.NewOutput(t, dir)}
}

// A plan says how to run a process and when to signal it. The zero plan lets it finish.
type plan struct {
	flags  []string
	signal os.Signal
	// The signal comes delay after the event's nth time, or with no event after the launch.
	event ledger.Event
	nth   int
	delay time.Duration
}

// An ending is what became of a process.
type ending struct {
	resumed  bool // further into the input than the process before
	signaled bool // it died of the signal
	stopped  bool // in order, before the end of its input
	drained  bool // it got as far as OnDrain
}

func (e ending) finished() bool { return !e.signaled && !e.stopped }

// run starts one process, and checks that it takes back nothing of the earlier ones.
func (j *job) run(p plan) (e ending) {
	cmd := child.Command(j.t, "ledger", append([]string{"-checkpoint-dir", checkpointDir, "-checkpoint-interval", "3ms"}, p.flags...)...)
	cmd.Dir = j.dir
	sent, seen, position := false, 0, j.position
	interrupt := func() {
		time.Sleep(p.delay)
		_ = cmd.Process.Signal(p.signal) // it may have finished
		sent = true
	}
	process := child.Start(j.t, cmd, child.Hooks{Stdout: func(line string) {
		r, err := ledger.ParseReport(line)
		switch {
		case err != nil:
			j.t.Error(err)
			return
		case r.Event == ledger.Draining:
			e.drained = true
		case r.Task != 0: // or a commit would count once for each task
			return
		case r.Event == ledger.Resumed:
			position = r.Value
		}
		if r.Event == p.event {
			if seen++; seen == p.nth {
				interrupt()
			}
		}
	}})
	if p.signal != nil && p.event == "" {
		interrupt()
	}
	hung := process.Wait()
	code, stderr := cmd.ProcessState.ExitCode(), process.Stderr()
	fmt.Fprintf(&j.history, "%+v: from %d, %v\n%s", p, position, cmd.ProcessState, stderr)

	// On Windows a killed process exits with 1, and unlike a failed one says nothing.
	e.signaled = sent && (code == -1 || onWindows && code == 1 && !strings.Contains(stderr, "topology ledger"))
	e.stopped = code == 0 && strings.Contains(stderr, "stopped after")
	e.resumed = position > j.position
	switch {
	case hung:
		j.fatalf("the process hung")
	case code != 0 && !e.signaled:
		j.fatalf("the process failed: %v", cmd.ProcessState)
	case position < j.position:
		j.fatalf("the input went back from %d to %d", j.position, position)
	}
	j.position = position
	j.must(j.output.CheckKept())
	return e
}

// checkResults checks the files and the last checkpoint of a finished job.
func (j *job) checkResults() {
	j.t.Helper()
	rows, state := ledger.Expected([...]int64{ordersPerTask, ordersPerTask})
	j.must(j.output.Rows().Match(rows))
	j.must(j.state().Match(state))
}

func (j *job) must(err error) {
	j.t.Helper()
	if err != nil {
		j.fatalf("%v", err)
	}
}

func (j *job) fatalf(format string, args ...any) {
	j.t.Helper()
	j.t.Fatalf("%s\nseed %d, after these processes:\n%s", fmt.Sprintf(format, args...), *seed, &j.history)
}
