package eventtime

import (
	"math/bits"
	"sync"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/wheel"
)

// readyTuples is how many tuples a [Held] takes from its wheel at a time.
const readyTuples = 256

// Held keeps the tuples of an ordered input, and gives them out by time. Of equal
// times, those with an origin come first, by its bytes and then as they arrived.
// The others follow by their values.
type Held[T any] struct {
	timeOf  func(T) time.Time
	compare func(a, b *T) int
	count   int
	pages   heldPages[T]
	wheel   wheel.Wheel
	// ready[next:] are the first tuples, in their final order. The wheel has only later times.
	ready []wheel.Item
	next  int
	ties  *tieSorter // owns the memory of ready
}

var tieSorterPool = sync.Pool{New: func() any { return new(tieSorter) }}

// NewHeld returns an empty Held. compare orders the tuples of one time that have no origin.
func NewHeld[T any](timeOf func(T) time.Time, compare func(a, b *T) int) *Held[T] {
	return &Held[T]{timeOf: timeOf, compare: compare}
}

// Len returns the number of tuples.
func (h *Held[T]) Len() int { return h.count }

// Add copies tuples that have one origin, or "" for none.
func (h *Held[T]) Add(tuples []T, origin string) {
	h.count += len(tuples)
	if len(tuples) == 1 { // spares a slow input from clearing the larger buffer
		var items [1]wheel.Item
		h.addToPage(tuples, origin, items[:])
		return
	}
	var items [pageTuples]wheel.Item
	for len(tuples) > 0 {
		tuples = tuples[h.addToPage(tuples, origin, items[:]):]
	}
}

// addToPage adds as many tuples as fit the open page, and returns their number.
func (h *Held[T]) addToPage(tuples []T, origin string, items []wheel.Item) int {
	ref, n := h.pages.add(tuples, origin)
	items, tuples = items[:n], tuples[:n]
	for i := range items {
		items[i] = wheel.Item{At: h.timeOf(tuples[i]).UnixNano(), Ref: ref + uint64(i)}
	}
	if h.next < len(h.ready) {
		h.makeWayFor(items)
	}
	h.wheel.Add(items...)
	return n
}

// makeWayFor returns the ready tuples to the wheel if a new one may belong among them.
func (h *Held[T]) makeWayFor(items []wheel.Item) {
	for _, item := range items {
		if item.At <= h.ready[len(h.ready)-1].At {
			h.wheel.Add(h.ready[h.next:]...)
			h.next = len(h.ready)
			return
		}
	}
}

// Next returns the time of the first tuple, if that is before a bound.
func (h *Held[T]) Next(before int64) (at int64, ok bool) {
	if h.next == len(h.ready) && !h.refill(before) {
		return 0, false
	}
	at = h.ready[h.next].At
	return at, at < before
}

// Pop removes the tuple that Next has just found.
func (h *Held[T]) Pop() (tuple T, origin string) {
	ref := h.ready[h.next].Ref
	h.next++
	h.count--
	page, i := h.pages.table[ref/pageTuples], ref%pageTuples
	tuple, origin = page.tuples[i], page.origins[page.originOf[i]]
	page.tuples[i] = *new(T)
	if page.live &^= 1 << i; page.live == 0 {
		h.pages.release(page)
	}
	return tuple, origin
}

func (h *Held[T]) refill(before int64) bool {
	if h.pages.isSparse(h.count) {
		h.compact()
	}
	if _, ok := h.wheel.First(before); !ok {
		if h.ties != nil && cap(h.ready) <= maxPooledTies {
			h.ties.ready = h.ready
			tieSorterPool.Put(h.ties)
		}
		h.ready, h.next, h.ties = nil, 0, nil
		return false
	}
	if h.ties == nil {
		h.ties = tieSorterPool.Get().(*tieSorter)
		h.ready = h.ties.ready
	}
	h.ready, h.next = h.wheel.Take(h.ready[:0], before, readyTuples), 0
	h.sortTies(h.ready)
	return true
}

// compact moves the tuples to new pages, so that a few cannot keep many pages alive.
func (h *Held[T]) compact() {
	old := h.pages.byAge()
	h.pages.reset()
	h.wheel, h.count = wheel.Wheel{}, 0
	for _, page := range old {
		for live := page.live; live != 0; live &= live - 1 {
			i := bits.TrailingZeros64(live)
			h.Add(page.tuples[i:i+1], page.origins[page.originOf[i]])
		}
	}
}
