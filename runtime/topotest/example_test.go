package topotest_test

import (
	"context"
	"fmt"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/shop"
	"github.com/topoc-dev/topoc/runtime/topotest"
)

func Example() {
	var totals []shop.Total
	err := shop.NewShop(shop.App{}).Run(context.Background(),
		topotest.Replace("orders",
			shop.Order{Customer: "a", Prices: []int64{1, 2}},
			shop.Order{Customer: "a", Prices: []int64{4}}),
		topotest.Collect(&totals, "add"))
	fmt.Println(totals, err)
	// Output: [{a 7}] <nil>
}
