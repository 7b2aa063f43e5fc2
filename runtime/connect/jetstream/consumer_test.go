package jetstream_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/runtime/connect/jetstream"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestTheSpoutReadsWithinLimits(t *testing.T) {
	eachSite(t, func(s site) {
		s.configure(natsjs.StreamConfig{Name: "IN", ConsumerLimits: natsjs.StreamConsumerLimits{MaxAckPending: 2, InactiveThreshold: time.Second}})
		s.fill(1, 100)
		s.holds("IN", 100)
	}, "jetstream { limits { max_request_batch: 7, max_ack_pending: 3 } }")
}

func TestAConsumerThatIsEditedOrDeletedIsReplaced(t *testing.T) {
	eachSite(t, func(s site) {
		s.fill(1, 3*2048)
		s.yields(func(t *shipping.OrdersTask) (topo.Spout, error) {
			return jetstream.Messages(t.Task, s.js, "IN", func(m jetstream.Message) (err error) {
				t.Out.Order.Emit(shipping.Order{ID: int64(m.Sequence)})
				if m.Sequence != 2048 && m.Sequence != 4096 {
					return nil
				}
				for c := range s.stream("IN").ListConsumers(s.Context()).Info() {
					if c.Config.MaxRequestMaxBytes = 1000; m.Sequence == 2048 {
						_, err = s.js.UpdateConsumer(s.Context(), "IN", c.Config)
					} else {
						err = s.js.DeleteConsumer(s.Context(), "IN", c.Name)
					}
				}
				return err
			}, jetstream.UntilEnd())
		}, 0, idRange(1, 3*2048))
	})
}

func TestAKilledRunsConsumerIsOutwaited(t *testing.T) {
	eachSite(t, func(s site) {
		s.must(s.js.DeleteStream(s.Context(), "IN"))
		s.configure(natsjs.StreamConfig{Name: "IN", MaxConsumers: 1})
		s.fill(1, 3)
		_, err := s.js.CreateConsumer(s.Context(), "IN", natsjs.ConsumerConfig{InactiveThreshold: time.Second})
		s.must(err)
		s.holds("IN", 3)
	})
}

func TestAConsumerDoesNotLingerAsLongAsItsStreamAllows(t *testing.T) {
	eachSite(t, func(s site) {
		s.configure(natsjs.StreamConfig{Name: "IN", ConsumerLimits: natsjs.StreamConsumerLimits{InactiveThreshold: time.Hour}})
		s.fill(1, 1)
		s.fails(func(t *shipping.OrdersTask) (topo.Spout, error) {
			return jetstream.Messages(t.Task, s.js, "IN", func(jetstream.Message) error {
				c := <-s.stream("IN").ListConsumers(s.Context()).Info()
				return fmt.Errorf("kept for %s", c.Config.InactiveThreshold)
			})
		}, "kept for 5s")
	})
}

func TestAFirstStartNamesALimitThatLasts(t *testing.T) {
	waitsOutATimeout(t)
	s := newSite(t)
	s.must(s.js.DeleteStream(s.Context(), "IN"))
	s.configure(natsjs.StreamConfig{Name: "IN", MaxConsumers: 1})
	s.fill(1, 3)
	s.fails(s.reading("IN"), "maximum consumers limit reached", topo.Parallelism("orders", 2))
}

func TestAnEmptyMessageWithAStatusIsAMessage(t *testing.T) {
	eachSite(t, func(s site) {
		statuses := []string{"shipped", "100", "404", "408", "409", "503"}
		for _, status := range statuses {
			_, err := s.js.PublishMsg(s.Context(), &nats.Msg{Subject: "in", Header: nats.Header{"Status": {status}}})
			s.must(err)
		}
		s.fill(1, 1)
		var got []string
		s.yields(s.reading("IN", jetstream.UntilEnd(), jetstream.OnBadMessage(func(bad jetstream.BadMessage) error {
			got = append(got, bad.Header.Get("Status"))
			return nil
		})), 0, []int64{1})
		if fmt.Sprint(got) != fmt.Sprint(statuses) {
			s.Errorf("the handler got %q", got)
		}
	})
}

func TestAServersMarkerIsNoTuple(t *testing.T) {
	s := newSite(t)
	s.configure(natsjs.StreamConfig{Name: "IN", AllowMsgTTL: true, SubjectDeleteMarkerTTL: time.Hour, MaxMsgsPerSubject: 1})
	_, err := s.js.Publish(t.Context(), "in.brief", []byte("{}"), natsjs.WithMsgTTL(time.Second))
	s.must(err)
	s.await(func() bool { return s.stream("IN").CachedInfo().State.FirstSeq == 2 })
	s.fill(1, 1)
	s.holds("IN", 1)
	s.fails(func(t *shipping.OrdersTask) (topo.Spout, error) {
		return jetstream.Messages(t.Task, s.js, "IN", func(m jetstream.Message) error { return fmt.Errorf("%v", m.Header) })
	}, "Nats-Marker-Reason:[MaxAge]")
}

func TestABucketsMarkersGoOnlyToAHandler(t *testing.T) {
	s := newSite(t)
	bucket, err := s.js.CreateKeyValue(t.Context(), natsjs.KeyValueConfig{Bucket: "B", History: 5})
	s.must(err)
	_, err = bucket.PutString(t.Context(), "a", `{"id":1,"town":""}`)
	s.must(err)
	s.must(bucket.Delete(t.Context(), "a"))
	s.must(bucket.Purge(t.Context(), "b"))
	s.holds("KV_B", 1)
	s.fails(s.reading("KV_B", jetstream.OnBadMessage(func(bad jetstream.BadMessage) error { return fmt.Errorf("%v", bad.Header) })), "KV-Operation:[DEL]")
}

func TestManyHolesAreCountedAndNotListed(t *testing.T) {
	eachSite(t, func(s site) {
		const holes = 5000
		s.fill(1, 3)
		for range holes {
			s.must(s.js.Conn().Publish("in.hole", nil))
		}
		s.fill(4, 5)
		s.must(s.stream("IN").Purge(s.Context(), natsjs.WithPurgeSubject("in.hole")))
		var longest atomic.Int64
		js, err := natsjs.New(s.js.Conn(), natsjs.WithClientTrace(&natsjs.ClientTrace{ResponseReceived: func(_ string, answer []byte, _ nats.Header) {
			longest.Store(max(longest.Load(), int64(len(answer))))
		}}))
		s.must(err)
		s.js = js
		s.holds("IN", 5)
		if longest.Load() > holes {
			s.Errorf("an answer had %d bytes", longest.Load())
		}

		s.stopsAtOnce(s.reading("IN"))
		s.must(s.stream("IN").DeleteMsg(s.Context(), 2))
		s.fails(s.reading("IN"), "1 of the messages up to 5003 were removed", s.checkpoints)
	})
}

// stopsAtOnce leaves the checkpoint of a first start that has read nothing.
func (s site) stopsAtOnce(orders newOrders) {
	s.yields(func(t *shipping.OrdersTask) (topo.Spout, error) {
		_, err := orders(t)
		var once sync.Once
		return topo.SpoutFunc(func(context.Context) error {
			once.Do(func() { t.Out.Order.Emit(shipping.Order{}) })
			return topo.ErrIdle
		}), err
	}, 1, []int64{0}, s.checkpoints)
}

func TestOnlyTheFirstStartForgivesTheLossOfTheOldest(t *testing.T) {
	s := newSite(t)
	s.fill(1, 3)
	s.yields(func(t *shipping.OrdersTask) (topo.Spout, error) {
		spout, err := s.reading("IN", jetstream.UntilEnd())(t)
		return spout, errors.Join(err, s.stream("IN").DeleteMsg(s.Context(), 1))
	}, 0, idRange(2, 3))
	s.stopsAtOnce(s.reading("IN"))
	s.must(s.stream("IN").DeleteMsg(s.Context(), 2))
	s.fails(s.reading("IN"), "messages 2 to 2 were removed", s.checkpoints)
}

func TestErrorsAdviseOnlyThisPackagesOptions(t *testing.T) {
	s := newSite(t)
	for _, data := range []string{`{"id":1}`, `{"id":"1,5","town":""}`, `{"id":1.5,"town":""}`, `{"id":null,"town":""}`, `[{"id":1}]`, `id,town`, "\xff\xfe{\x00", "{\"id\":1,\"town\":\"\xe9\"}", "{}\n{}"} {
		s.put("in", data)
	}
	var all strings.Builder
	s.yields(s.reading("IN", jetstream.UntilEnd(), jetstream.OnBadMessage(func(bad jetstream.BadMessage) error {
		fmt.Fprintln(&all, bad.Err)
		return nil
	})), 0, nil)
	if text := all.String(); strings.Contains(text, "file.") || !strings.Contains(text, "jetstream.Optional") {
		t.Errorf("the errors are:\n%s", text)
	}
}
