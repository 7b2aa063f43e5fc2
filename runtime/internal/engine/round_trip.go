package engine

import (
	"fmt"

	"github.com/topoc-dev/topoc/internal/wire"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// A round trip takes tuples until it has this many bytes, which stay in the nearest caches.
const (
	roundTripBytes  = 16 << 10
	roundTripTuples = 1024
)

// A roundTrip serializes the tuples of a link within one process, before their consumer gets them.
// Like a link to another worker it does so in batches, and so is for tuples that need no copy.
type roundTrip[T any] struct {
	to      link.Consumer[T]
	stream  *Stream[T]
	errs    *errorContext // the sender's
	buffer  []byte
	decoder wire.Decoder
	decoded int // of the tuples that come next
}

func (r *roundTrip[T]) Consume(tuples []T, from link.SenderID) int {
	if r.decoded == 0 {
		r.replace(tuples[:min(len(tuples), roundTripTuples)])
	}
	if r.decoded == 0 {
		return 0 // the run has failed
	}
	n := r.to.Consume(tuples[:min(r.decoded, len(tuples))], from)
	r.decoded -= n
	return n
}

// replace puts in place of the first few tuples what their bytes decode to.
func (r *roundTrip[T]) replace(tuples []T) {
	defer r.errs.failOnPanic()
	appendTuple, decode := r.stream.Append, r.stream.Decode
	b, n := r.buffer, 0
	var err error
	for ; n < len(tuples) && len(b) < roundTripBytes && err == nil; n++ {
		b, err = appendTuple(tuples[n], b)
	}
	if err == nil {
		r.buffer = wire.Reusable(b)
		r.decoder.Reset(b)
		clear(tuples[:n])
		for i := range n {
			decode(&tuples[i], &r.decoder)
		}
		err = r.decoder.Finish()
	}
	if err != nil {
		r.errs.Fail(fmt.Errorf("serializing: %w", err))
		return
	}
	r.decoded = n
}
