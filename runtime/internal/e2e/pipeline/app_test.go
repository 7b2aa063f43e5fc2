//go:build unix

package pipeline

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/runtime/cluster"
	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/connect/kafka"
	"github.com/topoc-dev/topoc/runtime/connect/parquet"
	"github.com/topoc-dev/topoc/runtime/connect/postgres"
	"github.com/topoc-dev/topoc/runtime/connect/webhook"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// TestMain lets the test binary stand in for the job's program.
func TestMain(m *testing.M) {
	if child.Role() == "" {
		os.Exit(m.Run())
	}
	child.ExitWithTest()
	var a app
	flag.CommandLine = flag.NewFlagSet("pipeline", flag.ExitOnError)
	broker := flag.String("broker", "", "the `address` for every connection to Kafka")
	timeout := flag.Duration("transaction-timeout", 0, "Kafka's transaction timeout")
	database := flag.String("database", "", "PostgreSQL's `URL`")
	flag.StringVar(&a.inTopic, "in-topic", "", "the `topic` to read")
	flag.StringVar(&a.inTable, "in-table", "", "the `table` to follow")
	flag.StringVar(&a.inFolder, "in-folder", "", "the `folder` of Parquet files to read")
	listen := flag.String("in-requests", "", "the `address` at which to take requests")
	flag.StringVar(&a.out, "out", "", "the `topic` to write")
	topoFlags, clusterFlags := topo.Flags(flag.CommandLine), cluster.Flags(flag.CommandLine)
	flag.Parse()

	// The broker tells clients its own address, which would lead around the test's relay.
	dialBroker := func(ctx context.Context, network, _ string) (net.Conn, error) {
		return inKafkaTransaction.dial(ctx, network, *broker, endsKafkaTransaction)
	}
	a.client = []kgo.Opt{kgo.SeedBrokers(*broker), kgo.Dialer(dialBroker), kgo.TransactionTimeout(*timeout)}
	config, err := pgxpool.ParseConfig(*database)
	if err != nil {
		log.Fatal(err)
	}
	config.ConnConfig.DialFunc = func(ctx context.Context, network, addr string) (net.Conn, error) {
		return inSQLTransaction.dial(ctx, network, addr, endsSQLTransaction)
	}
	if a.pool, err = pgxpool.NewWithConfig(context.Background(), config); err != nil {
		log.Fatal(err)
	}
	if *listen != "" {
		if a.hook, err = webhook.NewHandler[Payment](); err != nil {
			log.Fatal(err)
		}
		go func() { log.Fatal(http.ListenAndServe(*listen, a.hook)) }()
	}
	topo.Main(NewPipeline(a), topoFlags, clusterFlags)
}

// What a process prints, besides the moment at which it has halted.
const (
	opened = "opened"
	closed = "closed"
)

// lake is the root of the Parquet files.
const lake = "lake"

type app struct {
	client []kgo.Opt
	pool   *pgxpool.Pool
	out    string

	// One of these is the input.
	inTopic, inTable, inFolder string
	hook                       *webhook.Handler[Payment]
}

func (a app) NewPayments(t *PaymentsTask) (topo.Spout, error) {
	switch {
	case a.hook != nil:
		return a.hook.Spout(t.Task, t.Out.Payment)
	case a.inTable != "":
		return postgres.Follow(t.Task, t.Out.Payment, a.pool, a.inTable, "id")
	case a.inFolder != "":
		return parquet.Read(t.Task, t.Out.Payment, []string{a.inFolder})
	}
	return kafka.JSON(t.Task, t.Out.Payment, a.client, []string{a.inTopic})
}

func (a app) NewSavePayments(t *SavePaymentsTask) (SavePaymentsBolt, error) {
	fmt.Println(opened)
	t.OnClose(func() error {
		fmt.Println(closed)
		return nil
	})

	// Hooks run in the order in which they were added, so these two enclose the sinks' commits.
	var written, prepared int
	t.OnCheckpoint(func(context.Context, uint64) error {
		prepared, written = written, 0
		return nil
	})
	passAtCommit := func(m moment) {
		t.OnCommit(func(context.Context, uint64) error {
			if prepared > 0 {
				m.pass()
			}
			return nil
		})
	}
	passAtCommit(beforeCommit)
	defer passAtCommit(afterCommit)

	table, err := postgres.NewSink[Payment](t.Task, a.pool, "payments")
	if err != nil {
		return nil, err
	}
	byAccount := kafka.Key(func(p Payment) []byte { return []byte(p.Account) })
	topic, err := kafka.NewJSONSink(t.Task, a.client, a.out, byAccount, kafka.ExactlyOnce[Payment]())
	if err != nil {
		return nil, err
	}
	byMinute := func(p Payment) string { return p.At.Format("minute=1504") }
	files, err := parquet.NewSink(t.Task, lake, byMinute, file.RollAge(500*time.Millisecond))
	return SavePaymentsFunc(func(ctx context.Context, p Payment) error {
		written++
		return errors.Join(table.Write(ctx, p), topic.Write(ctx, p), files.Write(ctx, p))
	}), err
}

func (a app) NewSaveTotals(t *SaveTotalsTask) (SaveTotalsBolt, error) {
	every, err := postgres.NewSink[Total](t.Task, a.pool, "totals", postgres.Upsert("account", "start"))
	if err != nil {
		return nil, err
	}
	// Here a batch that is committed again, or out of order, would put an older row back.
	latest, err := postgres.NewSink[Total](t.Task, a.pool, "latest", postgres.Upsert("account"))
	return SaveTotalsFunc(func(ctx context.Context, total Total) error {
		return errors.Join(every.Write(ctx, total), latest.Write(ctx, total))
	}), err
}
