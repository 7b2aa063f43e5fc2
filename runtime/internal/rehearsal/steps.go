package rehearsal

import (
	"crypto/rand"
	"fmt"
	"slices"
	"time"
)

// wakingTime is how long a predecessor has before it learns that it has lost its
// lease. Only one that waits or retries takes so long.
const wakingTime = 2 * time.Second

// A step is something that happens to a job. A failure of the run need not be returned.
type step struct {
	name string
	do   func(*job) error
}

func onRun(name string, do func(*run)) step {
	return step{name, func(j *job) error {
		do(j.run)
		return nil
	}}
}

func onJob(name string, do func(*job)) step {
	return step{name, func(j *job) error {
		do(j)
		return nil
	}}
}

func launch(tasks int) step {
	return step{fmt.Sprintf("a run begins, with parallelism %d", tasks), func(j *job) error { return j.newRun(tasks) }}
}

var (
	construct  = onRun("the constructors run", (*run).construct)
	startFirst = onRun("task 0 starts", func(r *run) { r.start(1) })
	start      = onRun("all tasks have started", func(r *run) { r.start(r.tasks) })

	work = step{"some records pass", func(j *job) error { return j.connector.work(j.run) }}
	rest = step{"the remaining records pass", func(j *job) error { return j.connector.finish(j.run) }}
	idle = onRun("the tasks are idle", func(r *run) { r.eachTask(r.Idle) })

	snapshotFirst = onRun("a checkpoint begins, and task 0 takes its snapshot", func(r *run) {
		r.beginCheckpoint()
		r.snapshot(0)
	})
	snapshotOthers = onRun("the other tasks take their snapshots", func(r *run) {
		for task := 1; task < r.tasks; task++ {
			r.snapshot(task)
		}
	})
	snapshotAll = onRun("a checkpoint begins, and all tasks take their snapshots", func(r *run) {
		r.beginCheckpoint()
		r.eachTask(r.snapshot)
	})
	abandon  = onRun("the checkpoint is abandoned", func(r *run) { r.taking = nil })
	complete = onJob("the checkpoint is complete", func(j *job) { j.latest, j.run.completeID = j.run.taking, j.run.taking.ID })

	commitFirst = onRun("task 0 commits", func(r *run) { r.commit(0) })
	commit      = onRun("all tasks have committed", func(r *run) { r.eachTask(r.commit) })

	drain    = onRun("the tasks drain", func(r *run) { r.eachTask(r.Drain) })
	closeRun = step{"the tasks close", func(j *job) error { return j.run.close() }}

	rename        = onJob("the component is renamed, with `was` for as long as that is needed", func(j *job) { j.renames++ })
	takeSavepoint = onJob("a savepoint is taken", func(j *job) { j.savepoint = j.latest })
	goBack        = onJob("the job goes back to the savepoint", func(j *job) {
		j.latest, j.branch = j.savepoint, rand.Text()
	})

	crash  = onRun("the run crashes", (*run).kill)
	freeze = onJob("the run freezes", func(j *job) { j.frozen, j.run = j.run, nil })
	wake   = onJob("the frozen run wakes, goes on for a while and closes", (*job).wake)
)

// wake has the predecessor do all that it can without the coordinator's store. It
// takes two snapshots, so that their ids are those of its successor's. Its errors are expected.
func (j *job) wake() {
	r := j.frozen
	defer time.AfterFunc(wakingTime, func() { r.Abort(errKilled) }).Stop()
	r.start(r.tasks)
	r.eachTask(r.commit)
	for range 2 {
		_ = j.connector.work(r)
		r.eachTask(r.Idle)
		r.beginCheckpoint()
		r.eachTask(r.snapshot)
	}
	r.kill()
}

func then(steps ...step) []step { return steps }

// Common sequences.
var (
	checkpointed = then(work, snapshotAll, complete, commit)
	uncommitted  = then(work, snapshotAll, complete)
	// stop is how a run ends in order.
	stop = then(drain, snapshotAll, complete, commit, closeRun)
)

func begin(tasks int) []step { return then(launch(tasks), start) }

// toTheEnd is a run that finishes the job.
func toTheEnd(tasks int) []step { return slices.Concat(begin(tasks), then(rest), stop) }
