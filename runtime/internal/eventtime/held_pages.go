package eventtime

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/topoc-dev/topoc/runtime/internal/wheel"
)

// pageTuples is the number of bits in heldPage.live.
const pageTuples = 64

// A heldPage has tuples that arrived one after another.
type heldPage[T any] struct {
	live         uint64 // a bit for each tuple that is still held
	number       int    // in the table
	first        uint64 // the serial of tuples[0]
	older, newer *heldPage[T]
	origins      [pageTuples]uint32
	tuples       [pageTuples]T
}

// heldPages stores tuples in the order that they arrive. A tuple's slot is
// its page's number times pageTuples, plus its index there. Its serial rises in that order.
type heldPages[T any] struct {
	table   []*heldPage[T]
	vacant  []int // numbers
	newest  *heldPage[T]
	open    *heldPage[T] // the newest, or nil
	filled  int          // tuples that the open page has been given
	serial  uint64       // for the first tuple of the next page
	spare   sync.Pool
	touched byte // keeps the compiler from dropping the loads that prefetch
}

// add copies the first n of some tuples, which get consecutive slots.
func (p *heldPages[T]) add(tuples []T, origin uint32) (slot uint32, n int) {
	if p.open == nil || p.filled == pageTuples {
		p.openPage()
	}
	page, start := p.open, p.filled
	n = copy(page.tuples[start:], tuples)
	for i := start; i < start+n; i++ {
		page.origins[i] = origin
	}
	page.live |= (1<<n - 1) << start
	p.filled += n
	return uint32(page.number*pageTuples + start), n
}

func (p *heldPages[T]) openPage() {
	page, ok := p.spare.Get().(*heldPage[T])
	if !ok {
		page = new(heldPage[T])
	}
	if n := len(p.vacant); n > 0 {
		page.number, p.vacant = p.vacant[n-1], p.vacant[:n-1]
	} else {
		page.number, p.table = len(p.table), append(p.table, nil)
	}
	page.first, page.older, p.serial = p.serial, p.newest, p.serial+pageTuples
	if p.newest != nil {
		p.newest.newer = page
	}
	p.table[page.number], p.newest, p.open, p.filled = page, page, page, 0
}

// release takes back a page that has no more tuples.
func (p *heldPages[T]) release(page *heldPage[T]) {
	if page.older != nil {
		page.older.newer = page.newer
	}
	if page.newer != nil {
		page.newer.older = page.older
	} else {
		p.newest, p.open = page.older, nil
	}
	page.older, page.newer = nil, nil
	p.table[page.number], p.vacant = nil, append(p.vacant, page.number)
	p.spare.Put(page)
}

// prefetch reads both ends of some tuples, so that their cache misses overlap.
func (p *heldPages[T]) prefetch(items []wheel.Item) {
	size := unsafe.Sizeof(*new(T))
	if size == 0 {
		return
	}
	var sum byte
	for _, item := range items {
		tuple := unsafe.Pointer(p.tuple(slotOf(item)))
		sum += *(*byte)(tuple) + *(*byte)(unsafe.Add(tuple, size-1))
	}
	p.touched = sum
}

func (p *heldPages[T]) reset() { p.table, p.vacant, p.newest, p.open = nil, nil, nil, nil }

// isSparse reports whether the pages, or their table, are far too large for so many tuples.
func (p *heldPages[T]) isSparse(tuples int) bool {
	const sparePages, spareNumbers = 64, 2048
	enough := 8 * tuples / pageTuples
	return len(p.table)-len(p.vacant) > enough+sparePages || len(p.table) > 8*enough+spareNumbers
}

// nextSerial returns the least serial that a tuple still to come can have.
func (p *heldPages[T]) nextSerial() uint64 {
	if p.open == nil {
		return p.serial
	}
	return p.open.first + uint64(p.filled)
}

// since yields the page and index of each tuple from a serial on, oldest first. It is called on the newest page, or nil.
func (page *heldPage[T]) since(serial uint64, yield func(*heldPage[T], int)) {
	for page != nil && page.older != nil && page.first > serial {
		page = page.older
	}
	for ; page != nil; page = page.newer {
		for live := page.live; live != 0; live &= live - 1 {
			if i := bits.TrailingZeros64(live); page.first+uint64(i) >= serial {
				yield(page, i)
			}
		}
	}
}

func (p *heldPages[T]) tuple(slot uint32) *T {
	return &p.table[slot/pageTuples].tuples[slot%pageTuples]
}
