// Package wheel is a priority queue by time: a hierarchical timing wheel that
// sorts a bucket only once it is due. Each item costs amortized constant time.
//
// Its memory comes from pools, so a steady flow allocates nothing, and the
// collector takes back what a burst has left.
package wheel

import (
	"cmp"
	"math"
	"math/bits"
)

// An Item is a time, and a number by which its owner finds what is due then.
type Item struct {
	At  int64
	Ref uint64
}

// A Wheel gives out items by time, and those of one time in the order that they
// came. The zero value is empty.
//
// Invariants:
//  1. Items in buckets are at or after the floor, and all others before it.
//  2. An item is in the level of the highest digit in which its time differs from
//     the cursor, in the bucket for its own digit there. So the first bucket of the
//     lowest level has the earliest items, and those of one time share a bucket.
//  3. The cursor moves forward only to a time in that bucket, as the bucket is
//     emptied. That changes no digit by which another bucket was chosen.
//  4. Of one time, the items in run came before those in behind.
type Wheel struct {
	cursor   uint64 // a position
	floor    uint64 // the cursor, or one more once its own time has gone into a run
	levels   [levelCount]*level
	occupied uint // a bit for each level that has items
	count    int

	run    []Item // what is left of the bucket that was sorted last
	sorter *sorter
	behind Heap[straggler] // items that came when the cursor had passed their time
	serial uint64
}

type straggler struct {
	Item
	serial uint64
}

func compareStragglers(a, b *straggler) int {
	if a.At != b.At {
		return cmp.Compare(a.At, b.At)
	}
	return cmp.Compare(a.serial, b.serial)
}

// position maps times to unsigned numbers in the same order.
func position(at int64) uint64 { return uint64(at) ^ 1<<63 }

// Len returns the number of items.
func (w *Wheel) Len() int { return w.count }

// Add takes items of any times.
func (w *Wheel) Add(items ...Item) {
	w.count += len(items)
	w.file(items)
}

func (w *Wheel) file(items []Item) {
	for _, item := range items {
		p := position(item.At)
		if p < w.floor {
			w.serial++
			w.behind.Push(straggler{item, w.serial}, compareStragglers)
			continue
		}
		height := uint(bits.Len64(p^w.cursor|1)-1) / digitBits
		l := w.levels[height]
		if l == nil {
			l = levelPool.Get().(*level)
			w.levels[height], w.occupied = l, w.occupied|1<<height
		}
		digit := p >> (height * digitBits & 63) % fanOut
		b := &l.buckets[digit]
		if b.count%chunkItems == 0 {
			l.extend(digit)
		}
		b.last.items[b.count%chunkItems] = item
		b.count, b.earliest, b.latest = b.count+1, min(b.earliest, item.At), max(b.latest, item.At)
	}
}

// First returns the first item, if its time is before a bound. Adding items is
// quickest if none is before a bound given earlier, other than [math.MaxInt64].
func (w *Wheel) First(before int64) (Item, bool) {
	if len(w.behind) > max(w.count/2, fanOut) {
		w.rewind()
	}
	// A caller with no bound may only be looking ahead, so the cursor goes no further than it must.
	if len(w.run) == 0 && len(w.behind) == 0 && !w.advance(before, before != math.MaxInt64) {
		return Item{}, false
	}
	if w.isRunFirst() {
		return w.run[0], w.run[0].At < before
	}
	return w.behind[0].Item, w.behind[0].At < before
}

func (w *Wheel) isRunFirst() bool {
	return len(w.behind) == 0 || len(w.run) > 0 && w.run[0].At <= w.behind[0].At
}

// Upcoming returns some of the next items, perhaps none, for prefetching. It is valid until the next call.
func (w *Wheel) Upcoming() []Item { return w.run }

// Drop removes the item that First has just returned.
func (w *Wheel) Drop() {
	if w.isRunFirst() {
		w.dropFromRun(1)
		return
	}
	w.behind.Pop(compareStragglers)
	w.count--
}

func (w *Wheel) dropFromRun(n int) {
	if w.run, w.count = w.run[n:], w.count-n; len(w.run) == 0 {
		w.sorter.release()
		w.run, w.sorter = nil, nil
	}
}

// Take follows a First that found an item. It moves that and more of the first items to
// dst: all that are before the bound, or enough of them, and never only some of one time.
func (w *Wheel) Take(dst []Item, before int64, enough int) []Item {
	if len(w.behind) > 0 {
		at := w.behind[0].At
		if len(w.run) > 0 && w.run[0].At < at {
			return w.takeRuns(dst, min(before, at), enough)
		}
		dst = w.takeRuns(dst, at+1, min(len(w.run), 1))
		for ; len(w.behind) > 0 && w.behind[0].At == at; w.count-- {
			dst = append(dst, w.behind[0].Item)
			w.behind.Pop(compareStragglers)
		}
		return dst
	}
	return w.takeRuns(dst, before, enough)
}

func (w *Wheel) takeRuns(dst []Item, before int64, enough int) []Item {
	for enough > 0 && (len(w.run) > 0 || w.advance(before, true)) && w.run[0].At < before {
		n := min(enough, len(w.run))
		if w.run[n-1].At >= before {
			for n = 1; w.run[n].At < before; {
				n++
			}
		}
		for n < len(w.run) && w.run[n].At == w.run[n-1].At {
			n++
		}
		dst, enough = append(dst, w.run[:n]...), enough-n
		w.dropFromRun(n)
	}
	return dst
}

// advance makes a run of the first items, if there are any before the bound.
func (w *Wheel) advance(before int64, maySort bool) bool {
	for w.occupied != 0 {
		height := bits.TrailingZeros(w.occupied)
		b := w.levels[height].first()
		if b.earliest >= before {
			break
		}
		if b.earliest == b.latest || maySort && w.isWorthSorting(b, before) {
			s := sorterPool.Get().(*sorter)
			if run, ok := s.sort(b); ok {
				w.run, w.sorter = run, s
				w.cursor, w.floor = position(b.latest), position(b.latest)+1
				w.removeFirst(height).drain(func([]Item) {})
				return true
			}
			s.release()
		}
		w.cursor, w.floor = position(b.earliest), position(b.earliest)
		w.removeFirst(height).drain(w.file)
	}
	return false
}

// isWorthSorting allows a bucket that reaches past the bound only if it has a small
// share of the items, since those that come later for its times go to the heap.
func (w *Wheel) isWorthSorting(b *bucket, before int64) bool {
	isSmall := int(b.count) <= max(w.count/16, maxInserted)
	return b.count <= maxSorted && (b.latest < before || isSmall && b.latest < math.MaxInt64)
}

func (w *Wheel) removeFirst(height int) bucket {
	l := w.levels[height]
	b := *l.first()
	*l.first() = bucket{}
	if l.occupied &= l.occupied - 1; l.occupied == 0 {
		w.levels[height], w.occupied = nil, w.occupied&^(1<<height)
		levelPool.Put(l)
	}
	return b
}

// rewind files everything anew, from the beginning of time. It is for when most
// items are behind the cursor, so adding those has paid for it.
func (w *Wheel) rewind() {
	old := *w
	*w = Wheel{}
	w.Add(old.run...)
	for ; len(old.behind) > 0; old.behind.Pop(compareStragglers) {
		w.Add(old.behind[0].Item)
	}
	for old.occupied != 0 {
		old.removeFirst(bits.TrailingZeros(old.occupied)).drain(func(items []Item) { w.Add(items...) })
	}
}
