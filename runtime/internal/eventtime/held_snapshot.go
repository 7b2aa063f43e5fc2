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
	from, deleted := h.ledger.take(begin, h.count, h.pages.nextSerial())
	for _, serial := range deleted {
		put(checkpoint.Deleted, serial, nil, "")
	}
	h.pages.newest.since(from, func(page *heldPage[T], i int) {
		put(checkpoint.Added, page.first+uint64(i), &page.tuples[i], h.origins.names[page.origins[i]])
	})
}

// A heldLedger is a [ledger] of tuples by their serials.
type heldLedger struct {
	ledger
	unsaved uint64 // the serial from which tuples are new, or 0 unless it is open
	deleted []uint64
}

// delete notes that a saved tuple has left.
func (l *heldLedger) delete(serial uint64) {
	if l.deleted = append(l.deleted, serial); !l.remove(1) {
		*l = heldLedger{}
	}
}

// take begins a Save of the tuples before the next serial. It returns the first serial to add, and those to delete.
func (l *heldLedger) take(begin Begin, tuples int, next uint64) (from uint64, deleted []uint64) {
	if !l.begin(begin, tuples) {
		from, deleted = l.unsaved, l.deleted
	}
	l.unsaved, l.deleted = next, nil
	return from, deleted
}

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
