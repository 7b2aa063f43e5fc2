// Revenue adds up the orders of each category and five minutes.
//
//	revenue orders.csv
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

func main() { topo.Main(NewRevenue(&app{})) }

type app struct{}

func (*app) NewOrders(t *OrdersTask) (topo.Spout, error) {
	return file.CSV(t.Task, t.Out.Order, flag.Args())
}

func (*app) NewReport(*ReportTask) (ReportBolt, error) {
	return ReportFunc(func(_ context.Context, t Total) error {
		fmt.Println(t.Start.Format(time.TimeOnly), t.Category, t.Orders, t.Cents)
		return nil
	}), nil
}
