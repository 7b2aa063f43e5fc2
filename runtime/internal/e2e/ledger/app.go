// Package ledger is the job that the crash and fault suites interrupt: its
// components, what they report to the test, and the results that they must give.
package ledger

//go:generate go tool topoc generate

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// OrderTasks is the parallelism of the spout orders.
const OrderTasks = 2

const (
	backlogOrders = 500
	backlogStep   = 20
)

func orderID(task int, position int64) int64 {
	return backlogOrders + position*OrderTasks + int64(task)
}

func priceOf(id int64) int64     { return id*7919%1000 + 1 }
func taxOn(price int64) int64    { return price / 5 }
func shippingOf(id int64) int64  { return id%13 + 1 }
func accountOf(id int64) string  { return fmt.Sprint("account ", id*id%211) }
func ordersName(task int) string { return fmt.Sprint("orders ", task) }

func newOrder(id int64, size int) Order {
	word := fmt.Appendf(nil, "%08d", id)
	body := bytes.Repeat(word, size/len(word))
	return Order{ID: id, Body: body, Checksum: crc32.ChecksumIEEE(body)}
}

func (o Order) verify() error {
	if crc32.ChecksumIEEE(o.Body) != o.Checksum {
		return fmt.Errorf("order %d arrived damaged", o.ID)
	}
	return nil
}

// App implements the components. Its fields are what differs between the suites.
type App struct {
	// Input returns the spout for a task of orders, which decides when to call
	// emit and when to end. Each call emits the next order, with a body of that size.
	Input func(t *OrdersTask, emit func(size int)) topo.SpoutFunc
	// BeforeShipping may delay or fail that side of the diamond.
	BeforeShipping func(context.Context, *ShippingTask, Order) error
}

// NewOrders numbers the orders of the suite's input.
func (a App) NewOrders(t *OrdersTask) (topo.Spout, error) {
	position := t.State.Position
	Report{Resumed, t.Index(), position.Get()}.Print()
	t.OnClose(func() error {
		Report{Paused, t.Index(), position.Get()}.Print()
		return nil
	})
	t.OnDrain(func(context.Context) error {
		t.Out.Total.Emit(Total{Name: ordersName(t.Index()), Orders: position.Get()})
		return nil
	})
	return a.Input(t, func(size int) {
		t.Out.Order.Emit(newOrder(orderID(t.Index(), position.Get()), size))
		position.Set(position.Get() + 1)
	}), nil
}

// NewBacklog emits a fixed number of orders.
func (App) NewBacklog(t *BacklogTask) (topo.Spout, error) {
	return topo.SpoutFunc(func(context.Context) error {
		from := t.State.Position.Get()
		if from == backlogOrders {
			return topo.ErrDone
		}
		time.Sleep(100 * time.Microsecond) // so that some checkpoints find Next blocked
		for i := range int64(backlogStep) {
			t.Out.Order.Emit(newOrder(from+i, 0))
		}
		t.State.Position.Set(from + backlogStep)
		return nil
	}), nil
}

// NewPrice starts one side of the diamond.
func (App) NewPrice(t *PriceTask) (PriceBolt, error) {
	return PriceFunc(func(_ context.Context, o Order) error {
		t.Out.Half.Emit(Half{ID: o.ID, Amount: priceOf(o.ID)})
		return o.verify()
	}), nil
}

// NewTax adds tax to each price, and sums it up.
func (App) NewTax(t *TaxTask) (TaxBolt, error) {
	taxed, collected := t.State.Taxed, t.State.Collected
	t.OnDrain(func(context.Context) error {
		t.Out.Total.Emit(Total{Name: "tax", Orders: taxed.Get(), Amount: collected.Get()})
		return nil
	})
	return TaxFunc(func(_ context.Context, h Half) error {
		tax := taxOn(h.Amount)
		taxed.Set(taxed.Get() + 1)
		collected.Set(collected.Get() + tax)
		t.Out.Half.Emit(Half{ID: h.ID, Amount: h.Amount + tax})
		return nil
	}), nil
}

// NewShipping is the other side of the diamond.
func (a App) NewShipping(t *ShippingTask) (ShippingBolt, error) {
	return ShippingFunc(func(ctx context.Context, o Order) error {
		if err := a.BeforeShipping(ctx, t, o); err != nil {
			return err
		}
		t.Out.Half.Emit(Half{ID: o.ID, Amount: shippingOf(o.ID)})
		return o.verify()
	}), nil
}

// NewJoin makes an entry of an order's two halves. It also reports for its worker.
func (App) NewJoin(t *JoinTask) (JoinBolt, error) {
	Report{Opened, t.Index(), int64(t.Worker())}.Print()
	t.OnCommit(func(context.Context, uint64) error {
		Report{Event: Committed, Task: t.Index()}.Print()
		return nil
	})
	t.OnClose(func() error {
		Report{Event: Closed, Task: t.Index()}.Print()
		return nil
	})
	t.OnDrain(func(context.Context) error {
		if n := t.State.Waiting.Len(); n > 0 {
			return fmt.Errorf("%d halves found no match", n)
		}
		return nil
	})
	return JoinFunc(func(_ context.Context, h Half) error {
		other, ok := t.State.Waiting.Lookup(h.ID)
		if !ok {
			*t.State.Waiting.Current() = h.Amount
			return nil
		}
		t.Out.Entry.Emit(Entry{ID: h.ID, Account: accountOf(h.ID), Amount: *other + h.Amount})
		t.State.Waiting.Delete(h.ID)
		return nil
	}), nil
}

// NewAccounts keeps each account's balance, and emits them at the end.
func (App) NewAccounts(t *AccountsTask) (AccountsBolt, error) {
	t.OnDrain(func(context.Context) error {
		Report{Event: Draining, Task: t.Index()}.Print()
		for _, balance := range t.State.Balance.All() {
			t.Out.Total.Emit(*balance)
		}
		return nil
	})
	return AccountsFunc(func(_ context.Context, e Entry) error {
		b := t.State.Balance.Current()
		*b = Total{Name: e.Account, Orders: b.Orders + 1, Amount: b.Amount + e.Amount}
		return nil
	}), nil
}

// NewEntries writes [EntriesFile].
func (App) NewEntries(t *EntriesTask) (EntriesBolt, error) {
	sink, err := file.NewJSONLinesSink[Entry](t.Task, EntriesFile)
	return EntriesFunc(sink.Write), err
}

// NewTotals writes [TotalsFile].
func (App) NewTotals(t *TotalsTask) (TotalsBolt, error) {
	sink, err := file.NewCSVSink[Total](t.Task, TotalsFile)
	return TotalsFunc(sink.Write), err
}
