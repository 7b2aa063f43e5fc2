// Package chain sends 16-byte tuples through an identity bolt to a sink, all fused.
package chain

//go:generate go tool topoc generate

import (
	"context"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Topoc sends n tuples through the compiled topology.
func Topoc(n int64, opts ...topo.Option) (tally.Sum, error) {
	a := &app{n: n, sum: new(tally.Sum)}
	err := NewChain(a).Run(context.Background(), opts...)
	return *a.sum, err
}

type app struct {
	n   int64
	sum *tally.Sum
}

func (a *app) NewSource(t *SourceTask) (topo.Spout, error) {
	numbers := tally.Range{End: a.n}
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

func (*app) NewIdentity(t *IdentityTask) (IdentityBolt, error) {
	return IdentityFunc(func(_ context.Context, p Pair) error {
		t.Out.Pair.Emit(p)
		return nil
	}), nil
}

func (a *app) NewSink(*SinkTask) (SinkBolt, error) {
	return SinkFunc(func(_ context.Context, p Pair) error {
		a.sum.Add(p.Number, p.Weight)
		return nil
	}), nil
}
