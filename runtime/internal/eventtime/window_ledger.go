package eventtime

import (
	"sort"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// A windowLedger is a [listLedger] of slices, with the keys that the next Save is to delete.
type windowLedger[K comparable] struct {
	listLedger
	deleted []Entry[K, Span]
}

// closeSlice is for a slice whose entries are all stored under its own span.
func closeSlice[K comparable, V any](l *windowLedger[K], slice *Slice[K, V]) {
	for i := range l.removeList(&slice.marks) {
		l.deleted = append(l.deleted, Entry[K, Span]{slice.Entries[i].Key, slice.Span})
	}
	if !l.isOpen() {
		l.deleted = nil
	}
}

// saveSlices follows the ledger's begin. It gives put the deletions, and then write each entry that is
// new or changed. The sealed slices have been taken from the open ones, and are in order.
func saveSlices[K comparable, V, A any](
	l *windowLedger[K], all bool, sealed []*Slice[K, V], open *Slices[K, V], put PutPart[K, A], write func(checkpoint.SectionKind, Span, *Entry[K, V]),
) {
	if all {
		l.deleted = nil
		for _, slices := range [2][]*Slice[K, V]{sealed, open.byTime} {
			for _, slice := range slices {
				l.rewind(&slice.marks, slice.First)
			}
		}
	}
	for _, e := range l.deleted {
		put(checkpoint.Deleted, Part[K, A]{Span: e.Value, Key: e.Key})
	}
	l.deleted = nil
	for _, marks := range l.takeTouched() {
		var slice *Slice[K, V]
		if i := open.byFirst.Find(marks.at); i >= 0 {
			slice = open.byFirst.Entries[i].Value
		} else {
			slice = sealed[sort.Search(len(sealed), func(i int) bool { return sealed[i].First >= marks.at })]
		}
		marks.save(len(slice.Entries), func(kind checkpoint.SectionKind, i int) { write(kind, slice.Span, &slice.Entries[i]) })
	}
}
