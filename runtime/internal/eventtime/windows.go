package eventtime

import (
	"iter"
	"time"
)

// Windows are the open windows of one task, with an accumulator A for each key of each slice.
type Windows[K comparable, A any] interface {
	// Get returns the accumulator for some tuples of a key, which lie in one slice and
	// not before the watermark. It is good until the next call of any method.
	Get(key K, tuples Span) (a *A, isNew bool)
	// Next returns the event time of the next results, if that is before the watermark.
	Next(watermark int64) (at int64, ok bool)
	// Close follows a Next that returned true, and gives emit what results there are at that time.
	Close(emit Emit[K, A])
	// Len returns the number of accumulators.
	Len() int
	// All yields each accumulator, with what Get needs to find it again.
	All() iter.Seq[Part[K, A]]
	// Resume says which watermark the accumulators that are about to be restored had.
	Resume(watermark int64)
}

// An Emit takes one result. It neither changes the accumulator nor keeps it. After
// it has returned false, the windows are of no more use.
type Emit[K, A any] = func(key K, start, end time.Time, total *A) bool

// A Part is what a key has in one slice.
type Part[K, A any] struct {
	Span
	Key         K
	Accumulator *A
}

// A Merger combines accumulators.
type Merger[A any] struct {
	Merge func(a, other *A)
	// IsFlat says that a sum of many accumulators takes no more memory than one.
	IsFlat bool
	// These are nil unless windows overlap and have a distinct. See package topoimpl.
	MergeOthers func(a, other *A)
	Count       func(running, slice *A, change int32)
	Lend        func(total, running *A)
}

// NewWindows returns a task's windows before its first tuple.
func NewWindows[K comparable, A any](shape Shape, merger Merger[A]) Windows[K, A] {
	switch {
	case shape.Gap() > 0:
		return newSessions[K](shape, merger.Merge)
	case shape.Overlaps():
		return newSliding[K](shape, merger)
	}
	w := new(tumbling[K, A])
	w.slices.Init(shape)
	return w
}

// tumbling windows are each one slice.
type tumbling[K comparable, A any] struct {
	slices Slices[K, A]
	count  int
}

func (w *tumbling[K, A]) Get(key K, tuples Span) (*A, bool) {
	slice := w.slices.recent
	if !slice.Has(tuples.Last) {
		slice = w.slices.At(tuples.Last)
	}
	a, isNew := slice.Get(key)
	if isNew {
		w.count++
	}
	return a, isNew
}

func (w *tumbling[K, A]) Next(watermark int64) (int64, bool) {
	if slice := w.slices.Earliest(); slice != nil && slice.Last < watermark {
		return slice.Last, true
	}
	return 0, false
}

func (w *tumbling[K, A]) Close(emit Emit[K, A]) {
	slice := w.slices.Take(End)
	window := w.slices.shape.FirstWindow(slice.Last)
	for i := range slice.Entries {
		if e := &slice.Entries[i]; !emit(e.Key, window.Start, window.End, &e.Value) {
			return
		}
	}
	w.count -= len(slice.Entries)
	w.slices.Recycle(slice)
}

func (w *tumbling[K, A]) Len() int     { return w.count }
func (w *tumbling[K, A]) Resume(int64) {}

func (w *tumbling[K, A]) All() iter.Seq[Part[K, A]] {
	return func(yield func(Part[K, A]) bool) {
		for slice := range w.slices.All() {
			for i := range slice.Entries {
				if e := &slice.Entries[i]; !yield(Part[K, A]{slice.Span, e.Key, &e.Value}) {
					return
				}
			}
		}
	}
}
