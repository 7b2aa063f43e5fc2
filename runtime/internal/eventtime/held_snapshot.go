package eventtime

import (
	"encoding/binary"
	"errors"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

var errNoOrigin = errors.New("the first held tuple of a section has no origin")

// Save serializes the tuples in the order that they arrived. A tuple's key is its origin.
func (h *Held[T]) Save(appendTuple func(T, []byte) ([]byte, error), j *checkpoint.Journal) error {
	j.Begin(h.count, h.count)
	var number uint64
	for page, i := range h.pages.inOrder() {
		origin := h.origins.names[page.origins[i]]
		data := binary.AppendUvarint(j.Buffer(checkpoint.Added), number)
		data, err := appendTuple(page.tuples[i], append(binary.AppendUvarint(append(data, 1), uint64(len(origin))), origin...))
		if err != nil {
			return err
		}
		j.Put(checkpoint.Added, data)
		number++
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
