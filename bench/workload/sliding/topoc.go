// Package sliding feeds a sliding window 10,000 tuples for each slice, with a
// count, a sum and a maximum for each key.
package sliding

//go:generate go tool topoc generate

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const (
	tasks = 2
	gap   = 100 * time.Microsecond
)

// Keys has the tuples' keys, over and over. They are drawn once, to keep that out of the measure.
type Keys [1 << 16]int32

// DrawKeys gives one key the share hot of the tuples, and spreads the rest evenly over n keys.
func DrawKeys(n int32, hot float64) *Keys {
	r, keys := rand.New(rand.NewPCG(1, 2)), new(Keys)
	for i := range keys {
		if r.Float64() >= hot {
			keys[i] = r.Int32N(n)
		}
	}
	return keys
}

// Short sends n tuples through a window of 5 slices, and checks the results. It returns the
// time until the last tuple was taken in, which leaves out the windows that the end closes.
func (k *Keys) Short(n int64) (time.Duration, error) {
	a := &app{keys: k, tuples: n}
	return a.run(NewShort(a), 5)
}

// Long is [Keys.Short] with 1,000 slices.
func (k *Keys) Long(n int64) (time.Duration, error) {
	a := &app{keys: k, tuples: n}
	return a.run(NewLong(a), 1000)
}

type app struct {
	keys   *Keys
	tuples int64
	ended  [tasks]time.Time
	totals [tasks]total
}

type total struct {
	biggest int64
	tally.Sum
}

func (t *total) add(sales, cents, biggest int64) {
	t.Add(cents, sales)
	t.biggest = max(t.biggest, biggest)
}

func (a *app) run(t *topo.Topology, windowsPerTuple int64) (time.Duration, error) {
	start := time.Now()
	if err := t.Run(context.Background()); err != nil {
		return 0, err
	}
	var got, want total
	for i := range a.totals {
		got.add(a.totals[i].Weights, a.totals[i].Numbers, a.totals[i].biggest)
	}
	n := a.tuples
	want.add(windowsPerTuple*n, windowsPerTuple*(n*(n-1)/2), n-1)
	if got != want {
		return 0, fmt.Errorf("the results have %d sales of %d cents, up to %d; want %d of %d, up to %d",
			got.Weights, got.Numbers, got.biggest, want.Weights, want.Numbers, want.biggest)
	}
	return slices.MaxFunc(a.ended[:], time.Time.Compare).Sub(start), nil
}

// source gives the tasks runs of the numbers in turn.
//
//go:noinline
func (a *app) source(task int, out *topo.Emitter[Sale]) topo.SpoutFunc {
	next := int64(task) * tally.RunLength
	return func(context.Context) error {
		if next >= a.tuples {
			a.ended[task] = time.Now()
			return topo.ErrDone
		}
		for i, end := next, min(next+tally.RunLength, a.tuples); i < end; i++ {
			out.Emit(Sale{Shop: int64(a.keys[uint16(i)]), Cents: i, At: time.Unix(1_700_000_000, i*int64(gap))})
		}
		next += tasks * tally.RunLength
		return nil
	}
}

func (a *app) NewShortSales(t *ShortSalesTask) (topo.Spout, error) {
	return a.source(t.Index(), t.Out.Sale), nil
}

func (a *app) NewLongSales(t *LongSalesTask) (topo.Spout, error) {
	return a.source(t.Index(), t.Out.Sale), nil
}

func (a *app) NewShortSink(t *ShortSinkTask) (ShortSinkBolt, error) {
	sum := &a.totals[t.Index()]
	return ShortSinkFunc(func(_ context.Context, r ShortTotal) error {
		sum.add(r.Sales, r.Cents, r.Biggest)
		return nil
	}), nil
}

func (a *app) NewLongSink(t *LongSinkTask) (LongSinkBolt, error) {
	sum := &a.totals[t.Index()]
	return LongSinkFunc(func(_ context.Context, r LongTotal) error {
		sum.add(r.Sales, r.Cents, r.Biggest)
		return nil
	}), nil
}
