// Package till takes a Go struct through a connector's sink or spout, for its tests.
package till

//go:generate go tool topoc generate

import (
	"context"

	"github.com/topoc-dev/topoc/runtime/topo"
)

type app struct {
	sales func(*SalesTask) (topo.Spout, error)
	store func(*StoreTask) (StoreFunc, error)
}

func (a app) NewSales(t *SalesTask) (topo.Spout, error) { return a.sales(t) }
func (a app) NewStore(t *StoreTask) (StoreBolt, error)  { return a.store(t) }

// A Sink is that of a connector.
type Sink interface {
	Write(context.Context, Sale) error
}

// Write gives [Samples] to a sink.
func Write(ctx context.Context, newSink func(*topo.Task) (Sink, error)) error {
	return NewTill(app{
		sales: func(t *SalesTask) (topo.Spout, error) {
			return topo.SpoutFunc(func(context.Context) error {
				for _, sale := range Samples() {
					t.Out.Sale.Emit(sale)
				}
				return topo.ErrDone
			}), nil
		},
		store: func(t *StoreTask) (StoreFunc, error) {
			sink, err := newSink(t.Task)
			if err != nil {
				return nil, err
			}
			return sink.Write, nil
		},
	}).Run(ctx)
}

// Read returns all that a spout emits.
func Read(ctx context.Context, newSpout func(*SalesTask) (topo.Spout, error)) (sales []Sale, _ error) {
	err := NewTill(app{newSpout, func(*StoreTask) (StoreFunc, error) {
		return func(_ context.Context, sale Sale) error {
			sales = append(sales, sale)
			return nil
		}, nil
	}}).Run(ctx)
	return sales, err
}
