package state

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/topoc-dev/topoc/runtime/internal/wheel"
)

// noTime is what the clock of a state with a ttl says before it has a time.
const noTime = math.MinInt64

// A renewal is the time at which an entry was last used, and its place in a ring.
type renewal struct {
	at             int64
	previous, next place
}

// The heads of the two rings, in the slab before the first.
var (
	// dated has entries as they were renewed, which is by time but for those that are behind.
	dated = place{math.MaxUint32, 0}
	// undated has the entries that wait for the clock to have a time.
	undated = place{math.MaxUint32, 1}
)

// renewals orders the entries of a state with a ttl by when they were last used.
type renewals[K any] struct {
	ttl    int64
	now    func() int64
	slabs  [][]renewal // the heads, and then one for each slab of entries
	latest int64
	// behind has a reminder of each renewal before the latest, as a continuation makes.
	// One is of no use once its entry has another time or place.
	behind wheel.Heap[wheel.Item]
	// due is a time before which Expire has nothing to do.
	due int64
	// changes has the dated entries, which are stored as a state of their own.
	changes changes[K]
}

func newRenewals[K any](ttl int64, now func() int64) *renewals[K] {
	r := &renewals[K]{ttl: ttl, now: now, slabs: make([][]renewal, 1)}
	r.emptyRings()
	return r
}

// emptyRings leaves the entries their times.
func (r *renewals[K]) emptyRings() {
	r.slabs[0] = []renewal{{noTime, dated, dated}, {noTime, undated, undated}}
	r.latest, r.behind, r.due = noTime, nil, math.MaxInt64
}

func byTime(a, b *wheel.Item) int { return cmp.Compare(a.At, b.At) }

func (r *renewals[K]) of(p place) *renewal { return &r.slabs[p.slab+1][p.offset] }

// cover makes room for an entry in a slab of that size. Slabs come into use in order.
func (r *renewals[K]) cover(p place, size int) {
	if int(p.slab)+1 == len(r.slabs) {
		r.slabs = append(r.slabs, slices.Repeat([]renewal{{at: noTime}}, size))
		r.changes.cover(p)
	}
}

// truncate forgets all but so many slabs. The others have no entries.
func (r *renewals[K]) truncate(slabs int) {
	r.slabs = slices.Delete(r.slabs, slabs+1, len(r.slabs))
	r.changes.truncate(slabs)
}

// add renews a new entry, in a slab of that size.
func (r *renewals[K]) add(p place, size int) {
	r.cover(p, size)
	now := r.now()
	if r.link(p, now); now != noTime {
		r.changes.touchAnew(p)
	}
}

// date gives an entry a time.
func (r *renewals[K]) date(p place, at int64) {
	r.unlink(p)
	r.link(p, at)
	r.changes.touch(p)
}

func (r *renewals[K]) remove(p place, key K) {
	r.unlink(p)
	r.changes.remove(p, key)
}

// move keeps an entry's turn in its ring.
func (r *renewals[K]) move(from, to place) {
	own := *r.of(from)
	*r.of(to), r.of(own.previous).next, r.of(own.next).previous = own, to, to
	r.changes.move(from, to)
	if len(r.behind) > 0 && own.at != noTime { // one of them may have been for it
		r.behind.Push(wheel.Item{At: own.at, Ref: to.ref()}, byTime)
	}
}

// isExact reports whether a reminder has the time of the entry at its place.
func (r *renewals[K]) isExact(reminder wheel.Item) bool {
	p := placeOf(reminder.Ref)
	return int(p.slab)+1 < len(r.slabs) && r.of(p).at == reminder.At
}

// link puts an entry that is in no ring at the end of one.
func (r *renewals[K]) link(p place, at int64) {
	head := dated
	switch {
	case at == noTime:
		head, r.due = undated, noTime+1
	case at < r.latest:
		r.behind.Push(wheel.Item{At: at, Ref: p.ref()}, byTime)
		r.due = noTime + 1 // Expire keeps the reminders few
	default:
		r.latest, r.due = at, min(r.due, r.expiry(at))
	}
	ends := r.of(head)
	*r.of(p) = renewal{at, ends.previous, head}
	r.of(ends.previous).next, ends.previous = p, p
}

func (r *renewals[K]) unlink(p place) {
	own := r.of(p)
	r.of(own.previous).next, r.of(own.next).previous = own.next, own.previous
	own.at = noTime
}

// expiry returns the least time at which an entry renewed at some time is gone.
func (r *renewals[K]) expiry(renewed int64) int64 {
	if renewed >= math.MaxInt64-r.ttl {
		return math.MaxInt64
	}
	return renewed + r.ttl + 1
}

// ring yields the entries of a ring, oldest first. The loop may unlink the one it is at.
func (r *renewals[K]) ring(head place) iter.Seq[place] {
	return func(yield func(place) bool) {
		for p := r.of(head).next; p != head; {
			next := r.of(p).next
			if !yield(p) {
				return
			}
			p = next
		}
	}
}
