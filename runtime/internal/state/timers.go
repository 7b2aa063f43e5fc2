package state

import (
	"cmp"
	"math"
	"slices"

	"github.com/topoc-dev/topoc/runtime/internal/wheel"
)

// A Deadline is what [Timers] keeps for a key.
type Deadline struct {
	at    int64
	filed int64 // the time of the reminder that stands for it, which is not after at
}

// noDeadline is in an entry whose key has had its last firing.
var noDeadline = Deadline{at: math.MinInt64, filed: math.MaxInt64}

// A TimerSpec describes one timer. Its fields are as in a [Spec].
type TimerSpec[K any] struct {
	Key       Codec[K]
	AppendKey func([]byte, K) ([]byte, error)
	// Compare orders the keys that are due at one time.
	Compare  func(a, b *K) int
	NewIndex func(size int) Index[K, Deadline]
}

func (s TimerSpec[K]) storeSpec() Spec[K, Deadline] {
	return Spec[K, Deadline]{Key: s.Key, AppendKey: s.AppendKey, NewIndex: s.NewIndex}
}

// Timers is one task's share of a timer: at most one pending time for each key.
//
// Each pending entry has a reminder at or before its time, in the wheel or among
// the ties. Reminders are never searched for. One that comes up early is filed
// again, and one whose entry has gone, has moved or has another reminder is dropped.
type Timers[K any] struct {
	store   store[K, Deadline]
	compare func(a, b *K) int
	wheel   wheel.Wheel
	taken   []wheel.Item

	// ties are the reminders of the time that is firing, last key first.
	ties []tie[K]
	// laterTies were set for that time, or an earlier one, once it had begun to fire.
	laterTies   wheel.Heap[tie[K]]
	compareTies func(a, b *tie[K]) int
	compared    [2]K // a field, because locals would escape

	// What Next has found.
	first     wheel.Item
	isInWheel bool

	untilPrefetch int // firings
	upcoming      *[prefetchGroup]place
	touched       int64 // keeps the compiler from dropping the loads that prefetch
}

// A tie is a reminder with a copy of its key, since its entry may go to another.
type tie[K any] struct {
	wheel.Item
	key K
}

// NewTimers returns a timer with nothing pending. fail gets the errors of a key's serializer.
func NewTimers[K any](spec TimerSpec[K], fail func(error)) *Timers[K] {
	compareTies := func(a, b *tie[K]) int {
		if a.At != b.At {
			return cmp.Compare(a.At, b.At)
		}
		return spec.Compare(&a.key, &b.key)
	}
	t := &Timers[K]{compare: spec.Compare, compareTies: compareTies}
	t.store.init(spec.storeSpec(), fail)
	return t
}

// Len returns the number of pending times.
func (t *Timers[K]) Len() int { return t.store.changes.entries }

// Get returns a key's pending time.
func (t *Timers[K]) Get(key K) (int64, bool) {
	if d, _ := t.store.index.Find(key); d != nil && *d != noDeadline {
		return d.at, true
	}
	return 0, false
}

// Set replaces a key's pending time.
func (t *Timers[K]) Set(key K, at int64) {
	d, p := t.store.index.Find(key)
	switch {
	case d == nil:
		p = t.store.add(key)
	case *d == noDeadline || at == d.at:
		return
	default:
		if t.store.changes.touch(p); at >= d.filed {
			d.at = at
			return
		}
	}
	t.file(p, at)
	t.tidy()
}

func (t *Timers[K]) file(p place, at int64) {
	*t.store.entries.value(p) = Deadline{at, at}
	t.wheel.Add(wheel.Item{At: at, Ref: p.ref()})
}

// Clear removes a key's pending time.
func (t *Timers[K]) Clear(key K) {
	if d, p := t.store.index.Find(key); d != nil && *d != noDeadline {
		t.end(p, false)
	}
}

func (t *Timers[K]) end(p place, keepsEntry bool) {
	if keepsEntry {
		t.store.changes.remove(p, t.store.entries.key(p))
		*t.store.entries.value(p) = noDeadline
	} else {
		t.store.discard(p)
	}
	t.tidy()
}

// Next returns the first pending time, if that is before a bound.
func (t *Timers[K]) Next(before int64) (at int64, ok bool) {
	first := t.firstTie()
	if ok = first != nil && first.At < before; ok {
		t.first, t.isInWheel, before = first.Item, false, first.At+1
	}
	for item, found := t.wheel.First(before); found; item, found = t.wheel.First(before) {
		if t.isExact(item) {
			t.first, t.isInWheel = item, true
			return item.At, true
		}
		t.wheel.Drop()
		t.refile(item)
	}
	return t.first.At, ok
}

// deadline returns what is at a reminder's place, or noDeadline if its entry has gone.
func (t *Timers[K]) deadline(p place) Deadline {
	if !t.store.entries.has(p) {
		return noDeadline
	}
	return *t.store.entries.value(p)
}

// isExact reports whether a reminder has the pending time of its entry.
func (t *Timers[K]) isExact(reminder wheel.Item) bool {
	return t.deadline(placeOf(reminder.Ref)) == Deadline{reminder.At, reminder.At}
}

// refile replaces a dropped reminder, if its entry has been set to a later time.
func (t *Timers[K]) refile(reminder wheel.Item) {
	p := placeOf(reminder.Ref)
	if d := t.deadline(p); d.filed == reminder.At && d.at > d.filed {
		t.file(p, d.at)
	}
}

// Pop removes the time that Next has just found, and returns its key. Of equal
// times it takes the least key. After a last firing, Set does nothing for the key.
func (t *Timers[K]) Pop(last bool) K {
	p := placeOf(t.first.Ref)
	if !t.isInWheel || t.takeTies() {
		p = placeOf(t.firstTie().Ref)
		t.dropTie()
	}
	key := t.store.entries.key(p)
	t.end(p, last)
	if t.untilPrefetch--; t.untilPrefetch <= 0 && t.Len() > cachedTimers {
		t.prefetch()
	}
	return key
}

// cachedTimers is about how many timers stay in a processor's cache.
const cachedTimers = 1 << 14

// prefetch reads the entries of the next firings, and their parts of the index.
func (t *Timers[K]) prefetch() {
	if t.upcoming == nil {
		t.upcoming = new([prefetchGroup]place)
	}
	switch run := t.wheel.Upcoming(); {
	case len(t.ties) >= prefetchGroup:
		for i := range t.upcoming {
			t.upcoming[i] = placeOf(t.ties[len(t.ties)-1-i].Ref)
		}
	case len(run) >= prefetchGroup:
		for i := range t.upcoming {
			t.upcoming[i] = placeOf(run[i].Ref)
		}
	default:
		return
	}
	for i, p := range t.upcoming {
		if int(p.slab) >= len(t.store.entries.slabs) {
			t.upcoming[i] = place{}
		}
		t.touched += t.store.entries.value(t.upcoming[i]).at
	}
	if index, ok := t.store.index.(prefetcher); ok {
		index.prefetch(t.upcoming)
	}
	t.untilPrefetch = prefetchGroup
}

// takeTies takes the reminders of the first time from the wheel. It reports
// whether there are ties now, as there are unless one reminder was all.
func (t *Timers[K]) takeTies() bool {
	taken, isFiring := t.wheel.Take(t.taken[:0], t.first.At+1, 1), len(t.ties)+len(t.laterTies) > 0
	if cap(taken) <= spareTimers {
		t.taken = taken
	}
	if len(taken) == 1 && !isFiring {
		return false
	}
	if !isFiring {
		t.ties = slices.Grow(t.ties, len(taken))
	}
	for _, item := range slices.Backward(taken) {
		if !t.isExact(item) {
			t.refile(item)
		} else if reminder := (tie[K]{item, t.store.entries.key(placeOf(item.Ref))}); isFiring {
			t.laterTies.Push(reminder, t.compareTies)
		} else {
			t.ties = append(t.ties, reminder)
		}
	}
	if !isFiring {
		t.sortTies()
	}
	return true
}

func (t *Timers[K]) sortTies() {
	keys := &t.compared
	slices.SortFunc(t.ties, func(a, b tie[K]) int {
		keys[0], keys[1] = a.key, b.key
		return t.compare(&keys[1], &keys[0])
	})
	*keys = [2]K{}
}

// firstTie drops ties until the first is exact, and returns that or nil.
func (t *Timers[K]) firstTie() *tie[K] {
	for len(t.ties)+len(t.laterTies) > 0 {
		var first *tie[K]
		if t.isLaterTieFirst() {
			first = &t.laterTies[0]
		} else {
			first = &t.ties[len(t.ties)-1]
		}
		reminder, p := first.Item, placeOf(first.Ref)
		if t.isExact(reminder) && t.compare(&first.key, &t.store.entries.slabs[p.slab].keys[p.offset]) == 0 {
			return first
		}
		t.dropTie()
		t.refile(reminder)
	}
	return nil
}

func (t *Timers[K]) isLaterTieFirst() bool {
	return len(t.ties) == 0 || len(t.laterTies) > 0 && t.compareTies(&t.laterTies[0], &t.ties[len(t.ties)-1]) < 0
}

func (t *Timers[K]) dropTie() {
	if t.isLaterTieFirst() {
		t.laterTies.Pop(t.compareTies)
		return
	}
	last := len(t.ties) - 1
	if t.ties[last], t.ties = (tie[K]{}), t.ties[:last]; last == 0 && cap(t.ties) > spareTimers {
		t.ties = nil
	}
}

// spareTimers is how much room is not worth giving back.
const spareTimers = 1024

// tidy keeps memory in proportion to the entries. It files them afresh only once
// most reminders are of no use, so the calls that made them so have paid for it.
func (t *Timers[K]) tidy() {
	if t.store.entries.isSparse() {
		t.store.shrink(func(_, to place) {
			if d := t.deadline(to); d != noDeadline {
				t.file(to, d.at)
			}
		})
	}
	if t.wheel.Len()+len(t.ties)+len(t.laterTies) > t.store.entries.live+t.store.entries.capacity+spareTimers {
		t.fileAll()
	}
}

// fileAll replaces all reminders with an exact one for each pending entry.
func (t *Timers[K]) fileAll() {
	t.wheel, t.ties, t.laterTies = wheel.Wheel{}, nil, nil
	for p := range t.store.entries.places() {
		if d := *t.store.entries.value(p); d != noDeadline {
			t.file(p, d.at)
		}
	}
}
