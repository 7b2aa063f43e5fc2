package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// Async starts background work for one bolt task.
type Async[R any] struct {
	task  *Task
	slots chan struct{}
}

// A worklist is a task's background work.
type worklist struct {
	pending atomic.Int64 // started, and neither continued nor given up
	running sync.WaitGroup

	mu    sync.Mutex
	ready []func() // continuations, for the task's goroutine
	// nonEmpty wakes a task that does nothing but wait for them.
	nonEmpty chan struct{}
}

// NewAsync is for a constructor. A mistake ends the run.
func NewAsync[R any](t *Task, limit int) *Async[R] {
	switch {
	case t.spout != nil:
		t.fail("in its constructor", errors.New("background work is for bolts"))
	case limit < 1:
		t.fail("in its constructor", fmt.Errorf("the limit on background work is %d; it must be at least 1", limit))
	case t.flowing:
		t.fail("", errors.New("NewAsync is for the constructor"))
	case t.work == nil:
		t.work = &worklist{nonEmpty: make(chan struct{}, 1)}
	}
	return &Async[R]{task: t, slots: make(chan struct{}, max(limit, 1))}
}

// An origin is the tuple that some work was started for.
type origin struct {
	where  string
	source TaskID
	policy Policy
	// giveUp is nil where an error ends the run.
	giveUp func(err error, attempts int) error
	// enterKey is nil without a current key.
	enterKey func()
}

// originNow describes the call that the task is in.
func (t *Task) originNow() *origin {
	if t.continuing != nil {
		return t.continuing
	}
	o := &origin{where: "in background work", source: t.source}
	if t.input != nil {
		o.where += ", " + t.input.where
	}
	if t.guard != nil {
		o.policy, o.giveUp = t.guard.capture()
	}
	if t.keyScope != nil {
		o.enterKey = t.keyScope.capture()
	}
	return o
}

// A call is one piece of background work with its continuation.
type call[R any] struct {
	*Async[R]
	*origin
	work     func(context.Context) (R, error)
	then     func(context.Context, R) error
	attempts int
}

// Go runs work on another goroutine, and later then on the task's. It waits for
// a free slot, which needs nothing of the task's goroutine.
func (a *Async[R]) Go(work func(context.Context) (R, error), then func(context.Context, R) error) {
	t := a.task
	if !t.flowing || t.work == nil {
		t.fail("", errors.New("background work cannot start from a constructor or from OnClose"))
		return
	}
	if a.acquire() {
		t.work.pending.Add(1)
		c := &call[R]{Async: a, origin: t.originNow(), work: work, then: then}
		t.work.running.Go(c.run)
	}
}

func (a *Async[R]) acquire() bool {
	select {
	case a.slots <- struct{}{}:
		return !a.task.x.isAborted()
	case <-a.task.ctx.Done():
		return false
	}
}

// run keeps its slot through the retries, so that a failing service slows the bolt down.
func (c *call[R]) run() {
	defer func() { <-c.slots }()
	t := c.task
	t.guardGoexit(c.where, func() {
		for {
			var result R
			c.attempts++
			err := Protect(func() (err error) {
				result, err = c.work(t.ctx)
				return err
			})
			if err == nil || !c.mayRetry(err) {
				t.post(func() { c.resume(result, err) })
				return
			}
			if !c.awaitRetry(err) {
				return
			}
		}
	})
}

func (c *call[R]) mayRetry(err error) bool {
	return c.policy.allowsRetry(err, c.attempts) && !c.task.x.isAborted()
}

func (c *call[R]) awaitRetry(err error) bool {
	c.task.errors.note(err, retried)
	return sleep(c.task.ctx, c.policy.backoff(c.attempts))
}

// resume runs on the task's goroutine, as if in the call that started the work.
func (c *call[R]) resume(result R, err error) {
	t := c.task
	if err == nil && c.then != nil {
		t.continuing, t.source = c.origin, c.source
		if c.enterKey != nil {
			c.enterKey()
		}
		err = Protect(func() error { return c.then(t.ctx, result) })
		t.leaveKey()
		t.continuing = nil
		if err != nil && c.mayRetry(err) {
			t.work.running.Go(func() {
				if c.awaitRetry(err) && c.acquire() {
					c.run()
				}
			})
			return
		}
	}
	t.work.pending.Add(-1)
	if err != nil && c.giveUp != nil && !t.x.isAborted() {
		err = c.giveUp(err, c.attempts)
	}
	if err != nil {
		t.fail(c.where, err)
	}
}

// post hands a continuation to the task's goroutine.
func (t *Task) post(continuation func()) {
	t.work.mu.Lock()
	t.work.ready = append(t.work.ready, continuation)
	t.work.mu.Unlock()
	offer(t.work.nonEmpty, struct{}{})
	root := t
	for root.host != nil {
		root = root.host
	}
	root.raise(signalResume)
}

// resumeFamily runs the continuations that wait for t's goroutine.
func (t *Task) resumeFamily() {
	for _, member := range t.family {
		member.resume()
	}
}

func (t *Task) resume() {
	if t.work == nil {
		return
	}
	t.work.mu.Lock()
	ready := t.work.ready
	t.work.ready = nil
	t.work.mu.Unlock()
	for _, continuation := range ready {
		if !t.x.isAborted() {
			continuation()
		}
	}
}

// settle waits for all of the task's background work, and what that starts.
func (t *Task) settle() {
	for t.work != nil && t.work.pending.Load() > 0 {
		select {
		case <-t.work.nonEmpty:
			t.resume()
		case <-t.ctx.Done():
			return
		}
	}
}
