package wheel

import (
	"math/bits"
	"slices"
	"sync"
)

const (
	// maxSorted is the size of the largest bucket that is sorted whole, which should fit a cache.
	maxSorted = 1 << 14
	// maxInserted is the size up to which an insertion sort alone is quickest.
	maxInserted = 8
	// maxPooled keeps the buffer for a great many items of one time out of the pool.
	maxPooled = 1 << 17
)

// A sorter has the memory for sorting a bucket, and for the result.
type sorter struct {
	items  []Item
	starts []uint16
}

var sorterPool = sync.Pool{New: func() any { return new(sorter) }}

func (s *sorter) release() {
	if cap(s.items) <= maxPooled {
		sorterPool.Put(s)
	}
}

// sort returns a bucket's items by time, and is stable. It gives up if the times
// are so clustered that it would take more than linear time.
func (s *sorter) sort(b *bucket) ([]Item, bool) {
	s.items = slices.Grow(s.items[:0], int(b.count))
	if b.count > maxInserted && b.earliest != b.latest {
		s.distribute(b)
	} else {
		for c := b.first; c != nil; c = c.next {
			s.items = append(s.items, b.itemsOf(c)...)
		}
	}
	return s.items, b.earliest == b.latest || insertionSort(s.items, maxInserted*len(s.items))
}

// distribute is a counting sort into equal spans of time, few of which get two items.
func (s *sorter) distribute(b *bucket) {
	earliest, span := b.earliest, uint64(b.latest-b.earliest)
	shift := uint(max(bits.Len64(span)-bits.Len(b.count)-1, 0)) & 63
	spans := int(span>>shift) + 1
	s.items, s.starts = s.items[:b.count], slices.Grow(s.starts[:0], spans)
	items, starts := s.items, s.starts[:spans]
	clear(starts)
	for c := b.first; c != nil; c = c.next {
		for _, item := range b.itemsOf(c) {
			starts[uint64(item.At-earliest)>>shift]++
		}
	}
	var sum uint16
	for i, n := range starts {
		starts[i], sum = sum, sum+n
	}
	for c := b.first; c != nil; c = c.next {
		for _, item := range b.itemsOf(c) {
			start := &starts[uint64(item.At-earliest)>>shift]
			items[*start] = item
			*start++
		}
	}
}

// insertionSort reports whether that many moves were enough.
func insertionSort(items []Item, moves int) bool {
	for i := 1; i < len(items); i++ {
		if items[i-1].At <= items[i].At {
			continue
		}
		item, j := items[i], i
		for ; j > 0 && items[j-1].At > item.At; j-- {
			items[j] = items[j-1]
		}
		items[j] = item
		if moves -= i - j; moves < 0 {
			return false
		}
	}
	return true
}
