package crash

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const runMain = "CRASHTEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(runMain) != "" {
		topo.Main(NewLedger(app{}))
	}
	os.Exit(m.Run())
}

const (
	ordersPerTask = 4000
	backlogOrders = 500
	allOrders     = backlogOrders + 2*ordersPerTask

	ordersPerStep = 20
	// However slow the disk is, a run spans several checkpoints.
	maxOrdersPerCommit = 500

	entriesFile  = "entries.jsonl"
	balancesFile = "balances.csv"
)

// What the process reports on standard output, a line each.
const (
	started   = "started" // and the position of the first task of orders
	committed = "committed"
	draining  = "draining"
)

func priceOf(id int64) int64    { return id*7919%1000 + 1 }
func taxOn(price int64) int64   { return price / 5 }
func shippingOf(id int64) int64 { return id%13 + 1 }
func accountOf(id int64) string { return fmt.Sprint("account", id*id%211) }

type app struct{}

func (app) NewBacklog(t *BacklogTask) (topo.Spout, error) {
	return numbered(t.Task, t.Out.Order, t.State.Position, 0, backlogOrders), nil
}

func (app) NewOrders(t *OrdersTask) (topo.Spout, error) {
	if t.Index() == 0 {
		fmt.Println(started, t.State.Position.Get())
		t.OnCommit(func(context.Context, uint64) error {
			fmt.Println(committed)
			return nil
		})
	}
	first := backlogOrders + int64(t.Index())*ordersPerTask
	return numbered(t.Task, t.Out.Order, t.State.Position, first, ordersPerTask), nil
}

func numbered(t *topo.Task, out *topo.Emitter[Order], position *topo.Value[int64], first, count int64) topo.Spout {
	var sinceCommit atomic.Int64
	t.OnCommit(func(context.Context, uint64) error {
		sinceCommit.Store(0)
		return nil
	})
	return topo.SpoutFunc(func(context.Context) error {
		from := position.Get()
		if from == count {
			return topo.ErrDone
		}
		if sinceCommit.Add(ordersPerStep) > maxOrdersPerCommit {
			return topo.ErrIdle
		}
		time.Sleep(100 * time.Microsecond) // so that some checkpoints find Next blocked
		to := min(from+ordersPerStep, count)
		for i := from; i < to; i++ {
			out.Emit(Order{ID: first + i})
		}
		position.Set(to)
		return nil
	})
}

func (app) NewPrice(t *PriceTask) (PriceBolt, error) {
	return PriceFunc(func(_ context.Context, o Order) error {
		t.Out.Half.Emit(Half{ID: o.ID, Amount: priceOf(o.ID)})
		return nil
	}), nil
}

func (app) NewTax(t *TaxTask) (TaxBolt, error) {
	return TaxFunc(func(_ context.Context, h Half) error {
		tax := taxOn(h.Amount)
		t.State.Collected.Set(t.State.Collected.Get() + tax)
		t.Out.Half.Emit(Half{ID: h.ID, Amount: h.Amount + tax})
		return nil
	}), nil
}

func (app) NewShipping(t *ShippingTask) (ShippingBolt, error) {
	return ShippingFunc(func(_ context.Context, o Order) error {
		if o.ID%100 == 0 {
			time.Sleep(time.Millisecond) // this side lags, so barriers reach join apart
		}
		t.Out.Half.Emit(Half{ID: o.ID, Amount: shippingOf(o.ID)})
		return nil
	}), nil
}

func (app) NewJoin(t *JoinTask) (JoinBolt, error) {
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

func (app) NewAccounts(t *AccountsTask) (AccountsBolt, error) {
	t.OnDrain(func(context.Context) error {
		fmt.Println(draining)
		for _, b := range t.State.Balance.All() {
			t.Out.Balance.Emit(*b)
		}
		return nil
	})
	return AccountsFunc(func(_ context.Context, e Entry) error {
		b := t.State.Balance.Current()
		*b = Balance{Account: e.Account, Entries: b.Entries + 1, Amount: b.Amount + e.Amount}
		return nil
	}), nil
}

func (app) NewEntries(t *EntriesTask) (EntriesBolt, error) {
	sink, err := file.NewJSONLinesSink[Entry](t.Task, entriesFile)
	return EntriesFunc(sink.Write), err
}

func (app) NewBalances(t *BalancesTask) (BalancesBolt, error) {
	sink, err := file.NewCSVSink[Balance](t.Task, balancesFile)
	return BalancesFunc(sink.Write), err
}
