package kafka_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/runtime/connect/connecttest"
	"github.com/topoc-dev/topoc/runtime/connect/kafka"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestTheSpoutPassesConnecttest(t *testing.T) {
	t.Parallel()
	for name, follows := range map[string]bool{"following": true, "until the end": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			option := kafka.UntilEnd()
			if follows {
				option = kafka.DiscoverEvery(20 * time.Millisecond)
			}
			connecttest.TestSource(t, func(t *testing.T) connecttest.Source[shipping.Order] {
				partitions := 4
				in := newInlet(t, partitions)
				return connecttest.Source[shipping.Order]{
					Record:  func(n int) shipping.Order { return shipping.Order{ID: int64(n)} },
					Follows: follows,
					Add: func(part int, added []shipping.Order) error {
						if part >= partitions {
							partitions = part + 1
							in.growTo(partitions)
						}
						var records []*kgo.Record
						for _, o := range added {
							records = append(records, orders(int32(part), o.ID, o.ID)...)
						}
						in.send(in.producer, records...)
						return nil
					},
					New: func(t *topo.Task, out *topo.Emitter[shipping.Order]) (topo.Spout, error) {
						return kafka.JSON(t, out, in.client, []string{in.topic}, option)
					},
				}
			})
		})
	}
}
