package coordinator

import (
	"sync"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// An Ack is what some tasks have to say of a barrier that they have passed on.
type Ack struct {
	Sections    []checkpoint.Section
	Shares      []checkpoint.Saved // whose files may still be on their way
	CommitHooks bool
	// Declined says that the sections must not become part of a checkpoint.
	Declined bool
}

// PendingAcks gathers one worker's acknowledgements of the latest round, from any goroutine.
type PendingAcks struct {
	// Want is the number that each round needs.
	Want int

	mu    sync.Mutex
	round uint64
	count int
	all   Ack
}

// Add returns the sum of a round's acknowledgements, and true, to the caller
// that brings the last. A later round discards an earlier one.
func (p *PendingAcks) Add(round uint64, ack Ack) (all Ack, complete bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if round < p.round {
		return Ack{}, false
	}
	if round > p.round {
		p.round, p.count, p.all = round, 0, Ack{}
	}
	p.all.Sections = append(p.all.Sections, ack.Sections...)
	p.all.Shares = append(p.all.Shares, ack.Shares...)
	p.all.CommitHooks = p.all.CommitHooks || ack.CommitHooks
	p.all.Declined = p.all.Declined || ack.Declined
	if p.count++; p.count < p.Want {
		return Ack{}, false
	}
	all, p.all = p.all, Ack{}
	return all, true
}
