// Package connectors moves orders to and from Kafka and PostgreSQL, with the
// topology of package reading and with the bare clients.
package connectors

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/reading"
)

// samples are made beforehand, so that an order costs next to nothing. They repeat
// too seldom for a compressor to notice.
var samples = sync.OnceValue(func() *[1 << 14]reading.Order {
	orders, random := new([1 << 14]reading.Order), rand.New(rand.NewPCG(1, 2))
	for i := range orders {
		orders[i] = reading.RandomOrder(random, 0)
	}
	return orders
})

// order returns the order that has an index.
func order(index int64) reading.Order {
	orders := samples()
	o := orders[index%int64(len(orders))]
	o.ID, o.At = o.ID+index, o.At.Add(time.Duration(index)*time.Second)
	return o
}

// Check compares got with the total of the first n orders.
func Check(got reading.Total, n int64) error {
	var want reading.Total
	for i := range n {
		o := order(i)
		want.Add(&o)
	}
	return compare(got, want)
}

func compare(got, want reading.Total) error {
	if got != want {
		return fmt.Errorf("got %d orders with the checksum %d, want %d with %d", got.Orders, got.Sum, want.Orders, want.Sum)
	}
	return nil
}
