//go:build unix

package depot

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/ledger"
)

const checkpointDir = "checkpoints"

// A job gets over these troubles, so its results would not show them.
var hiddenTrouble = regexp.MustCompile(`checkpoint.* is damaged|could not be (merged|removed)`)

// A job is one pass over the input, by many runs.
type job struct {
	*child.Stage
	count  *tally
	folder folderWatch

	positions [arrivalTasks]int64 // where the tasks of arrivals last started
	published []byte
	// How long the latest restore took, and the latest step after one.
	restoreTook, stepTook time.Duration
}

func newJob(t *testing.T, count *tally) *job {
	s := child.NewStage(t)
	return &job{Stage: s, count: count, folder: folderWatch{Stage: s, count: count, dir: filepath.Join(s.Dir, checkpointDir)}}
}

// fill runs the job until its state is large.
func (j *job) fill() {
	for j.folder.stateBytes < filledBytes {
		if j.positions[0] > 2*filledAt {
			j.T.Fatalf("the state has only %d bytes", j.folder.stateBytes)
		}
		j.run(plan{pace: usualPace, signal: syscall.SIGTERM, step: 4})
	}
}

// run starts the program once, and checks what it leaves.
func (j *job) run(p plan) {
	j.Note("TEST runs %+v", p)
	cmd := child.Command(j.T, "depot", append([]string{"-checkpoint-dir", checkpointDir, "-checkpoint-interval", "20ms", "-pace", fmt.Sprint(p.pace)}, p.flags...)...)
	cmd.Dir = j.Dir
	step, began, timer := 0, time.Now(), (*time.Timer)(nil)
	arm := func(took time.Duration, worker int) {
		if p.signal == nil || step != p.step {
			return
		}
		delay := time.Duration(p.share * float64(took))
		if p.losesWorker {
			p.losesWorker, p.step = false, 2*p.step
			time.Sleep(delay)
			if syscall.Kill(worker, syscall.SIGKILL) == nil {
				j.count.workersKilled++
			}
			return
		}
		timer = time.AfterFunc(delay, func() { _ = cmd.Process.Signal(p.signal) }) // it may have finished
	}
	armed := make(chan struct{})
	process := child.Start(j.T, cmd, child.Hooks{
		Stderr: func(line string) { j.Note("%s", line) },
		Stdout: func(line string) {
			<-armed
			r := j.hear(line)
			switch {
			case r.Task != 0 || r.Event == ledger.Resumed && step > 0: // a rollback is no step
				return
			case step == 0:
				j.restoreTook = time.Since(began)
			case step > 1: // the first commit may be the one that a restore repeats
				j.stepTook = time.Since(began)
			}
			step, began = step+1, time.Now()
			arm(j.stepTook, int(r.Value))
		},
	})
	arm(j.restoreTook, 0)
	close(armed)
	if process.Wait() {
		j.T.Fatal("the process hung")
	}
	if timer != nil {
		timer.Stop()
	}
	j.judge(p, cmd.ProcessState, process.Stderr())
}

func (j *job) hear(line string) ledger.Report {
	r, err := ledger.ParseReport(line)
	if err != nil {
		j.T.Error(err)
	}
	if r.Event == ledger.Resumed {
		if r.Value < j.positions[r.Task] {
			j.T.Errorf("the input of task %d went back from %d to %d", r.Task, j.positions[r.Task], r.Value)
		}
		j.positions[r.Task] = r.Value
	}
	return r
}

func (j *job) judge(p plan, exit *os.ProcessState, stderr string) {
	j.Note("TEST sees %v, after a start from %v", exit, j.positions)
	killed := p.signal == os.Kill && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
	switch {
	case j.T.Failed():
		j.T.FailNow()
	case hiddenTrouble.MatchString(stderr):
		j.T.Fatalf("the process said %q", hiddenTrouble.FindString(stderr))
	case killed && p.pace == 0:
		j.count.killsAtTheEnd++
	case killed:
		j.count.kills++
	case !exit.Success():
		j.T.Fatalf("the process failed: %v", exit)
	case p.pace > 0:
		j.count.stops++
	}
	countIf(&j.count.withWorkers, p.hasWorkers())
	output, err := os.ReadFile(filepath.Join(j.Dir, outputFile))
	if !errors.Is(err, fs.ErrNotExist) {
		j.Must(err)
	}
	if !bytes.HasPrefix(output, j.published) {
		j.T.Fatal("rows that had appeared are gone")
	}
	j.published = output
	j.folder.look(p, killed)
}

func (j *job) checkResults() {
	rows := ledger.Results(strings.Fields(string(j.published)))
	j.Must(rows.Match(expected(j.positions)))
	j.count.rows = len(rows)
}
