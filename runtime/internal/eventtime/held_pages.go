package eventtime

import (
	"cmp"
	"slices"
	"sync"
)

// pageTuples is the number of bits in heldPage.live.
const pageTuples = 64

// A heldPage has tuples that arrived one after another.
type heldPage[T any] struct {
	live     uint64 // a bit for each tuple that is still held
	origins  []string
	originOf [pageTuples]uint8 // indexes of origins
	number   int               // in the table
	serial   uint64
	tuples   [pageTuples]T
}

// heldPages stores tuples in the order that they arrive. A tuple's reference is
// its page's number times pageTuples, plus its index there.
type heldPages[T any] struct {
	table  []*heldPage[T]
	vacant []int // numbers
	open   *heldPage[T]
	filled int // tuples that the open page has been given
	serial uint64
	spare  sync.Pool
}

// add copies the first n of some tuples, which get consecutive references.
func (p *heldPages[T]) add(tuples []T, origin string) (ref uint64, n int) {
	if p.open == nil || p.filled == pageTuples {
		p.openPage()
	}
	page, start := p.open, p.filled
	n = copy(page.tuples[start:], tuples)
	if start == 0 || page.origins[len(page.origins)-1] != origin {
		page.origins = append(page.origins, origin)
	}
	originOf, last := page.originOf[start:start+n], uint8(len(page.origins)-1)
	for i := range originOf {
		originOf[i] = last
	}
	page.live |= (1<<n - 1) << start
	p.filled += n
	return uint64(page.number)*pageTuples + uint64(start), n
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
	page.origins = page.origins[:0]
	p.spare.Put(page)
}

func (p *heldPages[T]) reset() { p.table, p.vacant, p.open = nil, nil, nil }

// isSparse reports whether the pages, or their table, are far too large for so many tuples.
func (p *heldPages[T]) isSparse(tuples int) bool {
	const sparePages, spareNumbers = 64, 2048
	enough := 8 * tuples / pageTuples
	return len(p.table)-len(p.vacant) > enough+sparePages || len(p.table) > 8*enough+spareNumbers
}

// byAge returns the pages in use, oldest first.
func (p *heldPages[T]) byAge() []*heldPage[T] {
	pages := slices.DeleteFunc(slices.Clone(p.table), func(page *heldPage[T]) bool { return page == nil })
	slices.SortFunc(pages, func(a, b *heldPage[T]) int { return cmp.Compare(a.serial, b.serial) })
	return pages
}

func (p *heldPages[T]) tuple(ref uint64) *T { return &p.table[ref/pageTuples].tuples[ref%pageTuples] }

func (p *heldPages[T]) origin(ref uint64) string {
	page := p.table[ref/pageTuples]
	return page.origins[page.originOf[ref%pageTuples]]
}
