package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/coordinator"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// abortGrace is how long tasks have to return after an abort.
const abortGrace = time.Second

// An execution is one worker's run of a plan, from the constructors to the last
// close. It only holds the parts, for the supervisor and the controller, and is read-only.
type execution struct {
	plan     *plan
	life     *lifetime
	recovery *recovery
	workers  *workerSet
	rounds   *rounds
	tasks    *taskSet
	figures  *figures
	closed   chan struct{} // once no user code runs
}

// newExecution returns one worker's share of the plan. The zero placement is for all of it.
func newExecution(ctx context.Context, p *plan, at Placement) *execution {
	x := &execution{plan: p, life: newLifetime(ctx), recovery: newRecovery(at), closed: make(chan struct{})}
	x.workers = newWorkerSet(p, x.life, at)
	x.rounds = &rounds{life: x.life, workers: x.workers, recovery: x.recovery}
	x.tasks = newTaskSet(p, x.life, x.recovery, x.workers, x.rounds)
	x.rounds.expect(x.tasks)
	x.figures = &figures{plan: p, life: x.life, tasks: x.tasks, workers: x.workers, rounds: x.rounds}

	wireTasks(p, x.tasks, x.workers)
	x.tasks.open()
	x.workers.open(x.tasks, x.figures.ownShare)
	x.life.interrupt = func() {
		for _, c := range x.tasks.chains {
			c.backlog.divert()
			c.inbox.Raise(link.SignalAbort)
		}
		for p := range x.workers.others() {
			p.Abort()
		}
	}
	return x
}

// supervise is the goroutine that called Run. It runs no user code and waits for
// no task, so that it can return even when one is stuck.
func (x *execution) supervise(abort <-chan error) error {
	life, config := x.life, x.plan.config
	defer life.release()
	for _, observe := range config.Observers {
		defer observe(Monitor{x.figures})()
	}
	if life.stopAsked.Err() != nil {
		x.stop()
	}
	go func() {
		defer close(x.closed)
		(&controller{execution: x}).run()
	}()

	stopAsked, aborted := life.stopAsked.Done(), life.ctx.Done()
	var drainEnded, graceEnded <-chan time.Time
	for {
		select {
		case <-x.closed:
			return life.err()
		case <-stopAsked:
			stopAsked, drainEnded = nil, time.After(config.DrainTimeout)
			x.stop()
			x.workers.report(coordinator.Report{Kind: coordinator.ReportStopAsked})
		case <-drainEnded:
			life.abort(fmt.Errorf("the drain timeout of %v passed, and tuples were dropped; not finished: %s", config.DrainTimeout, openTasks(x.tasks)))
		case err := <-abort:
			life.abort(err)
		case <-aborted:
			aborted, graceEnded = nil, time.After(abortGrace)
		case <-graceEnded:
			return errors.Join(life.err(), fmt.Errorf("still stuck %v after the abort: %s", abortGrace, openTasks(x.tasks)))
		}
	}
}

// stop ends the input. Spouts are interrupted before their context ends, so a
// Next that has seen it end is not called again.
func (x *execution) stop() {
	for _, s := range x.tasks.spouts {
		s.task.chain.inbox.Raise(signalStop)
	}
	x.life.cancelSpout()
}
