package topoimpl

import "slices"

// The tuples of a top or a bottom are a binary heap with the worst at index 0.
// A function rank puts the better of two tuples first.

// Offer adds a tuple to a heap, and keeps the best limit.
func Offer[T any](heap []T, limit int, tuple *T, rank func(a, b *T) int) []T {
	if len(heap) < limit {
		i := len(heap)
		heap = append(heap, *tuple)
		for ; i > 0 && rank(&heap[(i-1)/2], tuple) < 0; i = (i - 1) / 2 {
			heap[i] = heap[(i-1)/2]
		}
		heap[i] = *tuple
		return heap
	}
	if rank(tuple, &heap[0]) >= 0 {
		return heap
	}
	i := 0
	for child := 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) && rank(&heap[child], &heap[child+1]) < 0 {
			child++
		}
		if rank(tuple, &heap[child]) >= 0 {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i] = *tuple
	return heap
}

// OfferAll is [Offer] for each tuple of another heap.
func OfferAll[T any](heap []T, limit int, other []T, rank func(a, b *T) int) []T {
	if len(heap) == 0 {
		return append(heap, other...)
	}
	// The better ones are at the end, and spare the worse a way through the heap.
	for i := len(other) - 1; i >= 0; i-- {
		heap = Offer(heap, limit, &other[i], rank)
	}
	return heap
}

// BestFirst returns the tuples of a heap, or nil if it has none. It leaves the
// heap sorted from the worst, which is still a heap.
func BestFirst[T any](heap []T, rank func(a, b *T) int) []T {
	if len(heap) == 0 {
		return nil
	}
	sortInPlace(heap, rank)
	best := slices.Clone(heap)
	slices.Reverse(heap)
	return best
}
