package kafka

import (
	"context"
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect/connecttest"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// The scenarios share one commit topic, as jobs do.
func TestTheSinksPassConnecttest(t *testing.T) {
	eachGuarantee(t, 1, func(shared *outlet) {
		connecttest.TestSink(shared.T, func(t *testing.T) connecttest.Sink[shipping.Order] {
			t.Parallel()
			o := newOutlet(t, 1)
			o.exactlyOnce, o.commitTopic = shared.exactlyOnce, shared.commitTopic
			return connecttest.Sink[shipping.Order]{
				Record: func(n int) shipping.Order { return shipping.Order{ID: int64(n)} }, AtLeastOnce: !o.exactlyOnce,
				New: func(t *topo.Task) (func(context.Context, shipping.Order) error, error) {
					sink, err := o.jsonSink()(t)
					return sink.Write, err
				},
				Published: func() ([]shipping.Order, error) { return o.orders(o.settled(o.topic)), nil },
			}
		})
	})
}
