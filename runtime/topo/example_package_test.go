package topo_test

import (
	"context"
	"fmt"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/sales"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A shop has a constructor for each component.
type shop struct{}

func (*shop) NewTill(t *sales.TillTask) (topo.Spout, error) {
	return topo.SpoutFunc(func(context.Context) error {
		t.Out.Sale.Emit(sales.Sale{Customer: "ann", Cents: 250})
		t.Out.Sale.Emit(sales.Sale{Customer: "ann", Cents: 50})
		return topo.ErrDone
	}), nil
}

func (*shop) NewTotals(t *sales.TotalsTask) (sales.TotalsBolt, error) {
	return sales.TotalsFunc(func(_ context.Context, s sales.Sale) error {
		total := t.State.Cents.Current()
		*total += s.Cents
		fmt.Println(s.Customer, *total)
		return nil
	}), nil
}

// The examples use the code that topoc generates for
//
//	topology sales
//
//	stream Sale { customer string, cents long }
//
//	spout till  { out Sale; state next long }
//	bolt totals { in Sale by fields(customer); state cents long keyed }
func Example() {
	err := sales.NewSales(&shop{}).Run(context.Background())
	fmt.Println("error:", err)
	// Output:
	// ann 250
	// ann 300
	// error: <nil>
}
