package engine

import (
	"sync"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// A mark stands between two tuples of a link, and needs no credit.
//
// Marks move through a topology in waves, from the spouts down: a task acts on
// one when it has come on all of its links, and then passes it on. A wave starts
// only when the one before has passed every task or has been abandoned.
type mark struct {
	Wave       uint64
	Do         action
	Checkpoint uint64
}

// An action is a set of things that a task does at a mark, in this order.
type action uint8

const (
	doStopTicks action = 1 << iota
	doDrain
	doSnapshot
	doCommit
	doClose
)

func (m mark) has(a action) bool { return m.Do&a != 0 }

// canFollow reports whether a mark from another worker makes sense in this run.
func (x *execution) canFollow(m mark) bool {
	return m.Do < 2*doClose && (x.checkpointing || !m.has(doSnapshot|doCommit))
}

// pass takes a mark through the tasks of t's goroutine.
func (t *Task) pass(m mark) {
	for _, member := range t.family {
		member.act(m)
	}
}

// act tells the receivers of the mark only after the task's hooks have run, so
// that they get what the hooks emit, and so that tasks end upstream first.
func (t *Task) act(m mark) {
	t.settle()
	if m.has(doDrain) {
		t.drain()
	}
	if m.has(doSnapshot) {
		t.callCheckpointHooks("in OnCheckpoint", t.onCheckpoint, m.Checkpoint)
	}
	if m.has(doCommit) {
		t.commit(m.Checkpoint)
	}
	t.settle()
	if m.has(doClose) {
		t.close()
	}
	if t.x.isAborted() {
		return
	}
	for _, p := range t.ports {
		p.place(m)
	}
	var taken snapshot
	if m.has(doSnapshot) {
		taken = t.snapshot()
	}
	t.x.passed(m, taken)
}

// drain runs the OnDrain hooks, and those that they add.
func (t *Task) drain() {
	for len(t.onDrain) > 0 {
		hook := t.onDrain[0]
		t.onDrain = t.onDrain[1:]
		t.callHook("in OnDrain", func() error { return hook(t.ctx) })
		t.settle()
	}
}

// A snapshot is the state of some tasks.
type snapshot struct {
	sections    []checkpoint.Section
	commitHooks bool
}

// A tally counts who in this worker has seen the latest wave.
type tally struct {
	mu    sync.Mutex
	wave  uint64
	count int
	snapshot
}

// add returns the worker's snapshot, and true, to the last of want callers.
func (t *tally) add(m mark, s snapshot, want int) (snapshot, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if m.Wave < t.wave {
		return snapshot{}, false
	}
	if m.Wave > t.wave {
		t.wave, t.count, t.snapshot = m.Wave, 0, snapshot{}
	}
	t.sections = append(t.sections, s.sections...)
	t.commitHooks = t.commitHooks || s.commitHooks
	if t.count++; t.count < want {
		return snapshot{}, false
	}
	s, t.snapshot = t.snapshot, snapshot{}
	return s, true
}

// passed is called by each task for each wave, and once for its command, so
// that a worker with no task reports too. Nothing counts after an abort,
// because tuples may have been dropped.
func (x *execution) passed(m mark, s snapshot) {
	all, last := x.tally.add(m, s, len(x.local)+1)
	if !last || x.isAborted() || x.isAbandoned(m) {
		return
	}
	x.report(report{Kind: reportPassed, Wave: m.Wave})
	if m.has(doSnapshot) {
		x.background(func() { x.save(m, all) })
	}
}

func (x *execution) isAbandoned(m mark) bool { return m.Wave <= x.abandoned.Load() }
