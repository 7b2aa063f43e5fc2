package webhook_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/connecttest"
	"github.com/topoc-dev/topoc/runtime/connect/webhook"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A process is a run, with a handler of its own.
type process struct {
	hook  *webhook.Handler[shipping.Order]
	alive context.Context
}

// A balancer sends requests to the newest process that is alive. When another starts, senders
// give up waiting, as they would in time for one that is frozen.
type balancer struct {
	*testing.T
	mu        sync.Mutex
	processes []process
	patience  context.Context
	giveUp    context.CancelFunc
}

func (b *balancer) newSpout(t *topo.Task, out *topo.Emitter[shipping.Order]) (topo.Spout, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t.Index() == 0 {
		b.processes = append(b.processes, process{newSite(b.T).hook, t.Context()})
		b.giveUp()
		b.patience, b.giveUp = context.WithCancel(b.Context())
	}
	return b.processes[len(b.processes)-1].hook.Spout(t, out)
}

func (b *balancer) route() (hook http.Handler, patience context.Context) {
	b.mu.Lock()
	defer b.mu.Unlock()
	hook = http.NotFoundHandler()
	for _, p := range b.processes {
		if p.alive.Err() == nil {
			hook = p.hook
		}
	}
	return hook, b.patience
}

func (b *balancer) deliver(body string) {
	for ; b.Context().Err() == nil; time.Sleep(time.Millisecond) {
		if hook, patience := b.route(); serve(hook, newPost(patience, strings.NewReader(body))).Code == http.StatusOK {
			return
		}
	}
}

func TestTheSpoutPassesConnecttest(t *testing.T) {
	connecttest.TestSource(t, func(t *testing.T) connecttest.Source[shipping.Order] {
		b := &balancer{T: t, patience: t.Context(), giveUp: func() {}}
		var senders sync.WaitGroup
		t.Cleanup(senders.Wait)
		return connecttest.Source[shipping.Order]{
			Record: func(n int) shipping.Order { return shipping.Order{ID: int64(n)} },
			Add: func(_ int, records []shipping.Order) error {
				for _, o := range records {
					senders.Go(func() { b.deliver(orders(o.ID)) })
				}
				return nil
			},
			New: b.newSpout, Follows: true, AtLeastOnce: true,
		}
	})
}
