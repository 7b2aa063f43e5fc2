package jetstream_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/runtime/connect/jetstream"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// startServer starts a server in this process, with a stream ORDERS.
func startServer() (js natsjs.JetStream, stop func()) {
	folder, err := os.MkdirTemp("", "jetstream")
	check(err)
	s, err := server.NewServer(&server.Options{DontListen: true, NoSigs: true, JetStream: true, StoreDir: folder})
	check(err)
	s.Start()
	s.ReadyForConnections(time.Minute)
	conn, err := nats.Connect("", nats.InProcessServer(s))
	check(err)
	js, err = natsjs.New(conn)
	check(err)
	_, err = js.CreateStream(context.Background(), natsjs.StreamConfig{Name: "ORDERS", Subjects: []string{"orders.>"}})
	check(err)
	return js, func() {
		conn.Close()
		s.Shutdown()
		check(os.RemoveAll(folder))
	}
}

// printOrders runs a topology whose spout has this constructor.
func printOrders(orders newOrders) {
	check(shipping.NewShipping(app{orders, func(*shipping.ShipTask) (shipping.ShipFunc, error) {
		return func(_ context.Context, o shipping.Order) error {
			_, err := fmt.Printf("%+v\n", o)
			return err
		}, nil
	}}).Run(context.Background()))
}

// shipOrders gives three orders, one of them twice, to a bolt with this constructor.
func shipOrders(ship newShip) {
	oslo, paul := shipping.Order{ID: 1, Town: "Oslo"}, shipping.Order{ID: 2, Town: "St. Paul"}
	check(shipping.NewShipping(app{emitting(oslo, paul, oslo), ship}).Run(context.Background()))
}

func ExampleJSON() {
	js, stop := startServer()
	defer stop()
	for _, data := range []string{`not JSON`, `{"id": 1, "town": "Oslo"}`} {
		_, err := js.Publish(context.Background(), "orders.new", []byte(data))
		check(err)
	}

	printOrders(func(t *shipping.OrdersTask) (topo.Spout, error) {
		return jetstream.JSON(t.Task, t.Out.Order, js, "ORDERS",
			jetstream.Subjects("orders.new"),
			jetstream.UntilEnd(),
			jetstream.OnBadMessage(func(bad jetstream.BadMessage) error {
				fmt.Printf("skipping message %d: %s\n", bad.Sequence, bad.Data)
				return nil
			}))
	})
	// Output:
	// skipping message 1: not JSON
	// {ID:1 Town:Oslo}
}

// The order that is written twice is stored once.
func ExampleNewJSONSink() {
	js, stop := startServer()
	defer stop()

	shipOrders(func(t *shipping.ShipTask) (shipping.ShipFunc, error) {
		sink, err := jetstream.NewJSONSink(t.Task, js, "orders",
			jetstream.SubjectTokens(func(o shipping.Order) []string { return []string{o.Town} }),
			jetstream.MessageID(func(o shipping.Order) string { return fmt.Sprint(o.ID) }))
		return sink.Write, err
	})

	stream, err := js.Stream(context.Background(), "ORDERS")
	check(err)
	for i := range stream.CachedInfo().State.Msgs {
		message, err := stream.GetMsg(context.Background(), i+1)
		check(err)
		fmt.Printf("%s %s\n", message.Subject, message.Data)
	}
	// Output:
	// orders.Oslo {"id":1,"town":"Oslo"}
	// orders.St%2E%20Paul {"id":2,"town":"St. Paul"}
}

// One topology feeds another.
func ExampleBinary() {
	js, stop := startServer()
	defer stop()

	shipOrders(func(t *shipping.ShipTask) (shipping.ShipFunc, error) {
		sink, err := jetstream.NewBinarySink[shipping.Order](t.Task, js, "orders.new")
		return sink.Write, err
	})
	printOrders(func(t *shipping.OrdersTask) (topo.Spout, error) {
		return jetstream.Binary(t.Task, t.Out.Order, js, "ORDERS", jetstream.UntilEnd())
	})
	// Output:
	// {ID:1 Town:Oslo}
	// {ID:2 Town:St. Paul}
	// {ID:1 Town:Oslo}
}
