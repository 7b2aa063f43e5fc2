package workload

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A task has what spouts and bolts share.
type task struct {
	*topo.Task
	run   *Factory
	model *dsl.Component
	peers int    // the tasks of the component, this one included
	salt  uint64 // keeps components from making the same tuples

	outputs []output
	state   state

	sent, received map[link]traffic
}

// A Part is an emitter or a state of a task, whose type only generated code knows.
type Part func(*task)

func (f *Factory) newTask(inner *topo.Task, parts []Part) *task {
	t := &task{
		Task: inner, run: f, model: f.component(inner.Component()), peers: len(inner.Tasks(inner.Component())),
		salt: mix(uint64(f.Seed), hashString(inner.Component())),
		sent: map[link]traffic{}, received: map[link]traffic{},
	}
	for _, attach := range parts {
		attach(t)
	}
	f.tasks[t.ID()] = t
	t.checkState("as restored")
	return t
}

// violate fails the job. An error from a handler would not, since the bolt may skip it.
func (t *task) violate(format string, args ...any) {
	t.run.mu.Lock()
	defer t.run.mu.Unlock()
	if t.run.violation == nil {
		t.run.violation = fmt.Errorf("%s: %s", t, fmt.Sprintf(format, args...))
		t.run.script.stop()
	}
}

func (t *task) String() string { return fmt.Sprintf("%s[%d of %d]", t.model.Name, t.Index(), t.peers) }

// An output emits the tuple that a seed gives.
type output func(seed uint64)

// emit sends one tuple on each stream.
func (t *task) emit(seed uint64) {
	for i, out := range t.outputs {
		out(mix(seed, uint64(i)))
	}
}

// Output is the part for a stream that is not direct.
func Output[T any](stream string, e *topo.Emitter[T]) Part {
	return func(t *task) {
		addOutput(t, stream, func(tuple T, _ uint64) []topo.TaskID { return e.Emit(tuple) })
	}
}

// DirectOutput is the part for a direct stream. A tuple goes to one task of each subscriber.
func DirectOutput[T any](stream string, e *topo.DirectEmitter[T]) Part {
	return func(t *task) {
		addOutput(t, stream, func(tuple T, digest uint64) []topo.TaskID {
			receivers := slices.DeleteFunc(slices.Clone(e.Targets()), func(id topo.TaskID) bool {
				target := t.run.tasks[id]
				return target.Index() != ownerOf(digest, target.peers)
			})
			for _, id := range receivers {
				if err := e.EmitDirect(id, tuple); err != nil {
					t.violate("%v", err)
				}
			}
			return receivers
		})
	}
}

func addOutput[T any](t *task, stream string, send func(tuple T, digest uint64) []topo.TaskID) {
	t.outputs = append(t.outputs, func(seed uint64) {
		var tuple T
		v := reflect.ValueOf(&tuple).Elem()
		fillTuple(v, seed)
		digest := digestOf(v)
		for _, id := range send(tuple, digest) {
			note(t.sent, link{stream, id}, digest)
		}
		spoil(v)
	})
}
