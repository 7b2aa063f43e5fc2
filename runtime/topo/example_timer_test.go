package topo_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/carts"
)

// reminding implements
//
//	bolt remind { in Click by fields(user) ordered; timer quiet }
type reminding struct{ carts.Clicks }

func (*reminding) NewRemind(t *carts.RemindTask) (carts.RemindBolt, error) { return reminder{t}, nil }

type reminder struct{ *carts.RemindTask }

// Each click replaces its user's pending time.
func (r reminder) OnClick(_ context.Context, c carts.Click) error {
	fmt.Println(c.At.Format("15:04"), c.User, "clicks")
	r.Timers.Quiet.Set(c.At.Add(10 * time.Minute))
	return nil
}

func (reminder) FireQuiet(_ context.Context, user string, at time.Time) error {
	fmt.Println(at.Format("15:04"), user, "has left")
	return nil
}

// Tuples and timers are handled in one sequence, by event time. The end of the
// input fires the last timer.
func ExampleTimer() {
	if err := carts.NewCarts(&reminding{}).Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 10:00 ann clicks
	// 10:02 bo clicks
	// 10:05 ann clicks
	// 10:12 bo has left
	// 10:15 ann has left
	// 10:30 ann clicks
	// 10:40 ann has left
}
