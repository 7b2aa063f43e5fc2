package eventtime

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestBoundsAreTheYears1678To2261(t *testing.T) {
	first, after := time.Date(1678, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2262, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		time        time.Time
		of, nearest int64
	}{
		{time.Time{}, Beginning, Earliest},
		{first.Add(-1), Beginning, Earliest},
		{first, Earliest, Earliest},
		{time.Unix(0, -1).In(time.FixedZone("", 3600)), -1, -1},
		{after.Add(-1), Latest, Latest},
		{after, Beginning, Latest},
		{time.Unix(1<<60, 0), Beginning, Latest},
	} {
		if of, nearest := Of(c.time), Nearest(c.time); of != c.of || nearest != c.nearest {
			t.Errorf("%v: Of is %d and Nearest %d, want %d and %d", c.time, of, nearest, c.of, c.nearest)
		}
		if c.of != Beginning && !Time(c.of).Equal(c.time) {
			t.Errorf("%v came back as %v", c.time, Time(c.of))
		}
	}
}

func TestABoundHasOnlyWholeSecondsBeforeItsTime(t *testing.T) {
	for _, c := range []struct {
		before int64
		time   time.Time
		want   bool
	}{
		{Beginning, Time(Earliest), false},
		{End, time.Time{}, false},
		{End, Time(Earliest - 1), false},
		{End, Time(Earliest), true},
		{End, Time(Latest), true},
		{End, Time(Latest + 1), false},
		{End, time.Now(), true},
		{-15e8, Time(-2e9 - 1), true},
		{-15e8, Time(-2e9), false},
		{2e9, Time(2e9 - 1), true},
		{2e9, Time(2e9), false},
	} {
		if at, ok := BoundBefore(c.before).Of(&c.time); ok != c.want || ok && at != Of(c.time) {
			t.Errorf("%v before %d: got %d and %v, want %v", c.time, c.before, at, ok, c.want)
		}
	}
}

func TestArithmeticDoesNotWrap(t *testing.T) {
	got := []int64{Before(Earliest, math.MaxInt64), Before(Beginning, 1), Before(End, 1), Before(-1, 2), After(Latest, math.MaxInt64), After(Beginning, 1), After(End, 1), After(-1, 2)}
	if want := []int64{Beginning, Beginning, End, -3, End - 1, Beginning, End, 1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLeastOfAnyNumberOfLinks(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for links := 1; links < 12; links++ {
		least, model := NewLeast(links), slices.Repeat([]int64{Beginning}, links)
		for step := range int64(200) {
			i := r.IntN(links)
			model[i] = step - r.Int64N(20)
			if got := least.Set(i, model[i]); got != slices.Min(model) {
				t.Fatalf("the least of %v is not %d", model, got)
			}
		}
	}
}

func TestHoldsAreLiftedInAnyOrder(t *testing.T) {
	var holds Holds
	r, model := rand.New(rand.NewPCG(1, 2)), []*Hold{}
	for range 2000 {
		if i := r.IntN(20); i < len(model) {
			holds.Remove(model[i])
			model = slices.Delete(model, i, i+1)
		} else {
			model = append(model, holds.Add(r.Int64N(30)))
		}
		want := End
		for _, h := range model {
			want = min(want, h.at)
		}
		if got := holds.Least(); got != want {
			t.Fatalf("the least hold is %d, want %d", got, want)
		}
	}
}
