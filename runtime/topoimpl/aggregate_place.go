package topoimpl

import (
	"bytes"
	"cmp"
	"sort"
	"strings"
)

// A Placed is a tuple that first, last or list keeps.
type Placed[T any] struct {
	Place
	Tuple T
}

// Compare orders p and a tuple at a place. The function order decides what the places leave open.
func (p *Placed[T]) Compare(tuple *T, place *Place, order func(a, b *T) int) int {
	switch {
	case p.At < place.At:
		return -1
	case p.At > place.At:
		return 1
	case p.Origin == place.Origin:
		if p.Number != place.Number {
			return cmp.Compare(p.Number, place.Number)
		}
		return order(&p.Tuple, tuple)
	case p.Origin == "" || place.Origin == "":
		return CompareBools(p.Origin == "", place.Origin == "")
	}
	return strings.Compare(p.Origin, place.Origin)
}

// InOrder sorts list, and returns its tuples.
func InOrder[T any](list []Placed[T], order func(a, b *T) int) []T {
	sortInPlace(list, func(a, b *Placed[T]) int { return a.Compare(&b.Tuple, &b.Place, order) })
	tuples := make([]T, len(list))
	for i := range list {
		tuples[i] = list[i].Tuple
	}
	return tuples
}

// CompareEncodings orders tuples whose values are equal. They may still differ,
// as a time does by its zone. It panics with a serializer's error.
func CompareEncodings[T any](a, b *T, encode func(T, []byte) ([]byte, error)) int {
	s := borrowScratch()
	defer s.release()
	s.fill(encode(*a, s.bytes))
	split := len(s.bytes)
	s.fill(encode(*b, s.bytes))
	return bytes.Compare(s.bytes[:split], s.bytes[split:])
}

// sortInPlace compares elements where they are. With slices.SortFunc, each
// comparison would move copies of two tuples to the heap.
func sortInPlace[E any](list []E, compare func(a, b *E) int) {
	if len(list) > 1 {
		sort.Sort(&sorter[E]{list, compare})
	}
}

type sorter[E any] struct {
	list    []E
	compare func(a, b *E) int
}

func (s *sorter[E]) Len() int           { return len(s.list) }
func (s *sorter[E]) Less(i, j int) bool { return s.compare(&s.list[i], &s.list[j]) < 0 }
func (s *sorter[E]) Swap(i, j int)      { s.list[i], s.list[j] = s.list[j], s.list[i] }
