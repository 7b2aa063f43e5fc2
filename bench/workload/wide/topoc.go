// Package wide sends 16-byte tuples over one keyed edge of any width.
package wide

//go:generate go tool topoc generate

import (
	"context"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Topoc sends n tuples in all, in equal shares from each of width tasks, to
// width others.
func Topoc(n int64, width int) (tally.Sum, error) {
	a := &app{n: n}
	err := NewWide(a).Run(context.Background(), topo.Parallelism("source", width), topo.Parallelism("sink", width))
	var total tally.Sum
	for _, sum := range a.sums {
		total.Add(sum.Numbers, sum.Weights)
	}
	return total, err
}

type app struct {
	n    int64
	sums []*tally.Sum
}

func (a *app) NewSource(t *SourceTask) (topo.Spout, error) {
	index, width := int64(t.Index()), int64(len(t.Tasks(t.Component())))
	numbers := tally.Range{Next: a.n * index / width, End: a.n * (index + 1) / width}
	return topo.SpoutFunc(func(context.Context) error {
		from, to := numbers.Take()
		if from == to {
			return topo.ErrDone
		}
		for i := from; i < to; i++ {
			t.Out.Pair.Emit(Pair{Number: i, Weight: 1})
		}
		return nil
	}), nil
}

func (a *app) NewSink(*SinkTask) (SinkBolt, error) {
	sum := new(tally.Sum)
	a.sums = append(a.sums, sum)
	return SinkFunc(func(_ context.Context, p Pair) error {
		sum.Add(p.Number, p.Weight)
		return nil
	}), nil
}
