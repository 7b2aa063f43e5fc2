package topo_test

import (
	"context"
	"fmt"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/sales"
	"github.com/topoc-dev/topoc/runtime/topo"
)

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
