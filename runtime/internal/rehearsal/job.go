// Package rehearsal is the inside of package connecttest. It takes one connector
// through a scenario, a step at a time, and compares what has arrived with what should have.
//
// It stands in for the coordinator and the checkpoint store. The tasks are the
// engine's own. Records are known by their numbers.
package rehearsal

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
)

const (
	// patience ends a step that is stuck. No step that passes waits for it.
	patience = 30 * time.Second
)

var (
	errKilled = errors.New("killed")
	errStuck  = fmt.Errorf("the step has not ended after %v", patience)
)

// A connector is a source or a sink under test.
type connector interface {
	// graph returns the topology for a run.
	graph(r *run) *engine.Graph
	// work has the tasks handle a few records, and finish all that are left.
	work(r *run) error
	finish(r *run) error
	// check follows each step, and checkEnd the last.
	check(j *job) error
	checkEnd(j *job) error
}

// A job is the runs of one scenario, and the checkpoints that they share.
type job struct {
	connector connector
	log       *slog.Logger
	// inCluster says that a run may have a frozen predecessor.
	inCluster, withoutCheckpoints bool

	renames   int
	savepoint *snapshot
	branch    string // the lineage since the job last went back

	runs   int
	epoch  uint64
	latest *snapshot // the last complete checkpoint, or nil
	run    *run      // the newest, even if it has closed
	frozen *run
	isOver bool // the scenario ends early, with no fault
}

// A snapshot is a checkpoint, with the records that it holds.
type snapshot struct {
	*checkpoint.Checkpoint
	records   []int
	component string // as it was called
}

// A run is the tasks of one epoch.
type run struct {
	*engine.ComponentHarness
	component, was string
	tasks          int
	number         int     // among the job's
	restored       []int   // the records of the checkpoint that it started from
	handled        [][]int // the records since then, by task

	isConstructed, isClosed bool
	started                 int // tasks

	lastID, completeID uint64
	taking             *snapshot
}

// records returns all that the run has got to, in this epoch and before.
func (r *run) records() []int { return slices.Concat(r.restored, slices.Concat(r.handled...)) }

func (r *run) eachTask(do func(task int)) {
	for task := range r.tasks {
		do(task)
	}
}

func (j *job) newRun(tasks int) error {
	j.epoch = max(j.epoch+1, uint64(time.Now().UnixMilli())) // as real ones are numbered
	j.runs++
	r := &run{component: "connector" + strings.Repeat("_renamed", j.renames), tasks: tasks, number: j.runs, handled: make([][]int, tasks)}
	start := engine.HarnessStart{Checkpointing: !j.withoutCheckpoints, Epoch: j.epoch, Lineage: rand.Text(), MayHavePredecessor: j.inCluster}
	if j.latest != nil {
		start.Restored, r.restored, r.lastID = j.latest.Checkpoint, j.latest.records, j.latest.ID
		if j.branch != "" && j.latest == j.savepoint {
			start.FromSavepoint, start.Lineage = true, j.branch
		}
		if j.latest.component != r.component {
			r.was = j.latest.component
		}
	}
	harness, err := j.connector.graph(r).NewComponentHarness(r.component, []engine.Option{engine.NewOption(func(c *engine.Config) {
		// A source that follows is listed again at once, where that tells whether it is caught up.
		c.Parallelism[r.component], c.Logger, c.UntilCaughtUp = tasks, j.log, true
	})}, start)
	if err == nil {
		r.ComponentHarness, j.run = harness, r
	}
	return err
}

func (r *run) construct() {
	if !r.isConstructed {
		r.isConstructed = true
		r.Construct()
	}
}

// start goes on until so many tasks have started.
func (r *run) start(tasks int) {
	for r.construct(); r.started < tasks; r.started++ {
		r.Start(r.started)
	}
}

func (r *run) beginCheckpoint() {
	r.lastID++
	r.taking = &snapshot{r.NewCheckpoint(r.lastID), slices.Clone(r.restored), r.component}
}

func (r *run) snapshot(task int) {
	r.Snapshot(task, r.taking.Checkpoint)
	r.taking.records = append(r.taking.records, r.handled[task]...)
}

func (r *run) commit(task int) { r.Commit(task, r.completeID) }

func (r *run) close() error {
	r.isClosed = true
	return r.Close()
}

// kill still runs the close hooks, which free what the end of a process would.
func (r *run) kill() {
	if r != nil && !r.isClosed {
		r.Abort(errKilled)
		_ = r.close() // nobody hears a dead process
	}
}

// play returns the first fault, with the steps that have led to it.
func (j *job) play(steps []step) error {
	defer func() {
		j.run.kill()
		j.frozen.kill()
	}()
	var story strings.Builder
	for i, s := range steps {
		fmt.Fprintf(&story, "\n%3d. %s", i+1, s.name)
		err := j.take(s)
		if err == nil && i == len(steps)-1 && !j.isOver {
			err = j.connector.checkEnd(j)
		}
		if err != nil {
			return fmt.Errorf("%w\nafter these steps:%s", err, &story)
		}
		if j.isOver {
			break
		}
	}
	return nil
}

func (j *job) take(s step) error {
	if r := j.run; r != nil {
		defer time.AfterFunc(patience, func() { r.Abort(errStuck) }).Stop()
	}
	if err := s.do(j); err != nil {
		return err
	}
	if r := j.run; r != nil && !r.isClosed && r.Err() != nil {
		return fmt.Errorf("the run has failed: %w", r.Err())
	}
	return j.connector.check(j)
}
