package aggregates

import (
	"bytes"
	"encoding"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/invariants"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

var (
	noon      = time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)
	east      = time.FixedZone("", 3600)
	nan       = math.NaN()
	minusZero = math.Copysign(0, -1)
)

// accumulator is a pointer to a generated one.
type accumulator[A any] interface {
	*A
	add(*Sample, *topoimpl.Place)
	merge(*A)
	encode([]byte) ([]byte, error)
	decode(*topoimpl.Decoder)
}

type resultFunc[A, R any] func(*R, struct{}, time.Time, time.Time, *A) error

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// inAnyOrder calls check with the results of many ways to deal the samples to accumulators,
// store those, and merge them. A sample's Name is its origin, and its ID its number there.
func inAnyOrder[A, R any, P accumulator[A]](t *testing.T, result resultFunc[A, R], samples []Sample, check func(R, error)) {
	t.Helper()
	rng := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		var parts [4]A
		for _, i := range rng.Perm(len(samples)) {
			s := samples[i]
			s.Tags = slices.Clone(s.Tags)
			place := topoimpl.Place{At: s.At.UnixNano(), Origin: s.Name}
			if s.Name != "" {
				place.Number = uint64(s.ID)
			}
			part := &parts[1+rng.IntN(3)]
			if P(part).add(&s, &place); rng.IntN(3) == 0 {
				_ = result(new(R), struct{}{}, noon, noon, part) // which must do no harm
			}
		}
		total := P(&parts[rng.IntN(2)])
		for i := range parts {
			if other := P(&parts[i]); other != total {
				stored := must(other.encode(nil))
				if rng.IntN(2) == 0 {
					var d topoimpl.Decoder
					d.Reset(stored)
					other = new(A)
					if other.decode(&d); d.Finish() != nil {
						t.Fatal(d.Err())
					}
				}
				if total.merge(other); !bytes.Equal(stored, must(other.encode(nil))) {
					t.Fatal("merging changed the other accumulator")
				}
			}
		}
		var got R
		err := result(&got, struct{}{}, time.Time{}, time.Time{}, total)
		if check(got, err); t.Failed() {
			return
		}
	}
}

// gives compares encodings, which tell -0 from 0, one zone from another, and nil from empty.
func gives[A any, R encoding.BinaryMarshaler, P accumulator[A]](t *testing.T, result resultFunc[A, R], want R, samples ...Sample) {
	t.Helper()
	inAnyOrder[A, R, P](t, result, samples, func(got R, err error) {
		t.Helper()
		if err != nil || !bytes.Equal(must(got.MarshalBinary()), must(want.MarshalBinary())) {
			t.Errorf("got  %+v, %v\nwant %+v", got, err, want)
		}
	})
}

func extra(n int64, ratio float32) *Extra { return &Extra{N: new(&n), Ratio: ratio} }

func TestSums(t *testing.T) {
	t.Run("overflows that cancel out", func(t *testing.T) {
		gives(t, topocResultOfSums, Sums{Count: 4, N: -2, Small: 381, Huge: math.MaxUint64, Took: math.MaxInt64, X: 0.75},
			Sample{N: math.MaxInt64, Small: 127, Huge: math.MaxUint64 - 1, Took: math.MaxInt64, X: 0.5},
			Sample{N: math.MaxInt64, Small: 127, Huge: 1, Took: time.Hour, X: 0.25},
			Sample{N: math.MinInt64, Small: 127, Took: -time.Hour},
			Sample{N: math.MinInt64})
	})
	t.Run("nils", func(t *testing.T) {
		gives(t, topocResultOfSums, Sums{Count: 4, Extra: new(int64(0)), Ratio: new(1<<24 + 1.0)},
			Sample{}, Sample{Extra: &Extra{Ratio: 1}}, Sample{Extra: &Extra{N: new(*int64)}}, Sample{Extra: extra(0, 1<<24)})
		gives(t, topocResultOfSums, Sums{Count: 1, Ratio: new(0.0)}, Sample{Extra: &Extra{}})
	})
	for want, s := range map[string]Sample{
		"the aggregate n sum(n) overflows a long":           {N: 1 << 62},
		"the aggregate huge sum(huge) overflows a uint64":   {Huge: 1 << 63},
		"the aggregate took sum(took) overflows a duration": {Took: -1<<62 - 1},
		"the aggregate x sum(x) overflows a double":         {X: 1e308},
		"the aggregate extra sum(extra.n) overflows a long": {Extra: extra(math.MinInt64, 0)},
	} {
		inAnyOrder(t, topocResultOfSums, []Sample{s, s}, func(_ Sums, err error) {
			if err == nil || err.Error() != want {
				t.Errorf("got %v, want %s", err, want)
			}
		})
	}
}

func TestMeans(t *testing.T) {
	big := Sample{N: math.MinInt64, Huge: math.MaxUint64, Took: math.MaxInt64}
	gives(t, topocResultOfMeans, Means{N: math.MinInt64, Huge: math.MaxUint64, Took: math.MaxInt64}, big, big, big)
	gives(t, topocResultOfMeans, Means{N: 1.0 / 3, Took: -1, X: 0.5, Extra: new(2.5)},
		Sample{N: 1, Took: -5, Extra: extra(2, 0)}, Sample{X: 1.5, Extra: extra(3, 0)}, Sample{})
}

func TestExtremes(t *testing.T) {
	gives(t, topocResultOfExtremes,
		Extremes{MinN: 3, MaxN: 5, MinX: minusZero, MaxX: 0, MinSeen: noon, MaxSeen: noon.In(east), MinName: "a", MinExtra: new(int64(7)), MaxRatio: new(float32(-2))},
		Sample{N: 3, X: nan, Seen: noon, Name: "b"},
		Sample{N: 5, X: 0, Seen: noon.In(east), Name: "a", Extra: extra(7, float32(nan))},
		Sample{N: 4, X: minusZero, Seen: noon, Name: "ab", Extra: extra(8, -2)})
	gives(t, topocResultOfExtremes, Extremes{MinN: -1, MaxN: -1, MinX: nan, MaxX: nan}, Sample{N: -1, X: nan}, Sample{N: -1, X: nan})
}

func TestRanks(t *testing.T) {
	a := Sample{ID: 9, N: 1, X: nan, Seen: noon.Add(1), At: noon}
	b := Sample{ID: 1, N: 1, X: 2, Seen: noon.In(east), At: noon.Add(1), Extra: extra(-1, 0)}
	c := Sample{ID: 2, N: 1, X: math.Inf(-1), Seen: noon, At: noon.Add(1)}
	gives(t, topocResultOfRanks,
		Ranks{TopN: []Sample{a, b}, TopX: []Sample{b, c, a}, BottomX: []Sample{c, b, a}, BottomSeen: []Sample{b}, TopExtra: []Sample{b}}, a, b, c)

	// These differ in nothing but a zone.
	utc, zoned := Sample{At: noon}, Sample{At: noon.In(east)}
	all := []Sample{utc, utc, zoned}
	gives(t, topocResultOfRanks, Ranks{TopN: all[:2], TopX: all, BottomX: all, BottomSeen: all[:1]}, zoned, utc, zoned, utc)
}

func TestPlaces(t *testing.T) {
	all := []Sample{
		{ID: 9, At: noon},
		{Name: "a", ID: 2, N: 5, At: noon.Add(1)},
		{Name: "a", ID: 3, N: 4, At: noon.Add(1)},
		{Name: "b", ID: 1, At: noon.Add(1)},
		{ID: 0, X: 1, At: noon.Add(1)},
		{ID: 1, At: noon.Add(1)},
		{ID: 1, At: noon.Add(1).In(east)},
	}
	for start := range all {
		rest := all[start:]
		gives(t, topocResultOfPlaces, Places{First: rest[0], Last: rest[len(rest)-1], All: rest}, rest...)
	}
}

func TestAFoldCannotSpoilAnotherAggregate(t *testing.T) {
	first := Sample{Tags: []string{"one", "three"}, At: noon}
	gives(t, topocResultOfFolds, Folds{Letters: Letters{N: 10}, Longest: 5, First: first}, first, Sample{Tags: []string{"to"}, At: noon.Add(1)})
}

func TestAddingAllocatesNothing(t *testing.T) {
	s, place := &Sample{Name: "name", Extra: extra(1, 1), Tags: []string{"tag"}, At: noon}, new(topoimpl.Place)
	sums, means, extremes, ranks := new(topocAccumulatorOfSums), new(topocAccumulatorOfMeans), new(topocAccumulatorOfExtremes), new(topocAccumulatorOfRanks)
	keys, variety := &odd[0], new(topocAccumulatorOfVariety)
	// The figure is rounded down, so it overlooks the first few tuples.
	if n := testing.AllocsPerRun(1000, func() {
		s.N++
		s.ID--
		sums.add(s, place)
		means.add(s, place)
		extremes.add(s, place)
		ranks.add(s, place)
		variety.add(keys, place)
	}); n > 0 && !invariants.Enabled { // the race detector empties pools at random
		t.Errorf("a tuple takes %v allocations", n)
	}
}
