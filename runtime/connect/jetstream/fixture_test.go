package jetstream_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/connect/jetstream"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/logtest"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// hangLimit only turns a deadlock into a failure.
const hangLimit = time.Minute

type (
	newOrders = func(*shipping.OrdersTask) (topo.Spout, error)
	newShip   = func(*shipping.ShipTask) (shipping.ShipFunc, error)
)

type app struct {
	orders newOrders
	ship   newShip
}

func (a app) NewOrders(t *shipping.OrdersTask) (topo.Spout, error)    { return a.orders(t) }
func (a app) NewShip(t *shipping.ShipTask) (shipping.ShipBolt, error) { return a.ship(t) }

// A site has the streams IN and OUT.
type site struct {
	*testing.T
	js          natsjs.JetStream
	node        *natstest.Node
	folder      string
	checkpoints topo.Option
	log         *logtest.Log
}

func (s site) logging(opts []topo.Option) []topo.Option {
	return append(slices.Clip(opts), topo.Logger(slog.New(slog.NewTextHandler(io.MultiWriter(s.log, s.Output()), nil))))
}

// await returns false if the test ends first.
func (s site) await(condition func() bool) bool {
	for deadline := time.Now().Add(hangLimit); !condition(); time.Sleep(10 * time.Millisecond) {
		if s.Context().Err() != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// newSite has the embedded server.
func newSite(t *testing.T, config ...string) site {
	t.Parallel()
	return siteAt(t, natstest.Release{}.Server(t, config...))
}

// eachSite runs a test against the embedded and the oldest supported server.
func eachSite(t *testing.T, test func(s site), config ...string) {
	t.Parallel()
	natstest.EachRelease(t, func(t *testing.T, r natstest.Release) { test(siteAt(t, r.Server(t, config...))) })
}

func waitsOutATimeout(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out the tests that wait out a timeout")
	}
}

func siteAt(t *testing.T, node *natstest.Node) site {
	s := siteOn(t, node.Connect(), 1)
	s.node = node
	return s
}

func siteOn(t *testing.T, conn *nats.Conn, replicas int) site {
	folder := t.TempDir()
	s := site{T: t, folder: folder, checkpoints: topo.Checkpoints(folder, 10*time.Millisecond)}.through(conn)
	s.log = new(logtest.Log)
	s.configure(natsjs.StreamConfig{Name: "IN", Replicas: replicas})
	s.configure(natsjs.StreamConfig{Name: "OUT", Replicas: replicas})
	return s
}

func (s site) through(conn *nats.Conn) site {
	js, err := natsjs.New(conn)
	s.must(err)
	s.js = js
	return s
}

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) refused(err error, words string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		s.Fatalf("error %v does not say %q", err, words)
	}
}

func (s site) configure(config natsjs.StreamConfig) {
	subject := strings.ToLower(config.Name)
	config.Subjects = []string{subject, subject + ".>"}
	_, err := s.js.CreateOrUpdateStream(s.Context(), config)
	s.must(err)
}

// create makes a stream with no subjects but those of its configuration.
func (s site) create(config natsjs.StreamConfig) {
	_, err := s.js.CreateStream(s.Context(), config)
	s.must(err)
}

func (s site) stream(name string) natsjs.Stream {
	stream, err := s.js.Stream(s.Context(), name)
	s.must(err)
	return stream
}

func (s site) put(subject, data string) {
	_, err := s.js.Publish(s.Context(), subject, []byte(data))
	s.must(err)
}

// fill publishes the orders from first to last.
func (s site) fill(first, last int64) {
	for ids := range slices.Chunk(idRange(first, last), 1000) {
		for _, id := range ids {
			_, err := s.js.PublishAsync("in", fmt.Appendf(nil, `{"id":%d,"town":""}`, id))
			s.must(err)
		}
		<-s.js.PublishAsyncComplete()
	}
}

func (s site) run(a app, opts ...topo.Option) error {
	ctx, cancel := context.WithTimeout(s.Context(), hangLimit)
	defer cancel()
	if err := shipping.NewShipping(a).Run(ctx, s.logging(opts)...); err != nil {
		return err
	}
	return ctx.Err()
}

func (s site) reading(stream string, opts ...jetstream.Option) newOrders {
	return func(t *shipping.OrdersTask) (topo.Spout, error) {
		return jetstream.JSON(t.Task, t.Out.Order, s.js, stream, opts...)
	}
}

// collect returns the ids, sorted, after stopping the run at the count-th, if any.
func (s site) collect(orders newOrders, count int, opts ...topo.Option) (ids []int64, err error) {
	ctx, stop := context.WithTimeout(s.Context(), hangLimit)
	defer stop()
	var mu sync.Mutex
	err = shipping.NewShipping(app{orders, func(*shipping.ShipTask) (shipping.ShipFunc, error) {
		return func(_ context.Context, o shipping.Order) error {
			mu.Lock()
			defer mu.Unlock()
			if ids = append(ids, o.ID); len(ids) == count {
				stop()
			}
			return nil
		}, nil
	}}).Run(ctx, s.logging(opts)...)
	slices.Sort(ids)
	return ids, err
}

func (s site) yields(orders newOrders, count int, want []int64, opts ...topo.Option) {
	s.Helper()
	got, err := s.collect(orders, count, opts...)
	s.must(err)
	if !slices.Equal(got, want) {
		s.Fatalf("got %d orders, want %d: %.200s", len(got), len(want), fmt.Sprint(got))
	}
}

func (s site) fails(orders newOrders, words string, opts ...topo.Option) {
	s.Helper()
	_, err := s.collect(orders, 0, opts...)
	s.refused(err, words)
}

// holds checks that a stream has each order up to last once.
func (s site) holds(stream string, last int64) {
	s.Helper()
	s.yields(s.reading(stream, jetstream.UntilEnd()), 0, idRange(1, last))
}

func idRange(first, last int64) (ids []int64) {
	for id := first; id <= last; id++ {
		ids = append(ids, id)
	}
	return ids
}

func emitting(orders ...shipping.Order) newOrders {
	return func(t *shipping.OrdersTask) (topo.Spout, error) {
		return topo.SpoutFunc(func(context.Context) error {
			for _, o := range orders {
				t.Out.Order.Emit(o)
			}
			return topo.ErrDone
		}), nil
	}
}

func (s site) publishing(subject string, opts ...jetstream.SinkOption[shipping.Order]) newShip {
	return func(t *shipping.ShipTask) (shipping.ShipFunc, error) {
		sink, err := jetstream.NewJSONSink(t.Task, s.js, subject, opts...)
		return sink.Write, err
	}
}
