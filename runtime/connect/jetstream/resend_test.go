package jetstream_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A 2.10 cluster keeps the id of a message that it has refused.
func TestAnIDWithoutItsMessageIsNotStored(t *testing.T) {
	t.Parallel()
	natstest.EachRelease(t, func(t *testing.T, r natstest.Release) {
		s := siteOn(t, r.Cluster(t).Connect(), 3)
		config := natsjs.StreamConfig{Name: "OUT", Replicas: 3, Duplicates: 4 * time.Second, MaxMsgs: 1, Discard: natsjs.DiscardNew}
		s.configure(config)
		s.put("out", `{"id":1,"town":""}`)
		job := app{emitting(shipping.Order{ID: 2}), s.publishing("out", byID)}
		s.refused(s.run(job), "maximum messages exceeded")
		config.MaxMsgs = 10
		s.configure(config)
		s.must(s.run(job))
		s.holds("OUT", 2)
	})
}

func TestAnIDThatStaysWithoutItsMessage(t *testing.T) {
	waitsOutATimeout(t)
	// The first id that comes is answered as such a cluster does, and others as stored.
	stuck := func(t *testing.T) site {
		s, first := newSite(t), ""
		_, err := s.js.Conn().Subscribe("stuck", func(m *nats.Msg) {
			id, answer := m.Header.Get(natsjs.MsgIDHeader), `{"stream":"OUT","seq":1}`
			if first == "" || first == id {
				first, answer = id, `{"stream":"OUT","seq":0,"duplicate": true}`
			}
			_ = m.Respond([]byte(answer))
		})
		s.must(err)
		return s
	}
	t.Parallel()
	t.Run("ends the run if it is the program's", func(t *testing.T) {
		s := stuck(t)
		s.refused(s.run(app{emitting(shipping.Order{ID: 7}), s.publishing("stuck", byID)}), "calls the id 7 a duplicate, but has not stored its message")
	})
	t.Run("is replaced if it is the sink's", func(t *testing.T) {
		s := stuck(t)
		s.must(s.run(app{emitting(shipping.Order{}), s.publishing("stuck")}))
		if sent := s.js.Conn().Stats().OutMsgs; sent < 60 {
			t.Errorf("the run ended after %d messages", sent)
		}
	})
}

// lateInfo is a server that tells of a stream only when the task is closing.
type lateInfo struct {
	natsjs.JetStream
	stream  natsjs.Stream
	closing <-chan struct{}
}

func (l lateInfo) Stream(context.Context, string) (natsjs.Stream, error) {
	<-l.closing
	time.Sleep(5 * time.Millisecond)
	return l.stream, nil
}

func TestAStreamWithoutADuplicateWindowGetsAWarning(t *testing.T) {
	const warning = "has no duplicate window"
	windowless := func(t *testing.T) site {
		s := newSite(t)
		s.configure(natsjs.StreamConfig{Name: "MIXED", Sources: []*natsjs.StreamSource{{Name: "IN"}}})
		s.must(s.run(app{emitting(shipping.Order{}), s.publishing("out", byID)}))
		s.must(s.run(app{emitting(shipping.Order{}), s.publishing("mixed")}))
		if s.log.Has(warning) {
			t.Error("a warning came with nothing that needs a window")
		}
		t.Cleanup(func() {
			if !s.log.Has(warning) {
				t.Error("there was no warning")
			}
		})
		return s
	}
	t.Run("for the program's ids", func(t *testing.T) {
		s := windowless(t)
		s.must(s.run(app{emitting(shipping.Order{}), s.publishing("mixed", byID, byTown)}))
	})
	t.Run("in a short run that stops", func(t *testing.T) {
		s := windowless(t)
		s.fill(1, 1)
		closing := make(chan struct{})
		far := s
		far.js = lateInfo{s.js, s.stream("MIXED"), closing}
		ship := func(t *shipping.ShipTask) (shipping.ShipFunc, error) {
			defer t.OnClose(func() error { close(closing); return nil })
			return far.publishing("mixed", byID)(t)
		}
		s.must(s.run(app{s.reading("IN"), ship}, s.checkpoints, topo.UntilCaughtUp()))
	})
	t.Run("for a second try", func(t *testing.T) {
		s := windowless(t)
		relay := natstest.Proxy(t, s.node.Addr())
		far := s.through(natstest.Connect(t, relay.URL()))
		relay.DropReplies()
		_, err := s.js.Conn().Subscribe("mixed", func(*nats.Msg) { relay.Restore() })
		s.must(err)
		s.must(s.run(app{emitting(shipping.Order{}), far.publishing("mixed")}))
	})
}

func TestAStreamInAnotherDomain(t *testing.T) {
	t.Parallel()
	natstest.EachRelease(t, func(t *testing.T, r natstest.Release) {
		port := natstest.FreeAddr(t)
		link := natstest.Proxy(t, port)
		hub := siteAt(t, r.Server(t, "jetstream { domain: hub }", fmt.Sprintf("leafnodes { listen: %q, advertise: %q }", port, link.Addr())))
		leaf := hub.through(r.Server(t, "jetstream { domain: leaf }", fmt.Sprintf("leafnodes { remotes: [{url: %q}] }", link.URL())).Connect())
		remote := leaf
		remote.js, _ = natsjs.NewWithDomain(leaf.js.Conn(), "hub")
		hub.await(func() bool {
			_, err := leaf.js.Publish(t.Context(), "out", []byte(`{"id":1,"town":""}`))
			return err == nil
		})

		// No acknowledgement comes until the second try, and then the link is down for a moment.
		link.DropReplies()
		tries := 0
		_, err := hub.js.Conn().Subscribe("out", func(*nats.Msg) {
			if tries++; tries == 2 {
				link.Restore()
			}
		})
		hub.must(err)
		hub.must(hub.js.Conn().Flush())
		hub.must(hub.run(app{emitting(shipping.Order{ID: 2}), leaf.publishing("out")}))
		remote.holds("OUT", 2)

		hub.must(hub.run(app{emitting(shipping.Order{ID: 3}, shipping.Order{ID: 4}), func(t *shipping.ShipTask) (shipping.ShipFunc, error) {
			write, err := leaf.publishing("out")(t)
			return func(ctx context.Context, o shipping.Order) error {
				if o.ID == 4 {
					hub.await(func() bool { return remote.stream("OUT").CachedInfo().State.Msgs == 3 })
					link.Cut()
					hub.await(func() bool {
						_, err := leaf.js.Conn().Request("in", nil, time.Second)
						return errors.Is(err, nats.ErrNoResponders)
					})
					time.AfterFunc(time.Second, link.Restore)
				}
				return write(ctx, o)
			}, err
		}}, topo.Parallelism("ship", 1)))
		remote.holds("OUT", 4)
	})
}
