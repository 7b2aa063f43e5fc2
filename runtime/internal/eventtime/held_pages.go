package eventtime

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
	"sync"
	"unsafe"

	"github.com/topoc-dev/topoc/runtime/internal/wheel"
)

// pageTuples is the number of bits in heldPage.live.
const pageTuples = 64

// A heldPage has tuples that arrived one after another.
type heldPage[T any] struct {
	live    uint64 // a bit for each tuple that is still held
	number  int    // in the table
	serial  uint64
	origins [pageTuples]uint32
	tuples  [pageTuples]T
}

// heldPages stores tuples in the order that they arrive. A tuple's slot is
// its page's number times pageTuples, plus its index there.
type heldPages[T any] struct {
	table   []*heldPage[T]
	vacant  []int // numbers
	open    *heldPage[T]
	filled  int // tuples that the open page has been given
	serial  uint64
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
	p.serial++
	p.table[page.number], p.open, p.filled, page.serial = page, page, 0, p.serial
}

// release takes back a page that has no more tuples.
func (p *heldPages[T]) release(page *heldPage[T]) {
	if page == p.open {
		p.open = nil
	}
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

func (p *heldPages[T]) reset() { p.table, p.vacant, p.open = nil, nil, nil }

// isSparse reports whether the pages, or their table, are far too large for so many tuples.
func (p *heldPages[T]) isSparse(tuples int) bool {
	const sparePages, spareNumbers = 64, 2048
	enough := 8 * tuples / pageTuples
	return len(p.table)-len(p.vacant) > enough+sparePages || len(p.table) > 8*enough+spareNumbers
}

// inOrder yields the page and index of each tuple, oldest first. A reset does not affect it.
func (p *heldPages[T]) inOrder() iter.Seq2[*heldPage[T], int] {
	pages := slices.DeleteFunc(slices.Clone(p.table), func(page *heldPage[T]) bool { return page == nil })
	slices.SortFunc(pages, func(a, b *heldPage[T]) int { return cmp.Compare(a.serial, b.serial) })
	return func(yield func(*heldPage[T], int) bool) {
		for _, page := range pages {
			for live := page.live; live != 0; live &= live - 1 {
				if !yield(page, bits.TrailingZeros64(live)) {
					return
				}
			}
		}
	}
}

func (p *heldPages[T]) tuple(slot uint32) *T {
	return &p.table[slot/pageTuples].tuples[slot%pageTuples]
}
