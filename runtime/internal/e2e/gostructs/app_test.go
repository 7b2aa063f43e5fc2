package gostructs

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/desk"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/gostructs/model"
	"github.com/topoc-dev/topoc/runtime/topo"
)

var start = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// newOrder returns the order of a user at some second, which is also its amount in cents.
func newOrder(user model.UserID, second int64) model.Order {
	return model.Order{
		Audit:   model.Audit{PlacedAt: start.Add(time.Duration(second) * time.Second)},
		Payment: model.Payment{ID: uuid.UUID{0: byte(user), 15: 1}, Amount: decimal.New(second, -2)},
		Buyer:   model.Customer{ID: user, Email: model.EmailOf("ann")},
		Items:   []model.Item{{SKU: "tea", Count: int(second)}},
	}
}

// withSkipped sets the fields of an order that do not travel.
func withSkipped(o model.Order) model.Order {
	o.Trace, o.Items[0] = new("trace"), o.Items[0].WithNote("private")
	return o
}

// An app keeps what its bolts are given. Its books refuse an order with no items.
type app struct {
	// next is the spout's Next.
	next func(*SourceTask) error

	mu       sync.Mutex
	samples  []model.Sample
	payments []string
	failed   []model.Order
	late     []model.Order
	quiet    []model.UserID
	accounts map[model.UserID]Account
	seen     map[uuid.UUID]int64
}

func keep[T any](a *app, list *[]T, v T) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	*list = append(*list, v)
	return nil
}

// keepOnDrain adds a task's keyed state to *all.
func keepOnDrain[K comparable, V any](a *app, t *topo.Task, state *topo.Keyed[K, V], all *map[K]V) {
	t.OnDrain(func(context.Context) error {
		a.mu.Lock()
		defer a.mu.Unlock()
		if *all == nil {
			*all = map[K]V{}
		}
		for key, value := range state.All() {
			(*all)[key] = *value
		}
		return nil
	})
}

func (a *app) NewSource(t *SourceTask) (topo.Spout, error) {
	return topo.SpoutFunc(func(context.Context) error { return a.next(t) }), nil
}

func (a *app) NewFused(*FusedTask) (FusedBolt, error) { return a, nil }
func (a *app) NewSink(*SinkTask) (SinkBolt, error)    { return a, nil }

func (a *app) OnSample(_ context.Context, s model.Sample) error { return keep(a, &a.samples, s) }

func (a *app) OnPayment(_ context.Context, p model.Payment) error {
	return keep(a, &a.payments, p.Amount.StringFixed(2))
}

func (a *app) OnFailedOrder(_ context.Context, f topo.Failed[model.Order]) error {
	return keep(a, &a.failed, f.Tuple)
}

func (a *app) OnLateOrder(_ context.Context, l topo.Late[model.Order]) error {
	return keep(a, &a.late, l.Tuple)
}

func (a *app) NewRepeats(t *RepeatsTask) (RepeatsBolt, error) {
	keepOnDrain(a, t.Task, t.State.Seen, &a.seen)
	return RepeatsFunc(func(context.Context, model.Order) error {
		*t.State.Seen.Current()++
		return nil
	}), nil
}

type books struct {
	*app
	task *BooksTask
}

func (a *app) NewBooks(t *BooksTask) (BooksBolt, error) {
	keepOnDrain(a, t.Task, t.State.Account, &a.accounts)
	return books{a, t}, nil
}

func (b books) OnOrder(_ context.Context, o model.Order) error {
	if len(o.Items) == 0 {
		return errors.New("no items")
	}
	account := b.task.State.Account.Current()
	account.Spent, account.Last = account.Spent.Add(o.Payment.Amount), o.Items
	b.task.Timers.Quiet.Set(o.PlacedAt.Add(time.Minute))
	return b.task.Out.Payment.EmitDirect(b.task.Out.Payment.Targets()[0], o.Payment)
}

func (b books) OnTrade(_ context.Context, trade desk.Trade) error {
	b.task.State.Account.Current().Symbol = trade.Symbol
	return nil
}

func (b books) FireQuiet(_ context.Context, user model.UserID, _ time.Time) error {
	return keep(b.app, &b.quiet, user)
}
