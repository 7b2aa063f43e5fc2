package wheel

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func byTime(a, b Item) int { return cmp.Compare(a.At, b.At) }

// spreads are ways in which times may lie around a moving present.
var spreads = map[string]func(r *rand.Rand, now int64) int64{
	"in order":      func(_ *rand.Rand, now int64) int64 { return now },
	"disordered":    func(r *rand.Rand, now int64) int64 { return now + r.Int64N(1e9) },
	"whole seconds": func(r *rand.Rand, now int64) int64 { return (now/1e9 + r.Int64N(3)) * 1e9 },
	"clustered":     func(r *rand.Rand, now int64) int64 { return (now/1e8+r.Int64N(3))*1e8 + r.Int64N(500) },
	"any scale":     func(r *rand.Rand, now int64) int64 { return now + r.Int64N(1<<r.IntN(62)) },
	"behind":        func(r *rand.Rand, now int64) int64 { return now + r.Int64N(1e9) - 8e8 },
	"extremes": func(r *rand.Rand, _ int64) int64 {
		return []int64{math.MinInt64, -2, math.MaxInt64 - 3}[r.IntN(3)] + r.Int64N(4)
	},
}

func TestAWheelActsAsAStableSort(t *testing.T) {
	for name, spread := range spreads {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(12) {
				compareWithModel(t, rand.New(rand.NewPCG(seed, 1)), spread)
			}
		})
	}
}

func compareWithModel(t *testing.T, r *rand.Rand, spread func(*rand.Rand, int64) int64) {
	var w Wheel
	var model []Item
	var ref uint64
	now, burst := int64(-3e9), 2<<r.IntN(9)
	for round := range 60 {
		for range r.IntN(burst) {
			ref, now = ref+1, now+r.Int64N(4e8/int64(burst))
			model = append(model, Item{spread(r, now), ref})
			w.Add(model[len(model)-1])
		}
		slices.SortStableFunc(model, byTime)
		before, steps := now-r.Int64N(2e8), r.IntN(burst)
		if r.IntN(8) == 0 {
			before, steps = math.MaxInt64, r.IntN(3)
		} else if round == 59 {
			before, steps = math.MaxInt64, math.MaxInt
		}
		for ; ; steps-- {
			first, ok := w.First(before)
			if ok != (len(model) > 0 && model[0].At < before) || ok && first != model[0] || w.Len() != len(model) {
				t.Fatalf("before %d: got %v, %t, of %d; want the first of %v", before, first, ok, w.Len(), model[:min(len(model), 1)])
			}
			if !ok || steps == 0 {
				break
			}
			if r.IntN(2) == 0 {
				w.Drop()
				model = model[1:]
				continue
			}
			taken := w.Take(nil, before, 1+r.IntN(40))
			n := len(taken)
			if !slices.Equal(taken, model[:n]) || taken[n-1].At >= before || n < len(model) && model[n].At == taken[n-1].At {
				t.Fatalf("before %d: took %v of %v", before, taken, model[:min(len(model), n+1)])
			}
			model = model[n:]
		}
	}
}

func TestBucketsTooLargeToSortComeInOrder(t *testing.T) {
	for name, spread := range spreads {
		r, items := rand.New(rand.NewPCG(1, 2)), make([]Item, 3*maxSorted)
		for i := range items {
			items[i] = Item{min(spread(r, 1<<40), math.MaxInt64-1), uint64(i)}
		}
		var w Wheel
		var got []Item
		for w.Add(items...); w.Len() > 0; got = w.Take(got, math.MaxInt64, 100) {
			w.First(math.MaxInt64)
		}
		if slices.SortStableFunc(items, byTime); !slices.Equal(got, items) {
			t.Errorf("%s: the order is wrong", name)
		}
		if w.levels != [levelCount]*level{} || w.sorter != nil || cap(w.behind) > 128 {
			t.Errorf("%s: the empty wheel keeps memory", name)
		}
	}
}

func TestLookingFarAheadDoesNotSendEverythingToTheHeap(t *testing.T) {
	var w Wheel
	w.Add(Item{At: 1e18})
	for at := range int64(10_000) {
		w.First(math.MaxInt64)
		w.Add(Item{At: at * 1000})
	}
	if len(w.behind) > fanOut+1 {
		t.Errorf("%d items are in the heap", len(w.behind))
	}
}
