// Package disorder feeds a keyed bolt 10,000 tuples for each second of event time,
// each up to a second out of place, once through an ordered input and once not.
package disorder

//go:generate go tool topoc generate

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const (
	// Sensors is the number of keys.
	Sensors = 10_000
	gap     = 100 * time.Microsecond
)

// A draw is the random part of a tuple. They are drawn once, to keep that out of the measure.
type draw struct{ sensor, delay int32 }

var draws = func() (table [1 << 16]draw) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range table {
		table[i] = draw{r.Int32N(Sensors), r.Int32N(int32(time.Second))}
	}
	return table
}()

// Ordered sends n tuples, and fails unless each key sees its own in the order of time.
func Ordered(n int64) (tally.Sum, error) {
	a := &app{numbers: tally.Range{End: n}}
	err := NewOrdered(a).Run(context.Background())
	if err == nil && a.tasks[0].setbacks+a.tasks[1].setbacks > 0 {
		err = errors.New("tuples came out of order")
	}
	return a.sum(), err
}

// Unordered does the same work on the tuples as they come.
func Unordered(n int64) (tally.Sum, error) {
	a := &app{numbers: tally.Range{End: n}}
	err := NewUnordered(a).Run(context.Background())
	return a.sum(), err
}

type app struct {
	tasks   [2]seen
	numbers tally.Range
}

type seen struct {
	setbacks int64
	tally.Sum
}

func (a *app) sum() tally.Sum {
	return tally.Sum{Numbers: a.tasks[0].Numbers + a.tasks[1].Numbers, Weights: a.tasks[0].Weights + a.tasks[1].Weights}
}

//go:noinline
func (a *app) source(out *topo.Emitter[Reading]) topo.SpoutFunc {
	return func(context.Context) error {
		from, to := a.numbers.Take()
		if from == to {
			return topo.ErrDone
		}
		for i := from; i < to; i++ {
			d := draws[uint16(i)]
			out.Emit(Reading{Sensor: int64(d.sensor), Number: i, At: time.Unix(1_700_000_000, i*int64(gap)-int64(d.delay))})
		}
		return nil
	}
}

//go:noinline
func (s *seen) handler(latest *topo.Keyed[int64, time.Time]) func(context.Context, Reading) error {
	return func(_ context.Context, r Reading) error {
		at := latest.Current()
		if r.At.Before(*at) {
			s.setbacks++
		}
		*at = r.At
		s.Add(r.Number, 1)
		return nil
	}
}

func (a *app) NewOrderedSource(t *OrderedSourceTask) (topo.Spout, error) {
	return a.source(t.Out.Reading), nil
}

func (a *app) NewUnorderedSource(t *UnorderedSourceTask) (topo.Spout, error) {
	return a.source(t.Out.Reading), nil
}

func (a *app) NewOrderedLatest(t *OrderedLatestTask) (OrderedLatestBolt, error) {
	return OrderedLatestFunc(a.tasks[t.Index()].handler(t.State.At)), nil
}

func (a *app) NewUnorderedLatest(t *UnorderedLatestTask) (UnorderedLatestBolt, error) {
	return UnorderedLatestFunc(a.tasks[t.Index()].handler(t.State.At)), nil
}
