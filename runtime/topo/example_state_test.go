package topo_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/sales"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// resuming implements
//
//	spout till  { out Sale; state next long }
//	bolt totals { in Sale by fields(customer); state cents long keyed }
type resuming struct {
	input []sales.Sale
	atEnd func() // called when the input so far has been emitted
}

// The spout keeps its position in a Value.
func (r *resuming) NewTill(t *sales.TillTask) (topo.Spout, error) {
	return topo.SpoutFunc(func(context.Context) error {
		next := t.State.Next.Get()
		if next == int64(len(r.input)) {
			r.atEnd()
			return topo.ErrIdle
		}
		t.Out.Sale.Emit(r.input[next])
		t.State.Next.Set(next + 1)
		return nil
	}), nil
}

// The bolt keeps a total for each customer in a Keyed.
func (*resuming) NewTotals(t *sales.TotalsTask) (sales.TotalsBolt, error) {
	return sales.TotalsFunc(func(_ context.Context, s sales.Sale) error {
		total := t.State.Cents.Current()
		*total += s.Cents
		fmt.Println(s.Customer, *total)
		return nil
	}), nil
}

// The second run starts with the position and the totals that the first stopped with.
func Example_state() {
	dir, err := os.MkdirTemp("", "checkpoints")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	input := []sales.Sale{{Customer: "ann", Cents: 250}, {Customer: "bo", Cents: 100}, {Customer: "ann", Cents: 50}}
	for _, n := range []int{2, 3} {
		ctx, stop := context.WithCancel(context.Background())
		err := sales.NewSales(&resuming{input[:n], stop}).Run(ctx, topo.Checkpoints(dir, time.Second))
		fmt.Println("stopped:", err)
	}
	// Output:
	// ann 250
	// bo 100
	// stopped: <nil>
	// ann 300
	// stopped: <nil>
}
