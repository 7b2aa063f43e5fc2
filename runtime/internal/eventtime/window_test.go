package eventtime

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// A bag has the ids of tuples, and counts their values.
type bag struct {
	ids    []int
	values map[int]int32
}

func (b *bag) mergeIDs(other *bag) { b.ids = append(b.ids, other.ids...) }

func (b *bag) count(other *bag, change int32) {
	for value := range other.values {
		if b.values == nil {
			b.values = map[int]int32{}
		}
		if b.values[value] += change; b.values[value] == 0 {
			delete(b.values, value)
		}
	}
}

func (b *bag) merge(other *bag) {
	b.mergeIDs(other)
	b.count(other, 1)
}

func bagOf(id int) *bag { return &bag{[]int{id}, map[int]int32{id % 7: 1}} }

var bagMergers = []Merger[bag]{
	{Merge: (*bag).merge},
	{Merge: (*bag).merge, IsFlat: true},
	{Merge: (*bag).merge, MergeOthers: (*bag).mergeIDs, Count: (*bag).count, Lend: func(total, running *bag) { total.values = running.values }},
}

type keyedTuple struct {
	id, key int
	at      int64
}

func describeResult(key int, start, end time.Time, total *bag) string {
	return fmt.Sprint(key, start, end, slices.Sorted(slices.Values(total.ids)), slices.Sorted(maps.Keys(total.values)))
}

// definedResults gives the event time of each result.
func definedResults(shape Shape, tuples []keyedTuple) map[string]int64 {
	type window struct {
		key        int
		start, end time.Time
	}
	bags, length := map[window]*bag{}, time.Duration(shape.length)
	add := func(w window, id int) {
		if bags[w] == nil {
			bags[w] = new(bag)
		}
		bags[w].merge(bagOf(id))
	}
	for _, t := range tuples {
		if !shape.isSession {
			for start := Time(t.at).Add(-time.Duration(shape.sinceStart(t.at))); start.Add(length).After(Time(t.at)); start = start.Add(-time.Duration(shape.every)) {
				add(window{t.key, start, start.Add(length)}, t.id)
			}
			continue
		}
		first, last := Time(t.at), Time(t.at)
		for grown := true; grown; {
			grown = false
			for _, u := range tuples {
				if at := Time(u.at); u.key == t.key && at.Before(first) && !at.Add(length).Before(first) {
					first, grown = at, true
				} else if u.key == t.key && at.After(last) && !at.After(last.Add(length)) {
					last, grown = at, true
				}
			}
		}
		add(window{t.key, first, last.Add(length)}, t.id)
	}
	results := map[string]int64{}
	for w, total := range bags {
		at := w.end.Add(-1)
		if shape.isSession {
			at = w.end
		}
		results[describeResult(w.key, w.start, w.end, total)] = Nearest(at)
	}
	return results
}

func randomShape(rng *rand.Rand) Shape {
	unit := time.Duration(1)
	if rng.IntN(10) == 0 {
		unit = math.MaxInt64 / 64
	}
	switch every := time.Duration(1+rng.IntN(6)) * unit; rng.IntN(4) {
	case 0:
		return Session(every)
	case 1:
		return Sliding(every, every)
	default:
		return Sliding(every+time.Duration(rng.IntN(40))*unit, every)
	}
}

func TestWindowsGiveTheDefinedResultsWhenDue(t *testing.T) {
	seeds := uint64(600)
	if testing.Short() {
		seeds = 100
	}
	saved := newReplay[storedKey, bag](t)
	defer saved.wantChanges(checkpoint.Added, checkpoint.Changed, checkpoint.Deleted)
	for seed := range seeds {
		rng := rand.New(rand.NewPCG(seed, 0))
		shape, merger := randomShape(rng), bagMergers[seed%3]
		from, lag, keys := []int64{-100, Earliest, Latest - 120}[rng.IntN(3)], rng.Int64N(30), 1+rng.IntN(8)
		tuples, watermarks := make([]keyedTuple, 100), make([]int64, 100)
		for i := range tuples {
			from += rng.Int64N(3) + 60*int64(rng.IntN(50)/49)
			tuples[i], watermarks[i] = keyedTuple{i, rng.IntN(keys), min(from+rng.Int64N(lag+1), Latest)}, min(from, Latest)
		}
		want, windows := definedResults(shape, tuples), NewWindows[int](shape, merger)
		var lastEnd time.Time
		advance := func(watermark int64) {
			for at, ok := windows.Next(watermark); ok; at, ok = windows.Next(watermark) {
				windows.Close(func(key int, start, end time.Time, total *bag) bool {
					result := describeResult(key, start, end, total)
					if due, ok := want[result]; !ok || due != at || at >= watermark || end.Before(lastEnd) {
						t.Fatalf("seed %d, %v: got %s at %d, with the watermark %d, after an end of %v; expected: %v, at %d", seed, shape, result, at, watermark, lastEnd, ok, due)
					}
					delete(want, result)
					lastEnd = end
					return true
				})
			}
			for result, due := range want {
				if due < watermark {
					t.Fatalf("seed %d, %v: the watermark %d has not brought %s", seed, shape, watermark, result)
				}
			}
		}
		for i, tuple := range tuples {
			if advance(watermarks[i]); rng.IntN(4) == 0 {
				saveWindows(saved, windows, rng.IntN(10) == 0)
				if rng.IntN(6) == 0 {
					windows = restoredWindows(saved, NewWindows[int](shape, merger), watermarks[i])
				}
			}
			total, _ := windows.Get(tuple.key, Span{tuple.at, tuple.at})
			total.merge(bagOf(tuple.id))
		}
		advance(End)
		if saveWindows(saved, windows, false); len(saved.entries) > 0 || windows.Len() != 0 {
			t.Fatalf("seed %d, %v: %d parts are left, and Len is %d", seed, shape, len(saved.entries), windows.Len())
		}
	}
}

type storedKey struct {
	Span
	key int
}

func saveWindows(saved *replay[storedKey, bag], windows Windows[int, bag], all bool) {
	saved.save(all, func(begin Begin) {
		windows.Save(begin, func(kind checkpoint.SectionKind, part Part[int, bag]) {
			var clone bag
			if kind != checkpoint.Deleted {
				clone.merge(part.Accumulator)
			}
			saved.put(kind, storedKey{part.Span, part.Key}, clone)
		})
	})
}

// restoredWindows go on from what is saved.
func restoredWindows(saved *replay[storedKey, bag], to Windows[int, bag], watermark int64) Windows[int, bag] {
	to.Resume(watermark)
	byKey := func(a, b storedKey) int { return cmp.Or(a.key-b.key, cmp.Compare(a.Last, b.Last)) }
	for _, stored := range slices.SortedFunc(maps.Keys(saved.entries), byKey) {
		total, _ := to.Get(stored.key, stored.Span)
		part := saved.entries[stored]
		total.merge(&part)
	}
	to.Save(func(int, int) bool { return true }, func(_ checkpoint.SectionKind, part Part[int, bag]) {
		if _, ok := saved.entries[storedKey{part.Span, part.Key}]; !ok || to.Len() != len(saved.entries) {
			saved.t.Fatalf("%d accumulators were restored as %d, with %v", len(saved.entries), to.Len(), part)
		}
	})
	return to
}

func TestALongSlidingWindowMergesLittleAndKeepsFewSums(t *testing.T) {
	t.Run("growing", func(t *testing.T) { checkLongSlidingWindow(t, false, 12, 13) })
	t.Run("flat", func(t *testing.T) { checkLongSlidingWindow(t, true, 5, 4096) })
}

func checkLongSlidingWindow(t *testing.T, isFlat bool, mergesPerResult, sumsAtOnce int) {
	const length = 4096
	var merges, results, mostSums int
	windows := newSliding[int](Sliding(length, 1), Merger[int]{IsFlat: isFlat, Merge: func(a, other *int) { *a, merges = *a+*other, merges+1 }})
	for at := range int64(4 * length) {
		count, _ := windows.Get(0, Span{at, at})
		*count++
		windows.Next(at + 1)
		windows.Close(func(_ int, _, _ time.Time, total *int) bool {
			if results++; *total != min(results, length) {
				t.Fatalf("result %d is %d", results, *total)
			}
			if sums := windows.runs.Entries[0].Value.sums; sums != nil {
				mostSums = max(mostSums, len(sums.suffixes))
			}
			mostSums = max(mostSums, len(windows.flat.suffixes))
			return true
		})
	}
	if merges > mergesPerResult*results || mostSums > sumsAtOnce {
		t.Errorf("%d results took %d merges and up to %d sums", results, merges, mostSums)
	}
}

func TestALongSessionIsNotCopiedForEachSlice(t *testing.T) {
	copied := 0
	windows := NewWindows[int](Session(1), Merger[[]int64]{Merge: func(a, other *[]int64) { *a, copied = append(*a, *other...), copied+len(*other) }})
	for at := range int64(1000) {
		times, _ := windows.Get(0, Span{at, at})
		*times = append(*times, at)
		if _, ok := windows.Next(at); ok {
			t.Fatalf("the session ends at %d", at)
		}
	}
	if copied > 1000 || windows.Len() > 2 {
		t.Errorf("1000 tuples were copied %d times, and are in %d pieces", copied, windows.Len())
	}
}
