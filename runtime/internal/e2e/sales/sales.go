// Package sales is the topology that the runtime's examples use.
package sales

//go:generate go tool topoc generate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// App implements the components. An example embeds it, and overrides one.
type App struct{}

// NewTill emits three sales.
func (App) NewTill(t *TillTask) (topo.Spout, error) {
	return topo.SpoutFunc(func(context.Context) error {
		t.Out.Sale.Emit(Sale{Customer: "ann", Cents: 250})
		t.Out.Sale.Emit(Sale{Customer: "bo", Cents: 100})
		t.Out.Sale.Emit(Sale{Customer: "ann", Cents: 50})
		return topo.ErrDone
	}), nil
}

// NewTotals prints each customer's total at the end.
func (App) NewTotals(t *TotalsTask) (TotalsBolt, error) {
	PrintOnDrain(t)
	return TotalsFunc(func(_ context.Context, s Sale) error {
		*t.State.Cents.Current() += s.Cents
		return nil
	}), nil
}

// PrintOnDrain has t print its totals, by customer, after its last input.
func PrintOnDrain(t *TotalsTask) {
	t.OnDrain(func(context.Context) error {
		totals := maps.Collect(t.State.Cents.All())
		for _, customer := range slices.Sorted(maps.Keys(totals)) {
			fmt.Println(customer, *totals[customer])
		}
		return nil
	})
}
