// Package shop is the topology that the tests and examples of topotest use.
package shop

//go:generate go tool topoc generate

import (
	"context"
	"errors"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// App implements the components.
type App struct{ CloseError error }

// NewOrders emits one order and its parcel.
func (a App) NewOrders(t *OrdersTask) (topo.Spout, error) {
	t.OnClose(func() error { return a.CloseError })
	return topo.SpoutFunc(func(context.Context) error {
		t.Out.Order.Emit(Order{Customer: "a", Prices: []int64{1}})
		return errors.Join(t.Out.Parcel.EmitDirect(t.Out.Parcel.Targets()[1], Parcel{Customer: "a"}), topo.ErrDone)
	}), nil
}

// NewCheck refuses an empty order, and spoils the others once it has passed them on.
func (App) NewCheck(t *CheckTask) (CheckBolt, error) {
	return CheckFunc(func(_ context.Context, o Order) error {
		if len(o.Prices) == 0 {
			return errors.New("no prices")
		}
		t.Out.Order.Emit(o)
		clear(o.Prices)
		return nil
	}), nil
}

type adder struct{ *AddTask }

// NewAdd emits its totals on each tick, and at the end.
func (App) NewAdd(t *AddTask) (AddBolt, error) {
	t.OnDrain(func(ctx context.Context) error { return adder{t}.Tick(ctx, time.Now()) })
	return adder{t}, nil
}

func (a adder) OnOrder(_ context.Context, o Order) error {
	for _, price := range o.Prices {
		if price < 0 {
			return errors.New("a negative price")
		}
		*a.State.Sum.Current() += price
	}
	return nil
}

func (a adder) Tick(context.Context, time.Time) error {
	for customer, sum := range a.State.Sum.All() {
		a.Out.Total.Emit(Total{Customer: customer, Sum: *sum})
	}
	return nil
}

type shipper struct{ *ShipTask }

// NewShip tells which of its tasks got a parcel, and who sent a failed order.
func (App) NewShip(t *ShipTask) (ShipBolt, error) { return shipper{t}, nil }

func (s shipper) OnParcel(_ context.Context, p Parcel) error {
	s.Out.Total.Emit(Total{Customer: p.Customer, Sum: int64(s.Index())})
	return nil
}

func (s shipper) OnFailedOrder(context.Context, topo.Failed[Order]) error {
	s.Out.Total.Emit(Total{Customer: s.ComponentOf(s.Source())})
	return nil
}
