package state

import (
	"cmp"
	"iter"
	"math"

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
type renewals struct {
	ttl    int64
	now    func() int64
	slabs  [][]renewal // the heads, and then one for each slab of entries
	latest int64
	// behind has a reminder of each renewal before the latest, as a continuation makes.
	// One is of no use once its entry has another time.
	behind wheel.Heap[wheel.Item]
	// due is a time before which Expire has nothing to do.
	due int64
}

func newRenewals(ttl int64, now func() int64) *renewals {
	r := &renewals{ttl: ttl, now: now, slabs: make([][]renewal, 1)}
	r.emptyRings()
	return r
}

// emptyRings leaves the entries their times.
func (r *renewals) emptyRings() {
	r.slabs[0] = []renewal{{noTime, dated, dated}, {noTime, undated, undated}}
	r.latest, r.behind, r.due = noTime, nil, math.MaxInt64
}

func byTime(a, b *wheel.Item) int { return cmp.Compare(a.At, b.At) }

func (r *renewals) of(p place) *renewal { return &r.slabs[p.slab+1][p.offset] }

// cover makes room for an entry in a slab of that size.
func (r *renewals) cover(p place, size int) {
	for int(p.slab)+1 >= len(r.slabs) {
		r.slabs = append(r.slabs, nil)
	}
	if r.slabs[p.slab+1] == nil {
		r.slabs[p.slab+1] = make([]renewal, size)
	}
}

// link puts an entry that is in no ring at the end of one.
func (r *renewals) link(p place, at int64) {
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

func (r *renewals) unlink(p place) {
	own := r.of(p)
	r.of(own.previous).next, r.of(own.next).previous = own.next, own.previous
	own.at = noTime
}

func (r *renewals) renew(p place) {
	if now := r.now(); now > r.of(p).at || now == noTime {
		r.unlink(p)
		r.link(p, now)
	}
}

// expiry returns the least time at which an entry renewed at some time is gone.
func (r *renewals) expiry(renewed int64) int64 {
	if renewed >= math.MaxInt64-r.ttl {
		return math.MaxInt64
	}
	return renewed + r.ttl + 1
}

// ring yields the entries of a ring, oldest first. The loop may unlink the one it is at.
func (r *renewals) ring(head place) iter.Seq[place] {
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

// A renewingIndex renews the entries that it finds or adds. Current uses it in
// place of the plain one, so that state with no ttl pays nothing.
type renewingIndex[K, V any] struct {
	Index[K, V]
	entries  *slabs[K, V]
	renewals *renewals
}

func (x *renewingIndex[K, V]) Find(key K) (*V, place) {
	value, p := x.Index.Find(key)
	if value != nil {
		x.renewals.renew(p)
	}
	return value, p
}

func (x *renewingIndex[K, V]) Add(p place) {
	x.Index.Add(p)
	x.renewals.cover(p, len(x.entries.slabs[p.slab].keys))
	x.renewals.link(p, x.renewals.now())
}
