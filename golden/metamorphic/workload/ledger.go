package workload

import (
	"fmt"
	"maps"
	"slices"
	"sync"
)

// books are what bolts have counted.
type books struct {
	tallies Tallies
	// balances have what went into a state less what came out, so each ends as 0.
	balances Tallies
}

func newBooks() books { return books{Tallies{}, Tallies{}} }

// A ledger is the sink of all bolts, and outlives their runs. It commits in two
// phases, so that a bolt needs no state to be counted exactly once.
type ledger struct {
	mu        sync.Mutex
	published []books
	staged    map[uint64][]books // by checkpoint
	// recovering lasts until a restarted run says which checkpoint it has restored.
	recovering bool
}

func (l *ledger) open(restart bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.recovering = restart; !restart {
		l.staged = map[uint64][]books{}
	}
}

func (l *ledger) publish(b books) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.published = append(l.published, b)
}

func (l *ledger) stage(id uint64, b books) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.recovering {
		return fmt.Errorf("checkpoint %d began, and OnCommit has not been called for a restored one", id)
	}
	l.staged[id] = append(l.staged[id], b)
	return nil
}

func (l *ledger) commit(id uint64) {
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

// audit returns the tallies of a job that has finished.
func (l *ledger) audit() (Tallies, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.staged) > 0 {
		return nil, fmt.Errorf("the checkpoints %v were never committed", slices.Sorted(maps.Keys(l.staged)))
	}
	total := newBooks()
	for _, b := range l.published {
		total.tallies.merge(b.tallies)
		total.balances.merge(b.balances)
	}
	for name, balance := range total.balances {
		if balance.Sum != 0 {
			return nil, fmt.Errorf("the %s does not hold what %d tuples put in it", name, balance.Count)
		}
	}
	return total.tallies, nil
}
