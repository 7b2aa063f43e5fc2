package eventtime

import (
	"encoding/binary"
	"errors"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

var errNoOrigin = errors.New("the first held tuple of a section has no origin")

// A PutHeld takes one entry of a Save, whose key is its number. A deletion has no tuple.
type PutHeld[T any] = func(kind checkpoint.SectionKind, number uint64, tuple *T, origin string)

// Save gives put the tuples in the order that they arrived.
func (h *Held[T]) Save(begin Begin, put PutHeld[T]) {
	if h.ledger.begin(begin, h.count) {
		h.unsaved, h.deleted = 0, nil
	}
	for _, serial := range h.deleted {
		put(checkpoint.Deleted, serial, nil, "")
	}
	h.pages.newest.since(h.unsaved, func(page *heldPage[T], i int) {
		put(checkpoint.Added, page.first+uint64(i), &page.tuples[i], h.origins.names[page.origins[i]])
	})
	h.unsaved, h.deleted = h.pages.nextSerial(), nil
}

// delete notes that a saved tuple has left.
func (h *Held[T]) delete(serial uint64) {
	if h.deleted = append(h.deleted, serial); !h.ledger.remove(1) {
		h.closeLedger()
	}
}

func (h *Held[T]) closeLedger() { h.ledger, h.unsaved, h.deleted = ledger{}, 0, nil }

// AppendOrigin appends the key that a stored tuple starts with.
func AppendOrigin(b []byte, origin string) []byte {
	return append(binary.AppendUvarint(append(b, 1), uint64(len(origin))), origin...)
}

// RestoreHeld gives add the tuples of a section, in order. In format 1, a nil origin is that of the tuple before.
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
