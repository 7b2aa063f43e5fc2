package engine

import (
	"errors"
	"fmt"
	"slices"
)

// An emitter is an [*Emitter] of any tuple type.
type emitter interface {
	streamName() string
	emitted() uint64
	newRouters()
	start()
	keep() soloOutput
	refuse(reason error)
}

// An Emitter sends one task's tuples of one stream.
type Emitter[T any] struct {
	_     cacheLinePad
	emit  route[T]
	count counter

	site
	stream  Stream[T]
	edges   []*edge[T]
	copier  *copier[T]
	targets []TaskID
	refusal error // why emitting is not possible now

	// For tests.
	tap      func(T)
	detached bool // the receivers do not run
	_        cacheLinePad
}

// A route delivers a tuple, and returns the tasks that it went to.
type route[T any] = func(T) []TaskID

func (s Stream[T]) newEmitter(t *Task) emitter {
	e := &Emitter[T]{site: site{task: t, where: "emitting " + s.Name}, stream: s}
	e.copier = &copier[T]{site: &e.site, stream: s}
	e.refuse(errors.New("a constructor cannot emit"))
	return e
}

// EmitterOf returns the task's emitter for a stream that it has as an output.
func EmitterOf[T any](t *Task, stream string) *Emitter[T] {
	return t.emitter(stream).(*Emitter[T])
}

func (t *Task) emitter(stream string) emitter {
	return t.emitters[slices.IndexFunc(t.emitters, func(e emitter) bool { return e.streamName() == stream })]
}

// Emit delivers t, and returns the tasks that it went to.
func (e *Emitter[T]) Emit(t T) []TaskID { return e.emit(t) }

// EmitDirect delivers t to one task.
func (e *Emitter[T]) EmitDirect(to TaskID, t T) error {
	if e.refusal != nil {
		e.fail(e.refusal)
		return nil
	}
	e.task.BeginStep()
	subscribes := false
	for _, edge := range e.edges {
		if i, ok := edge.indexOf(to); ok {
			if !e.detached {
				edge.send(i, t)
			}
			subscribes = true
		}
	}
	if !subscribes {
		return fmt.Errorf("task %d does not subscribe to %s from %s", to, e.stream.Name, e.task.stage.Name)
	}
	if e.tap != nil {
		e.tap(t)
	}
	e.count.increment()
	return nil
}

// Targets returns the tasks that subscribe, in ascending order.
func (e *Emitter[T]) Targets() []TaskID {
	if e.targets == nil {
		for _, edge := range e.edges {
			e.targets = append(e.targets, edge.ids...)
		}
		slices.Sort(e.targets)
		e.targets = slices.Clip(slices.Compact(e.targets))
	}
	return e.targets
}

func (e *Emitter[T]) streamName() string { return e.stream.Name }
func (e *Emitter[T]) emitted() uint64    { return e.count.load() }

func (t *Task) emitted() (total uint64) {
	for _, e := range t.emitters {
		total += e.emitted()
	}
	return total
}

// refuse makes emitting a failure, since the tuple would be lost.
func (e *Emitter[T]) refuse(reason error) {
	e.refusal = reason
	e.emit = func(T) []TaskID {
		e.fail(reason)
		return nil
	}
}

func (e *Emitter[T]) newRouters() {
	for _, edge := range e.edges {
		if edge.by.Kind == Custom && !e.task.x.isAborted() {
			edge.newRouter()
		}
	}
}

// start builds the code that Emit runs, once every handler and router exists.
func (e *Emitter[T]) start() {
	e.refusal, e.emit = nil, e.routes()
	if route := e.emit; e.tap != nil {
		e.emit = func(t T) []TaskID {
			e.tap(t)
			return route(t)
		}
	}
	if s, route := e.task.spout, e.emit; s != nil && s.inSteps {
		e.emit = func(t T) []TaskID {
			s.beginStep()
			return route(t)
		}
	}
}

func (e *Emitter[T]) routes() route[T] {
	if len(e.edges) == 1 {
		return e.edges[0].route(&e.count, nil)
	}
	// Each route counts; only the total is wanted here.
	state := &struct {
		_         cacheLinePad
		delivered counter
		ids       []TaskID
		_         cacheLinePad
	}{}
	hashes := sharedHashes(e.edges)
	routes := make([]route[T], len(e.edges))
	for i, edge := range e.edges {
		routes[i] = edge.route(&state.delivered, hashes[i])
	}
	return func(t T) []TaskID {
		e.count.increment()
		state.ids = state.ids[:0]
		for _, route := range routes {
			state.ids = append(state.ids, route(t)...)
		}
		return slices.Clip(state.ids)
	}
}
