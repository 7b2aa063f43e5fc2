package worker

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/nats/natserr"
)

const (
	// defaultLeaseTTL is how long the server keeps a lease, and so how long a job
	// waits for a killed worker that has no parent to [Evict] it.
	defaultLeaseTTL = 5 * time.Second
	// leaseMargin is how much sooner its holder stops relying on it, counted from
	// when it sent the renewal.
	leaseMargin = 500 * time.Millisecond
	// renewalPeriod is short, so that almost all of the term is there for a stall.
	renewalPeriod = 500 * time.Millisecond
	// releaseTimeout bounds a courtesy: the lease would expire anyway.
	releaseTimeout = time.Second
)

// A leaseTerm is an unbroken time for which a process is sure to own a slot.
type leaseTerm struct {
	slot  int
	ended context.Context
	end   context.CancelFunc

	mu       sync.Mutex
	deadline time.Time
	timer    *time.Timer
}

func newLeaseTerm(slot int, deadline time.Time) *leaseTerm {
	ended, end := context.WithCancel(context.Background())
	return &leaseTerm{slot: slot, ended: ended, end: end, deadline: deadline, timer: time.AfterFunc(time.Until(deadline), end)}
}

// holds reads the clock, since a process that wakes from a freeze may get here before the timer fires.
func (t *leaseTerm) holds() bool {
	if t == nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !time.Now().Before(t.deadline) {
		t.end()
	}
	return t.ended.Err() == nil
}

func (t *leaseTerm) extend(deadline time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.deadline = deadline
	t.timer.Reset(time.Until(deadline))
}

func (t *leaseTerm) lapse() error {
	return loss{fmt.Errorf("worker %d could not renew its lease in time", t.slot)}
}

const noSlot = -1

// A lease claims a slot as soon as one is free, and keeps it.
type lease struct {
	registry *registry
	workers  int
	changed  chan struct{}
	cancel   context.CancelFunc
	done     chan struct{}

	// Only the goroutine uses these, until it is done.
	slot     int // that may be ours: the answer to a write can get lost
	revision uint64
	written  claim

	mu      sync.Mutex
	claim   claim
	held    *leaseTerm
	failure error // of the latest try
}

func keepLease(g *registry, process string, run uint64, workers int) *lease {
	ctx, cancel := context.WithCancel(context.Background())
	l := &lease{
		registry: g, workers: workers, changed: make(chan struct{}, 1), cancel: cancel, done: make(chan struct{}),
		slot: noSlot, claim: claim{Process: process, Run: run, Child: g.parent.child()},
	}
	go func() {
		defer close(l.done)
		for ctx.Err() == nil {
			err := g.persist(ctx, l.renew)
			l.mu.Lock()
			l.failure = err
			l.mu.Unlock()
			select {
			case <-time.After(renewalPeriod):
			case <-l.changed:
			case <-ctx.Done():
			}
		}
	}()
	return l
}

// term returns nil if the process has no slot just now, and an error if NATS refuses it one.
func (l *lease) term() (*leaseTerm, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.held.holds() {
		return nil, l.failure
	}
	return l.held, nil
}

// offer tells worker 0 that this process is done with the epoch.
func (l *lease) offer(after uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.claim.Ready && l.claim.After == after {
		return
	}
	l.claim.Ready, l.claim.After = true, after
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

func (l *lease) renew(ctx context.Context) error {
	if l.revision == 0 {
		if err := l.find(ctx); err != nil || l.slot == noSlot {
			return err
		}
	}
	l.mu.Lock()
	c := l.claim
	l.mu.Unlock()
	deadline := time.Now().Add(l.registry.leaseTTL - leaseMargin)
	var err error
	if l.revision, err = put(ctx, l.registry.leases, slotKey(l.slot), c, l.revision); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held.holds() {
		l.held.extend(deadline)
	} else {
		l.held, l.written = newLeaseTerm(l.slot, deadline), claim{}
	}
	if c != l.written {
		l.written = c
		l.registry.parent.announce()
	}
	return nil
}

// find looks for the slot to write to: the one that this process has, or else a free one.
func (l *lease) find(ctx context.Context) error {
	if l.slot != noSlot {
		if mine, err := l.recall(ctx); mine || err != nil {
			return err
		}
		l.giveUp()
	}
	for slot := range l.workers {
		c, err := l.registry.claimOn(ctx, slot)
		if err != nil {
			return err
		}
		if c.revision == 0 {
			l.slot = slot
			break
		}
	}
	return nil
}

// recall reports whether the slot has this process's claim, and notes its revision if so.
func (l *lease) recall(ctx context.Context) (bool, error) {
	c, err := l.registry.claimOn(ctx, l.slot)
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil || c.Process != l.claim.Process {
		return false, err
	}
	l.revision = c.revision
	return true, nil
}

func (l *lease) giveUp() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held != nil {
		l.held.end()
	}
	l.slot, l.revision, l.held = noSlot, 0, nil
}

// release frees the slot for a successor.
func (l *lease) release() {
	l.cancel()
	<-l.done
	defer l.giveUp()
	if l.slot == noSlot || !l.registry.nc.IsConnected() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	// A renewal that was cut short may yet land between the read and the delete.
	for {
		if mine, _ := l.recall(ctx); !mine {
			return
		}
		if err := l.registry.leases.Delete(ctx, slotKey(l.slot), jetstream.LastRevision(l.revision)); !natserr.IsConflict(err) {
			return
		}
	}
}
