package engine

import "fmt"

// An edge is one subscription as one sending task sees it.
type edge[T any] struct {
	*Emitter[T]
	by      Grouping[T]
	ids     []TaskID // of the receivers
	outlets []outlet[T]
	// encoded stands in for the outlets to other workers, if tuples need a copy.
	encoded []*outlet[encodedTuple]
	// plain says that a tuple goes into its batch by assignment.
	plain  bool
	fused  *subscriber[T] // in place of outlets
	router Router[T]
}

func (e *edge[T]) indexOf(id TaskID) (int, bool) {
	i := int(id) - int(e.ids[0])
	return i, i >= 0 && i < len(e.ids)
}

// one returns the result of an Emit that went to receiver i alone.
func (e *edge[T]) one(i int) []TaskID { return e.ids[i : i+1 : i+1] }

// send gives receiver i a tuple of its own.
func (e *edge[T]) send(i int, t T) {
	if e.encoded != nil && e.encoded[i] != nil {
		e.sendEncoded(e.encoded[i], t)
		return
	}
	out, size := &e.outlets[i], 0
	if !e.plain {
		var ok bool
		if t, size, ok = e.copier.copy(t, out.serialize); !ok {
			return
		}
	}
	if e.stream.Size != nil {
		size += e.stream.Size(t)
	}
	out.push(t, size)
}

// An encodedTuple lies in the bytes of its batch.
type encodedTuple []byte

func (t encodedTuple) appendTo(b []byte) ([]byte, error) { return append(b, t...), nil }

// sendEncoded spares a tuple for another worker its copy: the bytes serve as one.
func (e *edge[T]) sendEncoded(out *outlet[encodedTuple], t T) {
	if out.isFull() && !out.nextBatch() {
		return
	}
	defer e.failOnPanic()
	b := out.open
	grown, err := e.stream.Append(t, b.encoded)
	if err != nil {
		e.fail(fmt.Errorf("serializing: %w", err))
		return
	}
	own := grown[len(b.encoded):]
	b.encoded = grown
	out.push(own, len(own))
}
