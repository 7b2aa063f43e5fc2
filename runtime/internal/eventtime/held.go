package eventtime

import (
	"github.com/topoc-dev/topoc/runtime/internal/wheel"
)

// readyTuples is how many tuples a [Held] takes from its wheel at a time.
const readyTuples = 512

// Held keeps the tuples of an ordered input, and gives them out by time. Of equal
// times, those with a split come first, by their origins' bytes and then as they arrived.
// The others, whose origins are empty or start with a zero byte, follow by their values.
//
// Tuples stay where they were put. An item in the wheel refers to one by the number
// of its origin, in the upper half, and its slot in the pages.
type Held[T any] struct {
	time    Field[T]
	compare func(a, b *T) int
	count   int
	pages   heldPages[T]
	origins originTable
	wheel   wheel.Wheel
	// ready[next:] are the first tuples, in their final order. The wheel has only later times.
	ready  []wheel.Item
	next   int
	ties   *tieSorter // owns the memory of ready
	ledger heldLedger
}

func slotOf(item wheel.Item) uint32   { return uint32(item.Ref) }
func originOf(item wheel.Item) uint32 { return uint32(item.Ref >> 32) }

// NewHeld returns an empty Held. compare orders the tuples of one time that have no split.
func NewHeld[T any](time Field[T], compare func(a, b *T) int) *Held[T] {
	return &Held[T]{time: time, compare: compare}
}

// Len returns the number of tuples.
func (h *Held[T]) Len() int { return h.count }

// Add copies tuples that have one origin.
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
	number := h.origins.number(origin)
	slot, n := h.pages.add(tuples, number)
	ref, field := uint64(number)<<32|uint64(slot), h.time
	items, tuples = items[:n], tuples[:n]
	if field.IsDerived() {
		for i := range items {
			items[i] = wheel.Item{At: field.Derive(tuples[i]), Ref: ref + uint64(i)}
		}
	} else {
		for i := range items {
			items[i] = wheel.Item{At: field.In(&tuples[i]).UnixNano(), Ref: ref + uint64(i)}
		}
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

// Release removes the tuples before a bound, in order. It reads the bound anew for each tuple,
// so handle may lower it. The tuple is handle's until it returns, and handle may not use h.
func (h *Held[T]) Release(before *int64, handle func(at int64, tuple *T, origin string)) {
	for h.next < len(h.ready) || h.refill(*before) {
		for _, item := range h.ready[h.next:] {
			if item.At >= *before {
				return
			}
			h.next++
			h.count--
			page, i := h.pages.table[slotOf(item)/pageTuples], slotOf(item)%pageTuples
			if page.live &^= 1 << i; page.first+uint64(i) < h.ledger.unsaved {
				h.ledger.delete(page.first + uint64(i))
			}
			handle(item.At, &page.tuples[i], h.origins.names[originOf(item)])
			if page.tuples[i] = *new(T); page.live == 0 {
				h.pages.release(page)
			}
		}
	}
}

func (h *Held[T]) refill(before int64) bool {
	if h.pages.isSparse(h.count) || len(h.origins.names) > 2*h.count+spareOrigins {
		h.compact()
	}
	if _, ok := h.wheel.First(before); !ok {
		if h.ties != nil {
			h.ties.release(h.ready)
			h.ready, h.next, h.ties = nil, 0, nil
		}
		return false
	}
	if h.ties == nil {
		h.ties, h.ready = borrowTieSorter()
	}
	h.ready, h.next = h.wheel.Take(h.ready[:0], before, readyTuples), 0
	if hasTies(h.ready) && h.ties.sortByOrigin(h.ready, h.origins.names) {
		h.sortByValue(h.ready)
	}
	h.pages.prefetch(h.ready[:min(len(h.ready), readyTuples)])
	return true
}

// compact adds the tuples anew, so that a few cannot keep many pages or origins alive, and so has
// the next Save give them all. The tuples that have left since the last time pay for both.
func (h *Held[T]) compact() {
	newest, names := h.pages.newest, h.origins.names
	h.pages.reset()
	h.wheel, h.origins, h.count, h.ledger = wheel.Wheel{}, originTable{}, 0, heldLedger{}
	newest.since(0, func(page *heldPage[T], i int) { h.Add(page.tuples[i:i+1], names[page.origins[i]]) })
}
