package topo_test

import (
	"context"
	"fmt"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/sales"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// withTax stands for a slow call to another service.
func withTax(_ context.Context, cents int64) (int64, error) { return cents + cents/10, nil }

type taxing struct{ sales.App }

func (*taxing) NewTotals(t *sales.TotalsTask) (sales.TotalsBolt, error) {
	sales.PrintOnDrain(t)
	calls := topo.NewAsync[int64](t.Task, 50)
	return sales.TotalsFunc(func(_ context.Context, s sales.Sale) error {
		calls.Go(
			func(ctx context.Context) (int64, error) { return withTax(ctx, s.Cents) },
			func(_ context.Context, cents int64) error {
				*t.State.Cents.Current() += cents // on the task's goroutine, with the key of s
				return nil
			})
		return nil
	}), nil
}

func ExampleAsync() {
	if err := sales.NewSales(&taxing{}).Run(context.Background()); err != nil {
		fmt.Println(err)
	}
	// Output:
	// ann 330
	// bo 110
}
