package stats_test

import (
	"context"
	"fmt"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/sales"
	"github.com/topoc-dev/topoc/runtime/stats"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func ExampleJob() {
	var monitor topo.Monitor
	if err := sales.NewSales(sales.App{}).Run(context.Background(), topo.Watch(&monitor)); err != nil {
		fmt.Println(err)
	}
	job := monitor.Stats()
	fmt.Println("ended:", job.State == stats.Ended)
	for _, edge := range job.Edges {
		fmt.Println(edge.From, edge.Grouping, edge.To, edge.Tuples)
	}
	// Output:
	// ann 300
	// bo 100
	// ended: true
	// till fields(customer) totals [3]
}
