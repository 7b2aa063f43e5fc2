package jetstream_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/connect/connecttest"
	"github.com/topoc-dev/topoc/runtime/connect/jetstream"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func nthOrder(n int) shipping.Order { return shipping.Order{ID: int64(n)} }

func TestTheSpoutPassesConnecttest(t *testing.T) {
	t.Parallel()
	for name, opts := range map[string][]jetstream.Option{"following": nil, "until the end": {jetstream.UntilEnd()}} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && opts != nil {
				t.Skip("short mode only follows")
			}
			t.Parallel()
			connecttest.TestSource(t, func(t *testing.T) connecttest.Source[shipping.Order] {
				s := siteAt(t, natstest.Server(t))
				return connecttest.Source[shipping.Order]{
					Record: nthOrder, Follows: opts == nil,
					Add: func(part int, orders []shipping.Order) error {
						for _, o := range orders {
							s.put(fmt.Sprint("in.", part), fmt.Sprintf(`{"id":%d,"town":""}`, o.ID))
						}
						return nil
					},
					New: func(t *topo.Task, out *topo.Emitter[shipping.Order]) (topo.Spout, error) {
						return jetstream.JSON(t, out, s.js, "IN", opts...)
					},
				}
			})
		})
	}
}

func TestTheSinkPassesConnecttest(t *testing.T) {
	t.Parallel()
	connecttest.TestSink(t, func(t *testing.T) connecttest.Sink[shipping.Order] {
		s := siteAt(t, natstest.Server(t))
		var published []shipping.Order
		return connecttest.Sink[shipping.Order]{
			Record: nthOrder, AtLeastOnce: true,
			New: func(t *topo.Task) (func(context.Context, shipping.Order) error, error) {
				sink, err := jetstream.NewJSONSink[shipping.Order](t, s.js, "out")
				return sink.Write, err
			},
			Published: func() ([]shipping.Order, error) {
				for out := s.stream("OUT"); uint64(len(published)) < out.CachedInfo().State.LastSeq; {
					message, err := out.GetMsg(t.Context(), uint64(len(published)+1))
					s.must(err)
					var o shipping.Order
					s.must(json.Unmarshal(message.Data, &o))
					published = append(published, o)
				}
				return published, nil
			},
		}
	})
}
