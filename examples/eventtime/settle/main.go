// Settle pairs each order with its payments of the next 15 minutes.
//
//	settle orders.csv payments.csv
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

func main() { topo.Main(NewSettle(&app{})) }

type app struct{}

func (*app) NewOrders(t *OrdersTask) (topo.Spout, error) {
	return file.CSV(t.Task, t.Out.Order, []string{flag.Arg(0)})
}

func (*app) NewPayments(t *PaymentsTask) (topo.Spout, error) {
	return file.CSV(t.Task, t.Out.Payment, []string{flag.Arg(1)})
}

func (*app) NewReport(t *ReportTask) (ReportBolt, error) {
	return ReportFunc(func(_ context.Context, s Settled) error {
		outcome := "is not paid"
		if s.Payment != nil {
			outcome = "is paid after " + s.Payment.At.Sub(s.Order.At).String()
		}
		fmt.Println(t.EventTime().Format(time.TimeOnly), s.Order.ID, outcome)
		return nil
	}), nil
}
