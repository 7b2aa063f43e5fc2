package eventtime

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// A replay applies Saves to a plain map, and checks them against the rules of a journal.
type replay[K comparable, V any] struct {
	t       *testing.T
	entries map[K]V
	// Of the Save under way.
	isAll, hasValues bool
	outdated         int
	written          map[K]bool
	// How often each kind was given by a Save that did not give all.
	changes map[checkpoint.SectionKind]int
}

func newReplay[K comparable, V any](t *testing.T) *replay[K, V] {
	return &replay[K, V]{t: t, entries: map[K]V{}, changes: map[checkpoint.SectionKind]int{}}
}

// save runs a Save that calls put. It has that give all if it asks to, or if all is true.
func (r *replay[K, V]) save(all bool, save func(Begin)) {
	r.t.Helper()
	count := -1
	save(func(entries, outdated int) bool {
		count, r.outdated, r.isAll, r.hasValues, r.written = entries, outdated, all || outdated >= entries, false, map[K]bool{}
		if r.isAll {
			r.entries, r.outdated = map[K]V{}, 0
		}
		return r.isAll
	})
	if count != len(r.entries) || r.outdated != 0 {
		r.t.Fatalf("a Save of %d entries has left %d, and its count of outdated ones was off by %d", count, len(r.entries), r.outdated)
	}
}

func (r *replay[K, V]) put(kind checkpoint.SectionKind, key K, value V) {
	r.t.Helper()
	if _, isSaved := r.entries[key]; isSaved == (kind == checkpoint.Added) || r.written[key] || kind == checkpoint.Deleted && r.hasValues {
		r.t.Fatalf("kind %v for %v, which is saved: %t, by this Save: %t, after values: %t", kind, key, isSaved, r.written[key], r.hasValues)
	}
	if kind != checkpoint.Added {
		r.outdated--
	}
	if !r.isAll {
		r.changes[kind]++
	}
	if kind == checkpoint.Deleted {
		delete(r.entries, key)
	} else {
		r.entries[key], r.written[key], r.hasValues = value, true, true
	}
}

// wantChanges keeps a random test from passing because every Save gave all.
func (r *replay[K, V]) wantChanges(kinds ...checkpoint.SectionKind) {
	r.t.Helper()
	for _, kind := range kinds {
		if r.changes[kind] < 50 {
			r.t.Errorf("only %d changes were of kind %v", r.changes[kind], kind)
		}
	}
}

// A flow is a structure that keeps a tuple for each number until the watermark is well past that.
type flow struct {
	add     func(n int64)
	advance func(watermark int64)
	// save returns how many entries it was given.
	save func(Begin) int
	// gathered returns the room that is taken by notes for the next Save.
	gathered func() int
}

// flows are made for a length of their slices.
var flows = map[string]func(length time.Duration) flow{
	"tumbling":      func(length time.Duration) flow { return windowFlow(Sliding(length, length)) },
	"sliding":       func(length time.Duration) flow { return windowFlow(Sliding(3*length, length)) },
	"sessions":      func(length time.Duration) flow { return windowFlow(Session(length)) },
	"interval join": func(length time.Duration) flow { return joinFlow(length, Shape{}) },
	"tumbling join": func(length time.Duration) flow { return joinFlow(0, Sliding(length, length)) },
	"held":          func(time.Duration) flow { return heldFlow() },
}

func whenAsked(entries, outdated int) bool { return outdated >= entries }

func windowFlow(shape Shape) flow {
	w := NewWindows[int64](shape, Merger[int]{Merge: func(a, other *int) { *a += *other }})
	return flow{
		add: func(n int64) { w.Get(n, Span{n, n}) },
		advance: func(watermark int64) {
			for _, ok := w.Next(watermark); ok; _, ok = w.Next(watermark) {
				w.Close(func(int64, time.Time, time.Time, *int) bool { return true })
			}
		},
		save: func(begin Begin) (n int) {
			w.Save(begin, func(checkpoint.SectionKind, Part[int64, int]) { n++ })
			return n
		},
		gathered: func() int {
			var l *windowLedger[int64]
			switch w := w.(type) {
			case *tumbling[int64, int]:
				l = &w.ledger
			case *sliding[int64, int]:
				l = &w.ledger
			case *sessions[int64, int]:
				l = &w.ledger
			}
			return cap(l.touched) + cap(l.deleted)
		},
	}
}

func joinFlow(within time.Duration, shape Shape) flow {
	j, one := NewJoin(joinSpecOf(0, int64(within), shape)), make([]joinTuple, 1)
	return flow{
		add:     func(n int64) { one[0] = joinTuple{key: int(n), at: n}; j.Left().Add(one, Beginning) },
		advance: j.Expire,
		save: func(begin Begin) (n int) {
			j.Left().Save(begin, func(checkpoint.SectionKind, uint64, *joinTuple, bool) { n++ })
			return n
		},
		gathered: func() int {
			if in, ok := j.Left().(*tumblingInput[joinTuple, joinTuple, int]); ok {
				return cap(in.ledger.touched) + cap(in.deleted)
			}
			l := &j.Left().(*intervalInput[joinTuple, joinTuple, int]).tuples.ledger
			return cap(l.isSaved) + cap(l.touched.words)
		},
	}
}

func heldFlow() flow {
	h, one := newReadings(), make([]reading, 1)
	return flow{
		add:     func(n int64) { one[0] = newReading(n, n); h.Add(one, "a") },
		advance: func(watermark int64) { h.Release(&watermark, func(int64, *reading, string) {}) },
		save: func(begin Begin) (n int) {
			h.Save(begin, func(checkpoint.SectionKind, uint64, *reading, string) { n++ })
			return n
		},
		gathered: func() int { return cap(h.ledger.deleted) },
	}
}

func TestASaveGivesOnlyWhatHasChanged(t *testing.T) {
	const kept, far = 5000, 1_000_000
	for name, newFlow := range flows {
		t.Run(name, func(t *testing.T) {
			f := newFlow(10)
			pass := func(from, to, watermark int64) {
				for _, n := range rand.New(rand.NewPCG(1, 2)).Perm(int(to - from)) {
					f.add(from + int64(n))
				}
				f.advance(watermark)
			}
			wantSaved := func(what string, want int) {
				t.Helper()
				if got := f.save(whenAsked); got != want {
					t.Errorf("%s: a Save gave %d entries, want %d", what, got, want)
				}
			}
			pass(far, far+kept, 0)
			if pass(0, 1000, 2000); f.gathered() > 0 {
				t.Errorf("%d notes were taken before any Save", f.gathered())
			}
			wantSaved("at first", kept)
			wantSaved("with no change", 0)
			pass(2000, 3000, 4000)
			wantSaved("after tuples came and went", 0)
			pass(4000, 4100, 4000)
			wantSaved("after tuples came", 100)
			f.advance(5000)
			wantSaved("after they went", 100)
			pass(2*far, 2*far+7, 2*far-1000)
			wantSaved("after most went", 7)
			if pass(3*far, 3*far+kept, 2*far); f.save(whenAsked) != kept {
				t.Error("a burst was not saved")
			}
			if f.advance(End); f.gathered() > 0 {
				t.Errorf("nothing is kept, and there is room for %d notes", f.gathered())
			}
			wantSaved("at the end", 0)
		})
	}
}
