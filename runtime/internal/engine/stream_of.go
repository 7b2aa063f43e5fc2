package engine

import "github.com/topoc-dev/topoc/internal/wire"

// A streamer is an [Output] or an [Input] whose tuples are Ts.
type streamer[T any] interface{ functions() Stream[T] }

func (s Stream[T]) functions() Stream[T]       { return s }
func (s Subscription[T]) functions() Stream[T] { return s.Stream }

// StreamOf returns a stream of the task's topology whose tuples are Ts. All such have one format.
func StreamOf[T any](t *Task) (_ Stream[T], ok bool) {
	for _, c := range t.plan.graph.components {
		for _, output := range c.Outputs {
			if s, ok := output.(streamer[T]); ok {
				return s.functions(), true
			}
		}
		for _, input := range c.Inputs {
			if s, ok := input.(streamer[T]); ok {
				return s.functions(), true
			}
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
