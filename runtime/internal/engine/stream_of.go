package engine

import "github.com/topoc-dev/topoc/internal/wire"

// StreamOf returns a stream of the task's topology whose tuples are Ts. The task's own comes first, since
// two streams of one Go struct differ in format if only one, not being shared, sees a type's serializer.
func StreamOf[T any](t *Task) (_ Stream[T], ok bool) {
	s, ok := componentStream[T](t.stage.Component)
	for all := t.plan.graph.components; !ok && len(all) > 0; all = all[1:] {
		s, ok = componentStream[T](&all[0])
	}
	return s, ok
}

func componentStream[T any](c *Component) (_ Stream[T], ok bool) {
	for _, input := range c.Inputs {
		if s, ok := input.(Subscription[T]); ok {
			return s.Stream, true
		}
	}
	for _, output := range c.Outputs {
		if s, ok := output.(Stream[T]); ok {
			return s, true
		}
	}
	return Stream[T]{}, false
}

// Unmarshaler returns a function, for one goroutine, that replaces a tuple with the one that is all of data.
func Unmarshaler[T any](s Stream[T]) func(data []byte, tuple *T) error {
	var d wire.Decoder
	return func(data []byte, tuple *T) error {
		*tuple = *new(T)
		d.Reset(data)
		s.Decode(tuple, &d)
		return d.Finish()
	}
}
