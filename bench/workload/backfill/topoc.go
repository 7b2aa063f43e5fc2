// Package backfill joins trades to prices as of their time. Prices are four times as
// many for the same span, so the trades would run far ahead if they did not wait.
package backfill

//go:generate go tool topoc generate

import (
	"context"
	"fmt"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const (
	symbols        = 1000
	pricesPerTrade = 4
)

// Topoc joins n trades, and returns the sum of their numbers.
func Topoc(n int64) (tally.Sum, error) {
	a := &app{n: n}
	err := NewBackfill(a).Run(context.Background())
	return tally.Sum{Numbers: a.sums[0].Numbers + a.sums[1].Numbers, Weights: a.sums[0].Weights + a.sums[1].Weights}, err
}

type app struct {
	sums [2]tally.Sum
	n    int64
}

// timeOf returns the time of a price. Every fourth price has a trade at the same time.
func timeOf(price int64) time.Time { return time.UnixMilli(price) }

func counting(n int64, emit func(int64)) topo.SpoutFunc {
	numbers := tally.Range{End: n}
	return func(context.Context) error {
		from, to := numbers.Take()
		if from == to {
			return topo.ErrDone
		}
		for i := from; i < to; i++ {
			emit(i)
		}
		return nil
	}
}

func (a *app) NewPrices(t *PricesTask) (topo.Spout, error) {
	return counting(a.n*pricesPerTrade, func(i int64) {
		t.Out.Price.Emit(Price{Symbol: i / pricesPerTrade % symbols, Number: i, At: timeOf(i)})
	}), nil
}

func (a *app) NewTrades(t *TradesTask) (topo.Spout, error) {
	return counting(a.n, func(i int64) {
		t.Out.Trade.Emit(Trade{Symbol: i % symbols, Number: i, At: timeOf(i * pricesPerTrade)})
	}), nil
}

func (a *app) NewAsOf(t *AsOfTask) (AsOfBolt, error) {
	return &asOf{t.State.Price, &a.sums[t.Index()]}, nil
}

type asOf struct {
	price *topo.Keyed[int64, int64]
	sum   *tally.Sum
}

func (j *asOf) OnPrice(_ context.Context, p Price) error {
	*j.price.Current() = p.Number
	return nil
}

func (j *asOf) OnTrade(_ context.Context, t Trade) error {
	if got, want := *j.price.Current(), t.Number*pricesPerTrade; got != want {
		return fmt.Errorf("trade %d saw price %d, want %d", t.Number, got, want)
	}
	j.sum.Add(t.Number, 1)
	return nil
}
