package webhook

import (
	"context"
	"sync"
	"time"
)

// abandonedAfter is how long a checkpoint is awaited before another is asked for. A task
// is not told of one that has failed.
const abandonedAfter = 30 * time.Second

// A receipt tells all the requests that a task has emitted between two checkpoints
// whether they are safe.
type receipt struct {
	checkpoint uint64 // the first that has their tuples
	settled    chan struct{}
	err        error
}

func (r *receipt) settle(err error) {
	r.err = err
	close(r.settled)
}

func (r *receipt) await(ctx context.Context) error {
	select {
	case <-r.settled:
		return r.err
	case <-ctx.Done():
		return errCancelled
	}
}

// receipts has those of one task that are not settled, and asks for the checkpoints that will
// settle them. It leaves the job a pause after each, at least as long as that one took.
type receipts struct {
	askForCheckpoint func() // nil in a run without checkpoints
	leastPause       time.Duration

	mu   sync.Mutex
	open *receipt   // for what no checkpoint has yet, or nil
	held []*receipt // oldest first

	latest           uint64 // the checkpoint
	began, notBefore time.Time
	timer            *time.Timer
}

func (rs *receipts) issue() *receipt {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.open == nil {
		rs.open = &receipt{settled: make(chan struct{})}
		rs.schedule()
	}
	return rs.open
}

func (rs *receipts) onCheckpoint(_ context.Context, id uint64) error {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.open != nil {
		rs.open.checkpoint = id
		rs.open, rs.held = nil, append(rs.held, rs.open)
	}
	rs.latest, rs.began = id, time.Now()
	rs.notBefore = rs.began.Add(abandonedAfter)
	rs.schedule()
	return nil
}

func (rs *receipts) onCommit(_ context.Context, id uint64) error {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for ; len(rs.held) > 0 && rs.held[0].checkpoint <= id; rs.held = rs.held[1:] {
		rs.held[0].settle(nil)
	}
	if id == rs.latest && !rs.began.IsZero() {
		rs.notBefore = time.Now().Add(max(rs.leastPause, time.Since(rs.began)))
	}
	rs.schedule()
	return nil
}

func (rs *receipts) settleAll(err error) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, r := range rs.held {
		r.settle(err)
	}
	if rs.open != nil {
		rs.open.settle(err)
	}
	rs.open, rs.held = nil, nil
	rs.schedule()
}

func (rs *receipts) schedule() {
	if rs.timer != nil {
		rs.timer.Stop()
	}
	if rs.askForCheckpoint != nil && (rs.open != nil || len(rs.held) > 0) {
		rs.timer = time.AfterFunc(time.Until(rs.notBefore), rs.askForCheckpoint)
	}
}
