package eventtime

import (
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/wheel"
)

// sessions need no timer and no search for each key, because slices are one gap long:
//
//  1. A key's tuples in one slice are in one session. They make a piece.
//  2. A piece can join only the key's pieces in the slices next to its own.
//  3. Once the watermark has passed a slice, its pieces' ends are final, and lie in the next slice.
//
// So the first slice is sealed then, and its pieces are taken in the order of their ends. One
// that reaches the key's piece in the next slice is merged into that. Any other is a whole session.
type sessions[K comparable, A any] struct {
	slices Slices[K, piece[A]]
	gap    time.Duration
	merge  func(a, other *A)
	count  int
	ledger windowLedger[K]

	sealed *Slice[K, piece[A]] // nil if none is left
	ends   wheel.Wheel         // the pieces that are left in it, by their last tuples
	left   int
	// The next results are those of the pieces whose last tuple has this time.
	nextLast int64
	due      []wheel.Item
}

// A piece has the times of its first and last tuples. Its first may be in an earlier slice.
type piece[A any] struct {
	tuples      Span
	accumulator A
	isClosed    bool
}

func newSessions[K comparable, A any](shape Shape, merge func(a, other *A)) *sessions[K, A] {
	w := &sessions[K, A]{gap: shape.Gap(), merge: merge}
	w.slices.Init(shape)
	return w
}

func (w *sessions[K, A]) Get(key K, tuples Span) (*A, bool) {
	slice := w.slices.recent
	if !slice.Has(tuples.Last) {
		slice = w.slices.At(tuples.Last)
	}
	p, isNew := slice.Get(key)
	if isNew {
		p.tuples = tuples
		w.count++
	}
	if w.ledger.isOpen() {
		if i := slice.indexOf(p); slice.marks.isNews(i) {
			w.outdate(slice, i)
		}
	}
	p.tuples = Span{min(p.tuples.First, tuples.First), max(p.tuples.Last, tuples.Last)}
	return &p.accumulator, isNew
}

// outdate comes before a piece changes or goes. Its span is part of its stored key, so either is a deletion.
func (w *sessions[K, A]) outdate(slice *Slice[K, piece[A]], i int) {
	l := &w.ledger
	if !l.isOpen() || !l.change(&slice.marks, slice.First, i) {
		return
	}
	if l.deleted = append(l.deleted, Entry[K, Span]{slice.Entries[i].Key, slice.Entries[i].Value.tuples}); !l.remove(0) {
		l.deleted = nil
	}
}

func (w *sessions[K, A]) end(p *piece[A]) int64 { return later(p.tuples.Last, int64(w.gap)) }

func (w *sessions[K, A]) Next(watermark int64) (int64, bool) {
	for w.sealed == nil {
		if w.sealed = w.slices.Take(watermark); w.sealed == nil {
			return 0, false
		}
		w.left = len(w.sealed.Entries)
		for i := range w.sealed.Entries {
			if e := &w.sealed.Entries[i]; w.carryOver(e) {
				w.drop(i)
			} else {
				// Its last tuple, unlike its end, cannot be past the last time there is.
				w.ends.Add(wheel.Item{At: e.Value.tuples.Last, Ref: uint64(i)})
			}
		}
		w.recycle()
	}
	first, ok := w.ends.First(Before(watermark, w.gap))
	w.nextLast = first.At
	return later(first.At, int64(w.gap)), ok
}

// carryOver merges a piece into the key's next one, if it reaches that.
func (w *sessions[K, A]) carryOver(e *Entry[K, piece[A]]) bool {
	end, slice := w.end(&e.Value), w.slices.Earliest()
	if slice == nil || slice.First > end {
		return false
	}
	i := slice.Find(e.Key)
	if i < 0 || slice.Entries[i].Value.tuples.First > end {
		return false
	}
	// The earlier may hold all of a long session, which must not be copied for each slice.
	next := &slice.Entries[i].Value
	w.outdate(slice, i)
	w.merge(&e.Value.accumulator, &next.accumulator)
	next.tuples.First, next.accumulator = e.Value.tuples.First, e.Value.accumulator
	return true
}

func (w *sessions[K, A]) drop(i int) {
	w.outdate(w.sealed, i)
	w.sealed.Entries[i] = Entry[K, piece[A]]{Value: piece[A]{isClosed: true}}
	w.count--
	w.left--
}

func (w *sessions[K, A]) recycle() {
	if w.left == 0 {
		w.ledger.forget(&w.sealed.marks)
		w.slices.Recycle(w.sealed)
		w.sealed = nil
	}
}

func (w *sessions[K, A]) Close(emit Emit[K, A]) {
	w.due = w.ends.Take(w.due[:0], w.nextLast+1, w.left)
	end := Time(w.nextLast).Add(w.gap)
	for _, item := range w.due {
		e := &w.sealed.Entries[item.Ref]
		if !w.carryOver(e) && !emit(e.Key, Time(e.Value.tuples.First), end, &e.Value.accumulator) {
			return
		}
		w.drop(int(item.Ref))
	}
	w.recycle()
}

func (w *sessions[K, A]) Len() int     { return w.count }
func (w *sessions[K, A]) Resume(int64) {}

func (w *sessions[K, A]) Save(begin Begin, put PutPart[K, A]) {
	var sealed []*Slice[K, piece[A]]
	if w.sealed != nil {
		sealed = append(sealed, w.sealed)
	}
	saveSlices(&w.ledger, w.ledger.begin(begin, w.count), sealed, &w.slices, put, func(_ checkpoint.SectionKind, _ Span, e *Entry[K, piece[A]]) {
		if !e.Value.isClosed {
			put(checkpoint.Added, Part[K, A]{e.Value.tuples, e.Key, &e.Value.accumulator})
		}
	})
}
