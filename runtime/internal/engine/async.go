package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
)

// Async starts background work for one bolt task.
type Async[R any] struct {
	task  *Task
	slots chan struct{}
}

// NewAsync is for a constructor. A mistake ends the run.
func NewAsync[R any](t *Task, limit int) *Async[R] {
	switch {
	case t.spout != nil:
		t.failures.fail("in its constructor", errors.New("background work is for bolts"))
	case limit < 1:
		t.failures.fail("in its constructor", fmt.Errorf("the limit on background work is %d; it must be at least 1", limit))
	case t.flowing:
		t.Fail(errors.New("NewAsync is for the constructor"))
	case t.work == nil:
		t.work = &backgroundWork{task: t, nonEmpty: make(chan struct{}, 1)}
	}
	return &Async[R]{task: t, slots: make(chan struct{}, max(limit, 1))}
}

// Go runs work on another goroutine, and later then on the task's. It waits for
// a free slot, which needs nothing of the task's goroutine.
func (a *Async[R]) Go(work func(context.Context) (R, error), then func(context.Context, R) error) {
	switch t := a.task; {
	case t.work.isCaller() || t.work.isAwaited() || t.chain.parked.Load():
		t.Fail(errForeignGo) // it could wait for a slot that its own work holds
	case !t.flowing || t.work == nil:
		t.Fail(errors.New("background work cannot start from a constructor or from OnClose"))
	case a.acquireForTask():
		t.work.pending.Add(1)
		c := &asyncCall[R]{Async: a, asyncContext: captureAsyncContext(t), hold: t.time.hold(), work: work, then: then}
		t.work.start(c.run)
	}
}

func (a *Async[R]) acquireForTask() (acquired bool) {
	if offer(a.slots, struct{}{}) {
		return !a.task.life.isAborted()
	}
	a.task.work.wait(func() { acquired = a.acquire() })
	return acquired
}

func (a *Async[R]) acquire() bool {
	select {
	case a.slots <- struct{}{}:
		return !a.task.life.isAborted()
	case <-a.task.ctx.Done():
		return false
	}
}

// An asyncContext is the tuple that some work was started for. It is read-only.
type asyncContext struct {
	where     string
	source    TaskID
	eventTime int64
	timer     firingTimer
	rule      retryRule
	// giveUp is nil where an error ends the run.
	giveUp func(err error, attempts int) error
	// enterKey is nil without a current key.
	enterKey func()
}

func captureAsyncContext(t *Task) *asyncContext {
	current := &t.current
	if current.continuing != nil {
		return current.continuing
	}
	c := &asyncContext{where: "in background work", source: current.source, eventTime: t.time.eventTime(), timer: current.timer}
	if current.input != nil {
		c.where += ", " + current.input.where
	}
	if current.retrier != nil {
		c.rule, c.giveUp = current.retrier.capture()
	}
	if t.state.scope != nil {
		c.enterKey = t.state.scope.Capture()
	}
	return c
}

// An asyncCall is one piece of background work with its continuation. It passes
// between a goroutine of its own and the chain's.
type asyncCall[R any] struct {
	*Async[R]
	*asyncContext
	work     func(context.Context) (R, error)
	then     func(context.Context, R) error
	attempts int
	hold     *eventtime.Hold
}

// run keeps its slot through the retries, so that a failing service slows the bolt down.
func (c *asyncCall[R]) run() {
	defer func() { <-c.slots }()
	t := c.task
	t.failures.guardGoroutine(c.where, func() {
		for {
			var result R
			c.attempts++
			err := Protect(func() (err error) {
				result, err = c.work(t.ctx)
				return err
			})
			if err == nil || !c.rule.allowsRetry(err, c.attempts) {
				t.work.post(func() { c.resume(result, err) })
				return
			}
			if !c.awaitRetry(err) {
				return
			}
		}
	})
}

func (c *asyncCall[R]) awaitRetry(err error) bool {
	if c.attempts == 1 {
		c.task.failures.log.retrying.Add(1)
	}
	return c.rule.awaitRetry(err, c.attempts)
}

// resume runs on the task's goroutine, as if in the call that started the work.
func (c *asyncCall[R]) resume(result R, err error) {
	t := c.task
	t.chain.splits.leaveStep()
	t.alarms.readClock()
	t.time.continueAt(c.eventTime)
	over := c.conclude(result, err)
	t.time.leave()
	if over {
		t.time.release(c.hold)
	}
	t.chain.splits.rejoinStep()
}

// conclude returns false if there is to be another try.
func (c *asyncCall[R]) conclude(result R, err error) (over bool) {
	t := c.task
	if err == nil && c.then != nil {
		t.current.continuing, t.current.source, t.current.timer = c.asyncContext, c.source, c.timer
		if c.enterKey != nil {
			c.enterKey()
		}
		err = t.failures.ownError(Protect(func() error { return c.then(t.ctx, result) }))
		t.state.leaveKey()
		t.current.continuing, t.current.timer.active = nil, false
		if err != nil && c.rule.allowsRetry(err, c.attempts) {
			t.work.start(func() {
				if c.awaitRetry(err) && c.acquire() {
					c.run()
				}
			})
			return false
		}
	}
	t.work.pending.Add(-1)
	if c.attempts > 1 {
		t.failures.log.retrying.Add(-1)
	}
	if err != nil && c.giveUp != nil {
		err = c.giveUp(err, c.attempts)
	}
	if err != nil {
		t.failures.fail(c.where, err)
	}
	return true
}
