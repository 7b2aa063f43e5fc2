package eventtime

import (
	"encoding/binary"
	"errors"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

var errNoOrigin = errors.New("the first held tuple of a section has no origin")

// Save serializes the tuples in the order that they arrived, and gives add the
// sections without their names. A tuple's key is its origin, or nil for that of
// the one before it in the section.
func (h *Held[T]) Save(appendTuple func(T, []byte) ([]byte, error), add func(checkpoint.Section)) (err error) {
	w, data := checkpoint.NewKeyedWriter(h.count, add)
	var previous uint32
	for page, i := range h.pages.inOrder() {
		if len(data) == 0 || page.origins[i] != previous {
			origin := h.origins.names[page.origins[i]]
			data = append(binary.AppendUvarint(append(data, 1), uint64(len(origin))), origin...)
		} else {
			data = append(data, 0)
		}
		if data, err = appendTuple(page.tuples[i], data); err != nil {
			return err
		}
		data, previous = w.Next(data), page.origins[i]
	}
	return nil
}

// RestoreHeld gives add the tuples of a section that [Held.Save] made, in order.
func RestoreHeld[T any](section checkpoint.Section, decode func(*T, *wire.Decoder), add func(tuple T, origin string) error) error {
	var d wire.Decoder
	var origin string
	var tuple, zero T
	d.Reset(section.Data)
	for n := range section.Count {
		if d.Present(1) {
			origin = d.Text()
		} else if n == 0 {
			d.Fail(errNoOrigin)
		}
		tuple = zero
		if decode(&tuple, &d); d.Err() != nil {
			break
		}
		if err := add(tuple, origin); err != nil {
			return err
		}
	}
	return d.Finish()
}
