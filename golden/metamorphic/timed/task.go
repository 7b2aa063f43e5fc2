package timed

import (
	"context"
	"fmt"
	"iter"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Parts are what a task has of types that only generated code knows, in the order declared.
type Parts struct {
	Outputs []func(plan.Tuple)
	Tables  []plan.Table
	Clocks  []plan.Clock
}

// A task has what spouts and bolts share.
type task struct {
	*topo.Task
	run     *Factory
	plan    *plan.Component
	outputs []func(plan.Tuple)
}

func (f *Factory) newTask(inner *topo.Task, parts Parts) *task {
	inner.OnCheckpoint(func(_ context.Context, id uint64) error {
		f.script.onCheckpoint(id)
		return nil
	})
	inner.OnCommit(func(_ context.Context, id uint64) error {
		f.script.onCommit(id)
		return nil
	})
	return &task{Task: inner, run: f, plan: f.plan.Component(inner.Component()), outputs: parts.Outputs}
}

func (t *task) emit(emissions []plan.Emission) {
	for _, e := range emissions {
		t.outputs[e.Output](e.Tuple)
	}
}

// violate fails the job. An error from a handler would not, since it may go to failed(…).
func (t *task) violate(format string, args ...any) {
	t.run.mu.Lock()
	defer t.run.mu.Unlock()
	if t.run.violation == nil {
		t.run.violation = fmt.Errorf("%s[%d]: %s", t.plan.Name, t.Index(), fmt.Sprintf(format, args...))
		t.run.script.stop()
	}
}

type table[K any] struct {
	*topo.Keyed[K, uint64]
	to   func(plan.Key) K
	from func(K) plan.Key
}

// Table is the part for a keyed state, given the conversions to and from its key.
func Table[K any](state *topo.Keyed[K, uint64], to func(plan.Key) K, from func(K) plan.Key) plan.Table {
	return table[K]{state, to, from}
}

func (t table[K]) Lookup(key plan.Key) (*uint64, bool) { return t.Keyed.Lookup(t.to(key)) }

func (t table[K]) Delete(key plan.Key) { t.Keyed.Delete(t.to(key)) }

func (t table[K]) All() iter.Seq2[plan.Key, *uint64] {
	return func(yield func(plan.Key, *uint64) bool) {
		t.Keyed.All()(func(key K, value *uint64) bool { return yield(t.from(key), value) })
	}
}
