package engine

import (
	"fmt"

	"github.com/topoc-dev/topoc/internal/wire"
)

// A copier makes the tuples that receivers own. It belongs to one goroutine.
type copier[T any] struct {
	_       cacheLinePad
	errs    *errorContext
	stream  Stream[T]
	custom  wire.Copier
	buffer  []byte
	decoder wire.Decoder
	decoded T // a field, because a local would escape
	_       cacheLinePad
}

// copy returns a copy of t, and the bytes of it that Stream.Size cannot see.
// If a user's serializer fails, it ends the run and returns false.
func (c *copier[T]) copy(t T, serialize bool) (copied T, hidden int, ok bool) {
	defer c.errs.failOnPanic()
	var err error
	switch {
	case serialize:
		copied, hidden, err = c.roundTrip(t)
	case c.stream.Copy != nil:
		copied = c.stream.Copy(t, &c.custom)
		hidden, err = c.custom.Take()
	default:
		copied = t
	}
	if err != nil {
		c.errs.Fail(fmt.Errorf("serializing: %w", err))
	}
	return copied, hidden, err == nil
}

func (c *copier[T]) roundTrip(t T) (decoded T, hidden int, err error) {
	encoded, err := c.stream.Append(t, c.buffer)
	if err != nil {
		return decoded, 0, err
	}
	c.buffer = wire.Reusable(encoded)
	c.decoder.Reset(encoded)
	c.stream.Decode(&c.decoded, &c.decoder)
	decoded, c.decoded = c.decoded, decoded
	if c.stream.Copy != nil {
		hidden = len(encoded) // an upper bound on its custom values
	}
	return decoded, hidden, c.decoder.Finish()
}
