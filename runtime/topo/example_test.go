package topo_test

import (
	"context"
	"fmt"

	"github.com/topoc-dev/topoc/runtime/internal/sales"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// The examples use the code that topoc generates for
//
//	topology sales
//
//	stream Sale { customer string, cents long }
//
//	spout till  { out Sale; state next long }
//	bolt totals { in Sale by fields(customer); state cents long keyed }
func Example() {
	err := sales.NewSales(sales.App{}).Run(context.Background())
	fmt.Println("error:", err)
	// Output:
	// ann 300
	// bo 100
	// error: <nil>
}

func ExampleParallelism() {
	fmt.Println(sales.NewSales(sales.App{}).Run(context.Background(), topo.Parallelism("total", 4)))
	// Output:
	// topology sales: parallelism of "total": no such component; there are till, totals
}

func ExampleMonitor() {
	var monitor topo.Monitor // another goroutine may read it during the run
	if err := sales.NewSales(sales.App{}).Run(context.Background(), topo.Watch(&monitor)); err != nil {
		fmt.Println(err)
	}
	for _, component := range monitor.Stats().Components {
		fmt.Println(component.Name, "handled", component.Tasks[0].In, "and emitted", component.Tasks[0].Out)
	}
	// Output:
	// ann 300
	// bo 100
	// till handled 0 and emitted 3
	// totals handled 3 and emitted 0
}
