package webhook

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// A queue has a handler's requests, from their first byte to their answer, and knows the
// tasks that take them.
//
// Invariants:
//
//  1. bytes is the length of all bodies that are being read or waiting.
//  2. No request waits while there is no task.
//  3. filled is closed exactly while a request waits.
type queue struct {
	maxRequests, maxBytes int

	mu              sync.Mutex
	tasks           []*topo.Task
	requests, bytes int
	waiting         []*request
	filled          chan struct{}
}

// A request has a place in a queue until it is released.
type request struct {
	queue *queue
	taken chan *receipt // is closed if no task will take it

	// These change under the queue's lock.
	body                  []byte
	isWaiting, isReleased bool
}

func newQueue(maxRequests, maxBytes int) *queue {
	return &queue{maxRequests: maxRequests, maxBytes: maxBytes, filled: make(chan struct{})}
}

func (q *queue) join(t *topo.Task) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.tasks) > 0 && q.tasks[0].Component() != t.Component() {
		return fmt.Errorf("the webhook.Handler serves spout %s already; make one for each spout", q.tasks[0].Component())
	}
	q.tasks = append(q.tasks, t)
	return nil
}

func (q *queue) leave(t *topo.Task) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.tasks = slices.DeleteFunc(q.tasks, func(each *topo.Task) bool { return each == t })
	for len(q.tasks) == 0 && len(q.waiting) > 0 {
		close(q.remove(0).taken)
	}
}

// isFirst reports whether no task of the queue has a lower index.
func (q *queue) isFirst(t *topo.Task) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return !slices.ContainsFunc(q.tasks, func(other *topo.Task) bool { return other.Index() < t.Index() })
}

// admit reserves no bytes, so that a slow sender holds only those that it has sent.
func (q *queue) admit(announcedSize int) (*request, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case len(q.tasks) == 0:
		return nil, errNotRunning
	case q.requests == q.maxRequests || announcedSize > q.maxBytes-q.bytes:
		return nil, errFull
	}
	q.requests++
	return &request{queue: q, taken: make(chan *receipt, 1)}, nil
}

// Write adds to the body.
func (r *request) Write(p []byte) (int, error) {
	q := r.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case r.isReleased:
		return 0, errTooSlow
	case len(p) > q.maxBytes-q.bytes:
		return 0, errFull
	}
	q.bytes, r.body = q.bytes+len(p), append(r.body, p...)
	return len(p), nil
}

// submit offers the whole body to the tasks.
func (r *request) submit() error {
	q := r.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.tasks) == 0 {
		return errNotRunning
	}
	if r.isWaiting, q.waiting = true, append(q.waiting, r); len(q.waiting) == 1 {
		close(q.filled)
	}
	return nil
}

// await returns nil once the request's tuples are safe.
func (r *request) await(ctx context.Context) error {
	select {
	case receipt, ok := <-r.taken:
		if !ok {
			return errStopped
		}
		return receipt.await(ctx)
	case <-ctx.Done():
		return errCancelled
	}
}

// release withdraws a request that no task has taken. It may be called twice.
func (r *request) release() {
	q := r.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if r.isReleased {
		return
	}
	if r.isWaiting {
		q.remove(slices.Index(q.waiting, r))
	}
	r.dropBody()
	r.isReleased = true
	q.requests--
}

// take returns the oldest waiting body, or nil. Its request gets the receipt that issue returns.
func (q *queue) take(issue func() *receipt) []byte {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return nil
	}
	r := q.remove(0)
	r.taken <- issue()
	return r.dropBody()
}

// backlog returns how many requests wait, and a channel that is closed once any does.
func (q *queue) backlog() (int, <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting), q.filled
}

func (q *queue) remove(i int) *request {
	r := q.waiting[i]
	if r.isWaiting, q.waiting = false, slices.Delete(q.waiting, i, i+1); len(q.waiting) == 0 {
		q.filled = make(chan struct{})
	}
	return r
}

func (r *request) dropBody() []byte {
	body := r.body
	r.queue.bytes, r.body = r.queue.bytes-len(body), nil
	return body
}
