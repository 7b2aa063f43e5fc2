package main

import (
	"context"
	_ "embed"
	"flag"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/connect/kafka"
	"github.com/topoc-dev/topoc/runtime/connect/parquet"
	"github.com/topoc-dev/topoc/runtime/connect/postgres"
	"github.com/topoc-dev/topoc/runtime/topo"
)

//go:embed schema.sql
var schema string

// servers are where the shop reads and writes besides its files. The zero value has none.
type servers struct {
	brokers, topicPrefix string
	fill                 bool
	databaseURL          string
	pool                 *pgxpool.Pool
	lake                 string
}

func (s *servers) addFlags() {
	flag.StringVar(&s.brokers, "kafka", "", "read topics at these `brokers`, separated by commas, instead of files")
	flag.StringVar(&s.topicPrefix, "topics", "shop.", "the `prefix` of the topics' names")
	flag.BoolVar(&s.fill, "fill", false, "first make the topics that are missing, with made-up events")
	flag.StringVar(&s.databaseURL, "postgres", "", "also store revenue and unpaid orders in the database at this `URL`")
	flag.StringVar(&s.lake, "parquet", "", "also write revenue and unpaid orders as hourly Parquet in this `folder`")
}

func (s *servers) client() []kgo.Opt {
	return []kgo.Opt{kgo.SeedBrokers(strings.Split(s.brokers, ",")...)}
}

// openDatabase makes the tables that are missing.
func (s *servers) openDatabase(ctx context.Context) (err error) {
	if s.pool, err = pgxpool.New(ctx, s.databaseURL); err == nil {
		_, err = s.pool.Exec(ctx, schema)
	}
	return err
}

// read returns a spout of the input of that name: a topic, or else files.
func read[T any](a *app, t *topo.Task, out *topo.Emitter[T], name string, opts ...kafka.Option) (topo.Spout, error) {
	if a.brokers != "" {
		return kafka.JSON(t, out, a.client(), []string{a.topicPrefix + name}, opts...)
	}
	return file.CSV(t, out, []string{filepath.Join(a.in, name+"*.csv")})
}

// publish is [save], and also writes to the table and the Parquet folder of that name.
func publish[T any](a *app, t *topo.Task, name string, timeOf func(T) time.Time, key ...string) (handler[T], error) {
	write, err := save[handler[T]](a, t, name)
	if err != nil {
		return nil, err
	}
	if a.pool != nil {
		table, err := postgres.NewSink[T](t, a.pool, name, postgres.Upsert(key...))
		if err != nil {
			return nil, err
		}
		write = write.then(table.Write)
	}
	if a.lake != "" {
		hour := func(tuple T) string { return timeOf(tuple).UTC().Format("day=2006-01-02/hour=15") }
		files, err := parquet.NewSink(t, filepath.Join(a.lake, name), hour)
		if err != nil {
			return nil, err
		}
		write = write.then(files.Write)
	}
	return write, nil
}

type handler[T any] func(context.Context, T) error

func (first handler[T]) then(second handler[T]) handler[T] {
	return func(ctx context.Context, tuple T) error {
		if err := first(ctx, tuple); err != nil {
			return err
		}
		return second(ctx, tuple)
	}
}
