package crash

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	checkpointDir = "checkpoints"
	// hangLimit only turns a deadlock into a failure with its history.
	hangLimit = time.Minute
)

var outputFiles = []string{entriesFile, balancesFile}

// A job is one pass over the input, by as many processes as it takes.
type job struct {
	t         *testing.T
	dir       string
	position  int               // where the last process started
	published map[string]string // each output file, as the last process left it
	history   strings.Builder
}

func newJob(t *testing.T) *job {
	return &job{t: t, dir: t.TempDir(), published: map[string]string{}}
}

// A plan says how to run a process and when to signal it. The zero plan lets it finish.
type plan struct {
	flags  []string
	signal os.Signal
	// The signal comes delay after the report's nth time, or with no report after the launch.
	report string
	nth    int
	delay  time.Duration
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
	ctx, cancel := context.WithTimeout(j.t.Context(), hangLimit)
	defer cancel()
	self, err := os.Executable()
	must(j.t, err)
	cmd := exec.CommandContext(ctx, self, append([]string{"-checkpoint-dir", checkpointDir, "-checkpoint-interval", "3ms"}, p.flags...)...)
	var stderr strings.Builder
	// The race detector would wait a second at each exit.
	cmd.Dir, cmd.Env, cmd.Stderr = j.dir, append(os.Environ(), runMain+"=1", "GORACE=atexit_sleep_ms=0 halt_on_error=1"), &stderr
	stdout, err := cmd.StdoutPipe()
	must(j.t, err)
	must(j.t, cmd.Start())

	seen, position := 0, j.position
	observe := func(report string) {
		if p.signal == nil || report != p.report {
			return
		}
		if seen++; seen == p.nth {
			time.Sleep(p.delay)
			_ = cmd.Process.Signal(p.signal) // it may have finished
		}
	}
	observe("")
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		report, detail, _ := strings.Cut(lines.Text(), " ")
		switch report {
		case started:
			position, err = strconv.Atoi(detail)
			must(j.t, err)
		case draining:
			e.drained = true
		}
		observe(report)
	}
	err = cmd.Wait()
	fmt.Fprintf(&j.history, "%+v: from %d, %v\n%s", p, position, cmd.ProcessState, &stderr)

	// On Windows a killed process exits with 1, and unlike a failed one says nothing.
	code := cmd.ProcessState.ExitCode()
	e.signaled = seen >= p.nth && p.signal != nil && (code == -1 || onWindows && code == 1 && !strings.Contains(stderr.String(), "topology ledger"))
	e.stopped = err == nil && strings.Contains(stderr.String(), "stopped after")
	e.resumed = position > j.position
	switch {
	case ctx.Err() != nil:
		j.fatalf("the process hung")
	case err != nil && !e.signaled:
		j.fatalf("the process failed: %v", err)
	case position < j.position:
		j.fatalf("the input went back from %d to %d", j.position, position)
	}
	j.position = position
	for _, name := range outputFiles {
		text := j.read(name)
		if !strings.HasPrefix(text, j.published[name]) {
			j.fatalf("rows that had appeared in %s are gone", name)
		}
		j.published[name] = text
	}
	return e
}

func (j *job) fatalf(format string, args ...any) {
	j.t.Helper()
	j.t.Fatalf("%s\nseed %d, after these processes:\n%s", fmt.Sprintf(format, args...), *seed, &j.history)
}
