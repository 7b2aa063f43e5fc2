package topoimpl

import (
	"encoding/binary"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A Policy says what a bolt does when a handler fails.
type Policy = engine.Policy

func failedName(stream string) string { return "failed(" + stream + ")" }

// Failed returns the stream of the tuples of s that a bolt could not handle.
func Failed[T any](s Stream[T]) Stream[topo.Failed[T]] {
	failed := Stream[topo.Failed[T]]{
		Name: failedName(s.Name),
		Append: func(f topo.Failed[T], b []byte) ([]byte, error) {
			b = binary.LittleEndian.AppendUint64(AppendString(b, f.Err), uint64(f.Attempts))
			return s.Append(f.Tuple, b)
		},
		Decode: func(f *topo.Failed[T], d *Decoder) {
			f.Err, f.Attempts = d.Text(), int(d.Uint64())
			s.Decode(&f.Tuple, d)
		},
		Size: func(f topo.Failed[T]) int {
			if s.Size == nil {
				return len(f.Err)
			}
			return len(f.Err) + s.Size(f.Tuple)
		},
	}
	if s.Time != nil {
		failed.Time = func(f *topo.Failed[T]) *time.Time { return s.Time(&f.Tuple) }
	}
	if s.TimeOf != nil {
		failed.TimeOf = func(f topo.Failed[T]) int64 { return s.TimeOf(f.Tuple) }
	}
	if s.Copy != nil {
		failed.Copy = func(f topo.Failed[T], c *Copier) topo.Failed[T] {
			f.Tuple = s.Copy(f.Tuple, c)
			return f
		}
	}
	return failed
}

// DeadLetters is the Failed of a [Subscription] whose bolt has that [Failed]
// stream as an output.
func DeadLetters[T any](t *topo.Task, stream string) func(tuple T, err string, attempts int) {
	out := Emitter[topo.Failed[T]](t, failedName(stream))
	return func(tuple T, err string, attempts int) {
		out.Emit(topo.Failed[T]{Tuple: tuple, Err: err, Attempts: attempts})
	}
}
