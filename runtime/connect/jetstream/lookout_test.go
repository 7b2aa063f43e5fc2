package jetstream

import (
	"log/slog"
	"testing"
	"time"

	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/connect"
)

func TestTheBacklogGrowsWhileAPrefetchIsEmitted(t *testing.T) {
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	js, err := natsjs.New(natstest.Server(t).Connect())
	must(js, err)
	in, err := js.CreateStream(t.Context(), natsjs.StreamConfig{Name: "IN"})
	must(in, err)
	publish := func(count int) {
		for range count {
			must(js.Publish(t.Context(), "IN", nil))
		}
	}
	publish(10)
	s := &source{stream: stream{js, "IN"}, tasks: 1, log: slog.Default(), emit: func(Message) error { return nil }}
	listing, err := s.List(t.Context(), connect.State[position]{})
	must(listing, err)
	opened, err := s.Open(t.Context(), listing.Splits[0])
	must(opened, err)
	defer func() { _ = opened.Close() }()
	must(nil, opened.Fetch(t.Context()))
	must(opened.Emit())

	publish(100)
	must(nil, in.DeleteMsg(t.Context(), 50))
	r := opened.(*reader)
	r.lookout.due = time.Time{}
	r.Extent()
	r.lookout.looks.Wait()
	if got, want := r.Extent(), (connect.Extent{Read: 1, Size: 109}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
