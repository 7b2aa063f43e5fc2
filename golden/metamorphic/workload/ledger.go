package workload

import (
	"fmt"
	"maps"
	"slices"
	"sync"
)

// A Ledger is the sink of all bolts, and outlives their runs. It commits in two
// phases, so that a bolt needs no state to be counted exactly once.
type Ledger[B any] struct {
	mu        sync.Mutex
	published []B
	staged    map[uint64][]B // by checkpoint
	// recovering lasts until a restarted run says which checkpoint it has restored.
	recovering bool
}

// Open begins a run.
func (l *Ledger[B]) Open(restart bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.recovering = restart; !restart {
		l.staged = map[uint64][]B{}
	}
}

// Publish is for a run without checkpoints.
func (l *Ledger[B]) Publish(b B) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.published = append(l.published, b)
}

// Stage takes what a task has gathered since its last checkpoint.
func (l *Ledger[B]) Stage(id uint64, b B) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.recovering {
		return fmt.Errorf("checkpoint %d began, and OnCommit has not been called for a restored one", id)
	}
	l.staged[id] = append(l.staged[id], b)
	return nil
}

// Commit publishes what was staged up to a checkpoint. After a restart it drops the rest.
func (l *Ledger[B]) Commit(id uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for stagedID, staged := range l.staged {
		if stagedID <= id {
			l.published = append(l.published, staged...)
		}
		if stagedID <= id || l.recovering {
			delete(l.staged, stagedID)
		}
	}
	l.recovering = false
}

// Published returns the output of a job that has finished.
func (l *Ledger[B]) Published() ([]B, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.staged) > 0 {
		return nil, fmt.Errorf("the checkpoints %v were never committed", slices.Sorted(maps.Keys(l.staged)))
	}
	return l.published, nil
}
