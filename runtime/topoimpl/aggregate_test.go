package topoimpl

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// edgyTerm is mostly near a bound, so that sums often leave 64 bits and come back.
func edgyTerm(rng *rand.Rand) int64 {
	return []int64{math.MinInt64, math.MaxInt64 - 9, -5, 1<<53 - 5, rng.Int64() - 1<<62}[rng.IntN(5)] + rng.Int64N(10)
}

func TestSumAgreesWithBigIntegers(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		var halves [2]Sum
		want, count, isUnsigned := new(big.Int), 1+rng.Int64N(6), rng.IntN(3) == 0
		for range count {
			if v, half := edgyTerm(rng), &halves[rng.IntN(2)]; isUnsigned {
				half.AddUnsigned(uint64(v))
				want.Add(want, new(big.Int).SetUint64(uint64(v)))
			} else {
				half.Add(v)
				want.Add(want, big.NewInt(v))
			}
		}
		sum := halves[0]
		sum.Merge(halves[1])

		if got, err := sum.Int64("n"); (err == nil) != want.IsInt64() || err == nil && got != want.Int64() {
			t.Fatalf("%v as a long is %d, %v", want, got, err)
		}
		if got, err := sum.Duration("n"); (err == nil) != want.IsInt64() || err == nil && int64(got) != want.Int64() {
			t.Fatalf("%v as a duration is %d, %v", want, got, err)
		}
		if got, err := sum.Uint64("n"); (err == nil) != want.IsUint64() || err == nil && got != want.Uint64() {
			t.Fatalf("%v as a uint64 is %d, %v", want, got, err)
		}
		if got, err := SumAs[time.Month](sum, "n"); (err == nil) != (want.IsInt64() && int64(int(want.Int64())) == want.Int64()) || err == nil && int64(got) != want.Int64() {
			t.Fatalf("%v as a named int is %d, %v", want, got, err)
		}
		if got, err := SumAs[uint64](sum, "n"); (err == nil) != want.IsUint64() || err == nil && got != want.Uint64() {
			t.Fatalf("%v as a named uint64 is %d, %v", want, got, err)
		}
		mean, _ := new(big.Rat).SetFrac(want, big.NewInt(count)).Float64()
		if got := sum.Mean(count); got != mean && (want.BitLen() <= 53 || math.Nextafter(got, mean) != mean) {
			t.Fatalf("the mean of %v over %d is %v, want %v", want, count, got, mean)
		}
		if got := sum.MeanDuration(count); !isUnsigned && int64(got) != new(big.Int).Quo(want, big.NewInt(count)).Int64() {
			t.Fatalf("the mean of %v ns over %d is %d", want, count, got)
		}
	}
}

// prefers checks replaces on every pair of values, each of which is better than those after it.
func prefers[T any](t *testing.T, replaces func(v, kept T) bool, values ...T) {
	t.Helper()
	for i, v := range values {
		for j, kept := range values {
			if got := replaces(v, kept); i != j && got != (i < j) {
				t.Errorf("value %d replaces value %d: %t", i, j, got)
			}
		}
	}
}

func TestExtremeFloats(t *testing.T) {
	minusZero, nan, otherNaN := math.Copysign(0, -1), math.NaN(), math.Copysign(math.NaN(), -1)
	prefers(t, IsMinFloat, math.Inf(-1), -1, minusZero, 0, 1, math.Inf(1), nan, otherNaN)
	prefers(t, IsMaxFloat, math.Inf(1), 1, 0, minusZero, -1, math.Inf(-1), nan, otherNaN)
}

func TestExtremeTimes(t *testing.T) {
	noon := time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)
	zone := func(offset int) time.Time { return noon.In(time.FixedZone("", offset)) }
	times := []time.Time{{}, zone(3600).Add(-1), noon, zone(-3600), zone(0), zone(3600), noon.Add(1), noon.AddDate(500, 0, 0)}
	prefers(t, IsMinTime, times...)
	slices.Reverse(times)
	prefers(t, IsMaxTime, times...)
}

func TestPlaces(t *testing.T) {
	want := []Placed[int]{
		{Place{At: -1}, 9},
		{Place{At: 0, Origin: "a", Number: 2}, 8},
		{Place{At: 0, Origin: "a", Number: 10}, 7},
		{Place{At: 0, Origin: "b", Number: 1}, 6},
		{Place{At: 0}, 1},
		{Place{At: 0}, 2},
		{Place{At: 1, Origin: "a", Number: 1}, 0},
	}
	ascends(t, func(a, b Placed[int]) int { return a.Compare(&b.Tuple, &b.Place, comparePointees) }, want...)
	list := slices.Clone(want)
	slices.Reverse(list)
	if got := InOrder(list, comparePointees); !slices.Equal(got, []int{9, 8, 7, 6, 1, 2, 0}) {
		t.Errorf("got %v", got)
	}
}

func TestCompareEncodings(t *testing.T) {
	encode := func(s string, b []byte) ([]byte, error) { return append(b, s...), nil }
	ascends(t, func(a, b string) int { return CompareEncodings(&a, &b, encode) }, "", "a", "ab", "b")
}

func TestRankingKeepsTheBest(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		limit := 1 + rng.IntN(12)
		var heaps, all [2][]int
		for range rng.IntN(60) {
			i, v := rng.IntN(2), rng.IntN(30)
			heaps[i], all[i] = Offer(heaps[i], limit, &v, comparePointees), append(all[i], v)
			switch rng.IntN(10) {
			case 0:
				before := slices.Clone(heaps[1-i])
				heaps[i], all[i] = OfferAll(heaps[i], limit, heaps[1-i], comparePointees), append(all[i], all[1-i]...)
				if !slices.Equal(before, heaps[1-i]) {
					t.Fatal("merging changed the other heap")
				}
			case 1, 2:
				slices.Sort(all[i])
				if got, want := BestFirst(heaps[i], comparePointees), all[i][:min(limit, len(all[i]))]; !slices.Equal(got, want) {
					t.Fatalf("the best %d are %v, want %v", limit, got, want)
				}
			}
		}
	}
	if got := BestFirst([]int{}, comparePointees); got != nil {
		t.Errorf("an empty heap gives %#v", got)
	}
}

func TestRankingTakesLogarithmicWork(t *testing.T) {
	const limit, offers = 1 << 12, 1 << 14
	comparisons := 0
	rank := func(a, b *int) int {
		comparisons++
		return cmp.Compare(*b, *a)
	}
	var heap []int
	for v := range offers {
		heap = Offer(heap, limit, &v, rank)
	}
	if comparisons > 2*13*offers {
		t.Errorf("%d tuples that each came first took %d comparisons", offers, comparisons)
	}
	comparisons = 0
	if Offer(heap, limit, new(0), rank); comparisons != 1 {
		t.Errorf("turning a tuple away took %d comparisons", comparisons)
	}
}

func TestSets(t *testing.T) {
	var a, b, merged, running Set[string]
	a.Add("x")
	a.Add("x")
	b.Add("x")
	b.Add("y")
	merged.Merge(nil)
	merged.Merge(a)
	merged.Merge(b)
	if len(a) != 1 || !maps.Equal(merged, Set[string]{"x": 1, "y": 1}) {
		t.Errorf("merging %v and %v gave %v", a, b, merged)
	}
	for i, step := range []struct {
		slice  Set[string]
		change int32
		want   Set[string]
	}{{nil, 1, nil}, {b, 1, b}, {a, 1, Set[string]{"x": 2, "y": 1}}, {b, -1, a}, {a, -1, nil}} {
		if running.Count(step.slice, step.change); !maps.Equal(running, step.want) {
			t.Errorf("after step %d the counts are %v, want %v", i, running, step.want)
		}
	}
}

func TestASerializersErrorIsThePanic(t *testing.T) {
	broken := errors.New("broken")
	serialize := func([]byte) ([]byte, error) { return nil, broken }
	packer := Packer[int]{AppendKey: func(b []byte, _ int) ([]byte, error) { return serialize(b) }}
	for name, call := range map[string]func(){
		"Pack":  func() { packer.Pack(0) },
		"AddTo": func() { packer.AddTo(new(Set[string]), 0) },
		"CompareEncodings": func() {
			CompareEncodings(new(0), new(0), func(_ int, b []byte) ([]byte, error) { return serialize(b) })
		},
		"OwnCopy": func() { OwnCopy(0, func(_ int, c *Copier) int { return CopyCustom[int](c, "C", serialize, nil) }) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if err, _ := recover().(error); !errors.Is(err, broken) {
					t.Errorf("got %v", err)
				}
			}()
			call()
		})
	}
}
