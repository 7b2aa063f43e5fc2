package eventtime

import (
	"cmp"
	"sync"

	"github.com/topoc-dev/topoc/runtime/internal/wheel"
)

// A Slice is a table of what the keys have in one slice of a [Shape]. All of them share its deadline.
type Slice[K comparable, V any] struct {
	Span
	Table[K, V]
	marks listMarks
}

// Slices are those of a shape that have had a tuple.
type Slices[K comparable, V any] struct {
	// recent and previous spare most tuples the search, also while disorder has them on both sides of a cut.
	recent, previous *Slice[K, V]
	none             Slice[K, V] // has no tuple's time

	shape   Shape
	byFirst Table[int64, *Slice[K, V]]
	byTime  wheel.Heap[*Slice[K, V]]
	spare   sync.Pool
}

// Init comes first. Slices must not be copied after it.
func (s *Slices[K, V]) Init(shape Shape) {
	s.shape, s.none.Span, s.recent, s.previous = shape, Span{End, End}, &s.none, &s.none
}

func compareSlices[K comparable, V any](a, b **Slice[K, V]) int {
	return cmp.Compare((*a).First, (*b).First)
}

// Recent returns the slice that At last returned, or one that has no time.
func (s *Slices[K, V]) Recent() *Slice[K, V] { return s.recent }

// At returns the slice that has the time of a tuple, after opening it if need be.
func (s *Slices[K, V]) At(at int64) *Slice[K, V] {
	if s.recent.Has(at) {
		return s.recent
	}
	if s.recent, s.previous = s.previous, s.recent; s.recent.Has(at) {
		return s.recent
	}
	span := s.shape.Slice(at)
	slice, isNew := s.byFirst.Get(span.First)
	if isNew {
		if *slice, _ = s.spare.Get().(*Slice[K, V]); *slice == nil {
			*slice = new(Slice[K, V])
		}
		(*slice).Span = span
		s.byTime.Push(*slice, compareSlices)
	}
	s.recent = *slice
	return s.recent
}

// Earliest returns the first slice, or nil.
func (s *Slices[K, V]) Earliest() *Slice[K, V] {
	if len(s.byTime) == 0 {
		return nil
	}
	return s.byTime[0]
}

// Take removes and returns the first slice if all of it is before a time, and otherwise returns nil.
func (s *Slices[K, V]) Take(before int64) *Slice[K, V] {
	slice := s.Earliest()
	if slice == nil || slice.Last >= before {
		return nil
	}
	s.byTime.Pop(compareSlices)
	s.byFirst.Delete(s.byFirst.Find(slice.First))
	if s.recent == slice {
		s.recent = &s.none
	}
	if s.previous == slice {
		s.previous = &s.none
	}
	return slice
}

// Recycle empties a slice from Take, and keeps its memory for a later one.
func (s *Slices[K, V]) Recycle(slice *Slice[K, V]) {
	slice.Clear()
	s.spare.Put(slice)
}
