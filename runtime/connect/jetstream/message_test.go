package jetstream_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"

	"github.com/topoc-dev/topoc/runtime/connect/jetstream"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestMessagesComeAsTheyWereStored(t *testing.T) {
	s := newSite(t)
	s.fill(1, 1)
	first, err := s.stream("IN").GetMsg(t.Context(), 1)
	s.must(err)
	header := nats.Header{"Trace": {"a", "b"}}
	_, err = s.js.PublishMsg(t.Context(), &nats.Msg{Subject: first.Subject, Header: header, Data: []byte("\xff")})
	s.must(err)
	second, err := s.stream("IN").GetMsg(t.Context(), 2)
	s.must(err)

	refusal := errors.New("not an order")
	s.yields(func(t *shipping.OrdersTask) (topo.Spout, error) {
		return jetstream.Messages(t.Task, s.js, "IN", func(m jetstream.Message) error {
			t.Out.Order.Emit(shipping.Order{ID: int64(m.Sequence)})
			return nil
		}, jetstream.UntilEnd())
	}, 0, idRange(1, 2))
	_, err = s.collect(func(t *shipping.OrdersTask) (topo.Spout, error) {
		return jetstream.Messages(t.Task, s.js, "IN", func(m jetstream.Message) error {
			if m.Sequence == 2 {
				return refusal
			}
			return nil
		}, jetstream.UntilEnd())
	}, 0)

	bad, ok := errors.AsType[jetstream.BadMessage](err)
	if !ok || !errors.Is(err, refusal) {
		t.Fatalf("got %v, want a bad message", err)
	}
	want := jetstream.Message{Stream: "IN", Sequence: 2, Time: second.Time, Subject: first.Subject, Header: header, Data: []byte("\xff")}
	if diff := cmp.Diff(want, bad.Message); diff != "" {
		t.Error(diff)
	}
}
