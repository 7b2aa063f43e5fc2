package engine

import (
	"fmt"
	"time"

	"github.com/topoc-dev/topoc/internal/wire"
	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// A Place says where a tuple stands among those of its window. It has no name
// of its own, so that package topoimpl can declare the same type.
type Place = struct {
	At     int64
	Origin string
	Number uint64
}

// A Window is a component that keeps an accumulator A of the Ts of each key K, and emits Rs.
// Package topoimpl describes its fields.
type Window[T any, K comparable, A, R any] struct {
	Aggregation[T, K, A]
	Name, Was   string
	Parallelism int
	Input       Subscription[T]
	Output      Stream[R]
	Result      func(result *R, key K, start, end time.Time, total *A) error
}

// An Aggregation is the part of a [Window] that its senders know too.
type Aggregation[T any, K comparable, A any] struct {
	Shape                eventtime.Shape
	Key                  StateKey[K]
	KeyOf                func(*T) K
	Aggregates, Type     string
	TimedBy              string
	Codec                Codec[A]
	Size                 func(A) int
	Add                  func(*A, *T, *Place)
	Merger               eventtime.Merger[A]
	UsesOrigin, KeepsAll bool
}

// Component returns the window as a bolt.
func (w Window[T, K, A, R]) Component() Component {
	if w.KeyOf == nil {
		w.KeyOf = func(*T) (none K) { return none }
		w.Key.Codec = Codec[K]{Append: func(_ K, b []byte) ([]byte, error) { return b, nil }, Decode: func(*K, *wire.Decoder) {}}
	}
	w.Input.window = windowInput[T]{usesOrigin: w.UsesOrigin, combines: !w.KeepsAll, connect: w.connect}
	return Component{
		Name: w.Name, Was: w.Was, Operator: "window", Parallelism: w.Parallelism,
		Inputs: []Input{w.Input}, Outputs: []Output{w.Output}, States: []State{windowState[T, K, A]{&w.Aggregation, w.Input.Stream.field(), w.Input.Stream.Name}},
		New: w.construct,
	}
}

func (w Window[T, K, A, R]) construct(t *Task) error {
	o, out := openWindowsOf[T, K, A](t), EmitterOf[R](t, w.Output.Name)
	t.code.handlers[0].(*subscriber[T]).operator = o.add
	o.emit = func(key K, start, end time.Time, total *A) bool {
		var result R
		if err := w.Result(lend(&result), key, start, end, total); err != nil {
			t.failures.fail(fmt.Sprintf("closing its window from %s to %s", stamp(start), stamp(end)), err)
		} else {
			out.emit(result)
		}
		return !t.life.isAborted()
	}
	return w.Shape.Err()
}

// openWindows are one task's share of a window. They belong to the chain's goroutine.
type openWindows[T any, K comparable, A any] struct {
	_ cacheLinePad
	*Aggregation[T, K, A]
	task    *Task
	closing *errorContext
	field   eventtime.Field[T]
	windows eventtime.Windows[K, A]
	emit    eventtime.Emit[K, A]
	// The places of the latest tuple that had a split, and of the latest that had none.
	place, nowhere Place
	due            int64 // what next has returned
	_              cacheLinePad
}

func openWindowsOf[T any, K comparable, A any](t *Task) *openWindows[T, K, A] {
	return t.state.declared[0].(*openWindows[T, K, A])
}

// add takes tuples that their sender has not combined.
func (o *openWindows[T, K, A]) add(tuples []T, origin string) {
	field, place, step := o.field, &o.place, uint64(1)
	if place.Origin = origin; !eventtime.HasSplit(origin) {
		place, step = &o.nowhere, 0
	}
	for i := range tuples {
		tuple := &tuples[i]
		if field.IsDerived() {
			place.At = field.Derive(*tuple)
		} else {
			place.At = field.In(tuple).UnixNano()
		}
		place.Number += step
		a, _ := o.windows.Get(o.KeyOf(tuple), eventtime.Span{First: place.At, Last: place.At})
		o.Add(a, tuple, place)
	}
	o.show()
}

// merge takes over an accumulator.
func (o *openWindows[T, K, A]) merge(p *partial[K, A]) {
	if a, isNew := o.windows.Get(p.Key, p.Value.span); isNew {
		*a = p.Value.accumulator
	} else {
		o.Merger.Merge(a, &p.Value.accumulator)
	}
}

func (o *openWindows[T, K, A]) next(before int64) (_ int64, ok bool) {
	o.task.current.input = o.closing
	o.due, ok = o.windows.Next(before)
	return o.due, ok
}

func (o *openWindows[T, K, A]) release(a *agenda) {
	a.begin(o.due)
	o.windows.Close(o.emit)
}

func (o *openWindows[T, K, A]) show() { o.task.meter.windows.Set(uint64(o.windows.Len())) }

// A partialLink is the consumer of a link that carries what a sender has combined.
type partialLink[T any, K comparable, A any] struct {
	linkClock
	to     *openWindows[T, K, A]
	errs   *errorContext
	tuples *link.Counter
}

func (l *partialLink[T, K, A]) OnOrigin(string) {}

func (l *partialLink[T, K, A]) Consume(partials []partial[K, A], _ link.SenderID) (n int) {
	defer l.errs.failOnPanic()
	tuples := l.tuples.Own()
	for i := range partials {
		p := &partials[i]
		l.to.merge(p)
		tuples += p.Value.tuples
	}
	l.tuples.Set(tuples)
	l.to.show()
	return len(partials)
}
