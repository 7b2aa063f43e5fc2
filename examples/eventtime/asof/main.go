// Asof values each trade at the price that held when it was made.
//
//	asof prices.csv trades.csv
package main

//go:generate go tool topoc generate

import (
	"context"
	"flag"
	"fmt"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func main() { topo.Main(NewAsof(&app{})) }

type app struct{}

func (*app) NewPrices(t *PricesTask) (topo.Spout, error) {
	return file.CSV(t.Task, t.Out.Price, []string{flag.Arg(0)})
}

func (*app) NewTrades(t *TradesTask) (topo.Spout, error) {
	return file.CSV(t.Task, t.Out.Trade, []string{flag.Arg(1)})
}

func (*app) NewValue(t *ValueTask) (ValueBolt, error) { return value{t}, nil }

type value struct{ *ValueTask }

func (v value) OnPrice(_ context.Context, p Price) error {
	*v.State.Price.Current() = p.Cents
	return nil
}

func (v value) OnTrade(_ context.Context, trade Trade) error {
	valued := Valued{Trade: trade}
	if price, ok := v.State.Price.Lookup(trade.Symbol); ok {
		valued.Cents = new(trade.Shares * *price)
	}
	v.Out.Valued.Emit(valued)
	return nil
}

func (*app) NewReport(*ReportTask) (ReportBolt, error) {
	return ReportFunc(func(_ context.Context, v Valued) error {
		worth := "no price yet"
		if v.Cents != nil {
			worth = fmt.Sprint(*v.Cents, " cents")
		}
		fmt.Printf("%s %d %s: %s\n", v.Trade.At.Format(time.TimeOnly), v.Trade.Shares, v.Trade.Symbol, worth)
		return nil
	}), nil
}
