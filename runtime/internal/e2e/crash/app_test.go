package crash

import (
	"context"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/ledger"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestMain(m *testing.M) {
	if child.Role() != "" {
		topo.Main(ledger.NewLedger(ledger.App{Input: pacedByCommits, BeforeShipping: lag}))
	}
	os.Exit(m.Run())
}

const (
	ordersPerTask = 4000
	ordersPerStep = 20
	// However slow the disk is, a run spans several checkpoints.
	maxOrdersPerCommit = 500
)

func pacedByCommits(t *ledger.OrdersTask, emit func(size int)) topo.SpoutFunc {
	var sinceCommit atomic.Int64
	t.OnCommit(func(context.Context, uint64) error {
		sinceCommit.Store(0)
		return nil
	})
	return func(context.Context) error {
		left := ordersPerTask - t.State.Position.Get()
		if left == 0 {
			return topo.ErrDone
		}
		if sinceCommit.Add(ordersPerStep) > maxOrdersPerCommit {
			return topo.ErrIdle
		}
		time.Sleep(100 * time.Microsecond) // so that some checkpoints find Next blocked
		for range min(ordersPerStep, left) {
			emit(0)
		}
		return nil
	}
}

// lag slows one side of the diamond, so that barriers reach join apart.
func lag(_ context.Context, _ *ledger.ShippingTask, o ledger.Order) error {
	if o.ID%100 == 0 {
		time.Sleep(time.Millisecond)
	}
	return nil
}
