package cluster_test

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/topoc-dev/topoc/runtime/cluster"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// adder sums the numbers from 1 to 100. Nothing in it knows about workers.
type adder struct{}

func (*adder) NewNumbers(t *tally.NumbersTask) (topo.Spout, error) {
	return topo.SpoutFunc(func(context.Context) error {
		n := t.State.Position.Get() + 1
		if n > 100 {
			return topo.ErrDone
		}
		t.Out.Number.Emit(tally.Number{Key: n % 10, Value: n})
		t.State.Position.Set(n)
		return nil
	}), nil
}

func (*adder) NewAdd(t *tally.AddTask) (tally.AddBolt, error) {
	t.OnDrain(func(context.Context) error {
		for key, sum := range t.State.Sum.All() {
			t.Out.Sum.Emit(tally.Sum{Key: key, Value: *sum})
		}
		return nil
	})
	return tally.AddFunc(func(_ context.Context, n tally.Number) error {
		*t.State.Sum.Current() += n.Value
		return nil
	}), nil
}

func (*adder) NewReport(t *tally.ReportTask) (tally.ReportBolt, error) {
	var sum int64
	t.OnDrain(func(context.Context) error {
		fmt.Println("sum:", sum)
		return nil
	})
	return tally.ReportFunc(func(_ context.Context, s tally.Sum) error {
		sum += s.Value
		return nil
	}), nil
}

// Start this program three times, each with -nats URL -workers 3.
func ExampleFlags() {
	topo.Main(tally.NewTally(&adder{}), cluster.Flags(flag.CommandLine))
}

// Two goroutines stand in for two processes here.
func ExampleConnection() {
	url, shutDown := startServer()
	defer shutDown()

	var workers sync.WaitGroup
	for range 2 {
		workers.Go(func() {
			nc, err := nats.Connect(url, nats.MaxReconnects(-1))
			if err != nil {
				fmt.Println(err)
				return
			}
			defer nc.Close()
			err = tally.NewTally(&adder{}).Run(context.Background(), cluster.Connection(nc, cluster.Job{Workers: 2}))
			if err != nil {
				fmt.Println(err)
			}
		})
	}
	workers.Wait()
	// Output: sum: 5050
}

func startServer() (url string, shutDown func()) {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: dir, NoSigs: true})
	if err != nil {
		log.Fatal(err)
	}
	if s.Start(); !s.ReadyForConnections(time.Minute) {
		log.Fatal("the server did not start")
	}
	return s.ClientURL(), func() {
		s.Shutdown()
		_ = os.RemoveAll(dir)
	}
}
