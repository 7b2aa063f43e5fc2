// Package payments is the pipe twice over: with a number, a UUID and a decimal, and with three longs.
package payments

//go:generate go tool topoc generate

import (
	"context"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Rich sends n tuples with a UUID and a decimal.
func Rich(n int64) (tally.Sum, error) {
	return run(n, func(a *app) *topo.Topology { return NewRich(a) })
}

// Plain sends n tuples of three longs.
func Plain(n int64) (tally.Sum, error) {
	return run(n, func(a *app) *topo.Topology { return NewPlain(a) })
}

// The sources take their values from tables, so that the time is the pipe's and not
// that of making decimals. An amount has one cent more than its account's last byte,
// so a tuple weighs 1 only if both have arrived.
type app struct {
	numbers  tally.Range
	payments [256]Payment
	longs    [256]Longs
	sum      *tally.Sum
}

func run(n int64, build func(*app) *topo.Topology) (tally.Sum, error) {
	a := &app{numbers: tally.Range{End: n}, sum: new(tally.Sum)}
	for i := range int64(len(a.payments)) {
		a.payments[i] = Payment{Account: uuid.New(), Amount: decimal.New(i+1, -2)}
		a.payments[i].Account[15] = byte(i)
		a.longs[i] = Longs{Account: i, Cents: i + 1}
	}
	err := build(a).Run(context.Background())
	return *a.sum, err
}

func (a *app) source(emit func(from, to int64)) topo.Spout {
	numbers := a.numbers
	return topo.SpoutFunc(func(context.Context) error {
		from, to := numbers.Take()
		if from == to {
			return topo.ErrDone
		}
		emit(from, to)
		return nil
	})
}

func (a *app) NewRichSource(t *RichSourceTask) (topo.Spout, error) {
	return a.source(func(from, to int64) {
		for i := from; i < to; i++ {
			p := &a.payments[byte(i)]
			t.Out.Payment.Emit(Payment{Number: i, Account: p.Account, Amount: p.Amount})
		}
	}), nil
}

func (a *app) NewPlainSource(t *PlainSourceTask) (topo.Spout, error) {
	return a.source(func(from, to int64) {
		for i := from; i < to; i++ {
			l := &a.longs[byte(i)]
			t.Out.Longs.Emit(Longs{Number: i, Account: l.Account, Cents: l.Cents})
		}
	}), nil
}

func (*app) NewRichIdentity(t *RichIdentityTask) (RichIdentityBolt, error) {
	return RichIdentityFunc(func(_ context.Context, p Payment) error {
		t.Out.Payment.Emit(p)
		return nil
	}), nil
}

func (*app) NewPlainIdentity(t *PlainIdentityTask) (PlainIdentityBolt, error) {
	return PlainIdentityFunc(func(_ context.Context, l Longs) error {
		t.Out.Longs.Emit(l)
		return nil
	}), nil
}

func (a *app) NewRichSink(*RichSinkTask) (RichSinkBolt, error) {
	return RichSinkFunc(func(_ context.Context, p Payment) error {
		a.sum.Add(p.Number, p.Amount.CoefficientInt64()-int64(p.Account[15]))
		return nil
	}), nil
}

func (a *app) NewPlainSink(*PlainSinkTask) (PlainSinkBolt, error) {
	return PlainSinkFunc(func(_ context.Context, l Longs) error {
		a.sum.Add(l.Number, l.Cents-l.Account)
		return nil
	}), nil
}
