package main

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topotest"
)

// quiet is the program without its printing.
type quiet struct{ app }

func (*quiet) NewReport(*ReportTask) (ReportBolt, error) {
	return ReportFunc(func(context.Context, Latency) error { return nil }), nil
}

func TestPercentilesAreWithinOnePercent(t *testing.T) {
	type window struct {
		route string
		start int64
	}
	random := rand.New(rand.NewPCG(1, 2))
	exact := map[window][]float64{}
	requests := make([]Request, 20_000)
	for i := range requests {
		r := Request{
			Route: []string{"/", "/cart", "/search"}[random.IntN(3)],
			Took:  time.Duration(math.Exp(18 + 2*random.NormFloat64())),
			At:    time.UnixMilli(int64(30*i - random.IntN(5000))),
		}
		requests[i] = r
		for back := range int64(5) {
			w := window{r.Route, r.At.Truncate(time.Minute).Unix() - 60*back}
			exact[w] = append(exact[w], r.Took.Seconds())
		}
	}
	for _, values := range exact {
		slices.Sort(values)
	}

	topotest.EachMode(t, func(t *testing.T, mode topo.Option) {
		var results []Latency
		err := NewPercentiles(&quiet{}).Run(t.Context(), mode, topotest.Replace("requests", requests...), topotest.Collect(&results))
		if err != nil || len(results) != len(exact) {
			t.Fatalf("%d results, want %d: %v", len(results), len(exact), err)
		}
		for _, l := range results {
			values, sketch := exact[window{l.Route, l.Start.Unix()}], l.Took.sketch()
			if int(sketch.GetCount()) != len(values) {
				t.Fatalf("%s from %v has %v requests, want %d", l.Route, l.Start, sketch.GetCount(), len(values))
			}
			for _, q := range []float64{0, 0.5, 0.99, 1} {
				want := values[int(q*float64(len(values)-1))]
				if got, err := sketch.GetValueAtQuantile(q); err != nil || math.Abs(got-want) > 0.0101*want {
					t.Errorf("%s from %v: quantile %v is %v, want %v: %v", l.Route, l.Start, q, got, want, err)
				}
			}
		}
	})
}
