package jetstream

import (
	"log/slog"
	"testing"

	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/natstest"
)

func TestALostDeliveryIsFetchedAgain(t *testing.T) {
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	js, err := natsjs.New(natstest.Server(t).Connect())
	must(js, err)
	must(js.CreateStream(t.Context(), natsjs.StreamConfig{Name: "IN"}))
	for range 3 {
		must(js.Publish(t.Context(), "IN", nil))
	}
	r := reader{js: js, stream: "IN", log: slog.Default(), maxBytes: fetchBytes}
	defer r.discard()
	must(r.next(t.Context()))
	<-r.fetch.messages
	if e, err := r.next(t.Context()); err != nil || e.sequence != 2 || e.message == nil {
		t.Errorf("got %+v and %v, want message 2", e, err)
	}
}
