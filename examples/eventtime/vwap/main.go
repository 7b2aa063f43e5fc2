// Vwap gives each symbol's average price over two minutes, weighted by volume.
//
//	vwap trades.csv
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

func main() { topo.Main(NewVwap(&app{})) }

type app struct{}

func (t *Turnover) Add(trade Trade) {
	t.Shares += trade.Shares
	t.Cents += trade.Shares * trade.Cents
}

func (t *Turnover) Merge(other *Turnover) {
	t.Shares += other.Shares
	t.Cents += other.Cents
}

func (*app) NewReport(*ReportTask) (ReportBolt, error) {
	return ReportFunc(func(_ context.Context, p Price) error {
		average := float64(p.Turnover.Cents) / float64(p.Turnover.Shares)
		fmt.Println(p.Start.Format(time.TimeOnly), p.End.Format(time.TimeOnly), p.Symbol, average)
		return nil
	}), nil
}

func (*app) NewTrades(t *TradesTask) (topo.Spout, error) {
	return file.CSV(t.Task, t.Out.Trade, flag.Args())
}
