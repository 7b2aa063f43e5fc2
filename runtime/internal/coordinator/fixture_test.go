package coordinator

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/stats"
)

const (
	workers             = 2
	lateRound, lateStop = time.Second, 5 * time.Second
)

// A job plays the workers of a coordinator, on a clock of its own.
type job struct {
	*Coordinator
	t        *testing.T
	now      time.Time
	commands []string
	barrier  Barrier // the latest
	figures  stats.Checkpoints
	log      strings.Builder

	hasBacklog bool
}

func newJob(t *testing.T, checkpointing bool, restored Restored) *job {
	j := &job{t: t, now: time.Unix(1e9, 0)}
	config := Config{
		Workers: workers, Interval: time.Second, Restored: restored, Broadcast: j.obey,
		LateRound: lateRound, DrainTimeout: 30 * time.Second, HasBacklog: func() bool { return j.hasBacklog },
		Publish: func(figures stats.Checkpoints) { j.figures = figures },
		Now:     func() time.Time { return j.now },
		Log:     slog.New(slog.NewTextHandler(&j.log, nil)),
	}
	if checkpointing {
		folder, err := checkpoint.OpenFolder(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = folder.Close() })
		config.Store = folder
	}
	j.Coordinator = New(config)
	return j
}

// startedJob returns a job whose tuples flow, on its first start.
func startedJob(t *testing.T, checkpointing bool) *job {
	j := newJob(t, checkpointing, Restored{NextID: 1})
	j.all(Report{Kind: ReportReady})
	j.expect("start")
	return j
}

func (j *job) obey(c Command) {
	text := [...]string{"start", "barrier", "abandon", "committed", "stop", "exit", CommandRewrite: "rewrite", CommandHurry: "hurry"}[c.Kind]
	if c.Kind == CommandBarrier {
		j.barrier = c.Barrier
		for i, action := range []string{"ticks", "drain", "snapshot", "commit", "close"} {
			if c.Barrier.Has(1 << i) {
				text += " " + action
			}
		}
	}
	if c.Barrier.Checkpoint > 0 {
		text += fmt.Sprint(" ", c.Barrier.Checkpoint)
	}
	if c.Finished {
		text += " finished"
	}
	j.commands = append(j.commands, text)
}

// expect checks the commands since the last call.
func (j *job) expect(want string) {
	j.t.Helper()
	if got := strings.Join(j.commands, ", "); got != want {
		j.t.Fatalf("commanded %q, want %q", got, want)
	}
	j.commands = nil
}

func (j *job) one(r Report) {
	j.t.Helper()
	if err := j.OnReport(j.t.Context(), r); err != nil {
		j.t.Fatal(err)
	}
}

func (j *job) all(r Report) {
	j.t.Helper()
	for range workers {
		j.one(r)
	}
}

func (j *job) save(worker int) {
	j.t.Helper()
	part, err := checkpoint.WritePart(j.t.Context(), j.config.Store, j.barrier.Checkpoint, worker, nil)
	if err != nil {
		j.t.Fatal(err)
	}
	j.one(Report{Kind: ReportSaved, Round: j.barrier.Round, Part: part, CommitHooks: worker == 0})
}

// pass has every worker complete the latest round, and checks what follows.
func (j *job) pass(want string) {
	j.t.Helper()
	b := j.barrier
	j.all(Report{Kind: ReportPassed, Round: b.Round})
	for worker := 0; worker < workers && b.Has(Snapshot); worker++ {
		j.save(worker)
	}
	j.expect(want)
}

// wait goes to the deadline, which must be that far off, and checks what follows.
func (j *job) wait(d time.Duration, want string) {
	j.t.Helper()
	if j.now = j.now.Add(d); !j.Deadline().Equal(j.now) {
		j.t.Fatalf("the deadline is %v, want %v", j.Deadline(), j.now)
	}
	j.OnDeadline()
	j.expect(want)
}

func (j *job) latest() checkpoint.Manifest {
	j.t.Helper()
	c, _, err := checkpoint.Latest(j.t.Context(), j.config.Store, j.config.Log)
	if err != nil || c == nil {
		j.t.Fatalf("no checkpoint: %v", err)
	}
	return c.Manifest
}
