package engine

import (
	"errors"
	"maps"
	"slices"
	"sync"
)

// A backlogBoard knows which components have a long [backlog], on any worker, and has
// this worker's chains upstream of them wait. Any goroutine may use it.
type backlogBoard struct {
	workers *workerSet

	mu       sync.Mutex
	own      map[string]int // chains, by their head's name
	byWorker [][]string
}

func (b *backlogBoard) init(w *workerSet) {
	b.workers, b.own, b.byWorker = w, map[string]int{}, make([][]string, len(w.peers))
}

// note is told that a chain of this worker has a long backlog, or no longer has.
func (b *backlogBoard) note(head *stage, isLong bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if isLong {
		b.own[head.Name]++
	} else if b.own[head.Name]--; b.own[head.Name] == 0 {
		delete(b.own, head.Name)
	}
	if w := b.workers; len(b.own) != len(b.byWorker[w.self]) {
		names := slices.AppendSeq([]string{}, maps.Keys(b.own))
		for p := range w.others() {
			p.post(control{Backlogs: &names})
		}
		b.update(w.self, names)
	}
}

// hear takes all that another worker has.
func (b *backlogBoard) hear(worker int, names []string) error {
	if slices.ContainsFunc(names, func(name string) bool { return b.workers.plan.byName[name] == nil }) {
		return errors.New("a backlog of an unknown component")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.update(worker, names)
	return nil
}

func (b *backlogBoard) update(worker int, names []string) {
	b.byWorker[worker] = names
	p := b.workers.plan
	var behind []*stage
	for _, name := range slices.Concat(b.byWorker...) {
		behind = append(behind, p.byName[name])
	}
	upstream := reach(behind, func(s *stage) (senders []*stage) {
		for _, input := range s.Inputs {
			senders = append(senders, p.sendersOf(input)...)
		}
		return senders
	})
	for _, c := range b.workers.tasks.chains {
		if isHeld := slices.Contains(upstream, c.head().stage); c.backlog.isHeld.Swap(isHeld) != isHeld {
			c.raise(signalBacklog)
		}
	}
}

func (b *backlogBoard) hasAny() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(slices.Concat(b.byWorker...)) > 0
}
