package eventtime

import (
	"container/heap"
	"slices"
)

// Least keeps the least of the watermarks of a task's links, in a tournament tree.
type Least struct{ tree []int64 }

// NewLeast returns that of so many links, at least one, which are all at Beginning.
func NewLeast(links int) Least { return Least{slices.Repeat([]int64{Beginning}, 2*links)} }

// Set changes the watermark of one link, and returns the least of all.
func (l Least) Set(link int, at int64) int64 {
	i := len(l.tree)/2 + link
	for l.tree[i] = at; i > 1; i /= 2 {
		l.tree[i/2] = min(l.tree[i], l.tree[i^1])
	}
	return l.tree[1]
}

// Holds keeps the least of the times for which there is work under way.
type Holds struct{ heap holdHeap }

// A Hold is one of those.
type Hold struct {
	at    int64
	index int
}

// Add holds a time until Remove.
func (h *Holds) Add(at int64) *Hold {
	hold := &Hold{at: at}
	heap.Push(&h.heap, hold)
	return hold
}

// Remove takes what Add returned.
func (h *Holds) Remove(hold *Hold) { heap.Remove(&h.heap, hold.index) }

// Least returns End if nothing is held.
func (h *Holds) Least() int64 {
	if len(h.heap) == 0 {
		return End
	}
	return h.heap[0].at
}

func (h *Hold) rank() int64  { return h.at }
func (h *Hold) place(at int) { h.index = at }

type holdHeap = indexedHeap[*Hold]

// An indexedHeap tells its elements where they are, so that they can be moved and removed.
type indexedHeap[E interface {
	rank() int64
	place(index int)
}] []E

func (h indexedHeap[E]) Len() int           { return len(h) }
func (h indexedHeap[E]) Less(i, j int) bool { return h[i].rank() < h[j].rank() }

func (h indexedHeap[E]) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place(i)
	h[j].place(j)
}

func (h *indexedHeap[E]) Push(e any) {
	e.(E).place(len(*h))
	*h = append(*h, e.(E))
}

func (h *indexedHeap[E]) Pop() any {
	last := len(*h) - 1
	e := (*h)[last]
	*h = slices.Delete(*h, last, last+1)
	return e
}
