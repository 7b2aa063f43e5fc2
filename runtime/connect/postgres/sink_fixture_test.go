package postgres_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/testservers/postgrestest"
	"github.com/topoc-dev/topoc/runtime/connect/postgres"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/logtest"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/stepped"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// hangLimit only turns a hang into a failure.
const hangLimit = time.Minute

const (
	plainItems = "CREATE TABLE items (id bigint, name text)"
	keyedItems = "CREATE TABLE items (id bigint PRIMARY KEY, name text)"
)

type item struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// A database is a schema of a test's own.
type database struct {
	*testing.T
	url   url.URL
	pool  *pgxpool.Pool // for sinks
	admin *pgxpool.Pool // for the test
}

func newDatabase(t *testing.T, statements ...string) database {
	t.Parallel()
	return databaseOn(t, postgrestest.Shared(t), statements...)
}

func databaseOn(t *testing.T, server *postgrestest.Server, statements ...string) database {
	db := database{T: t}
	parsed, err := url.Parse(server.Schema(t))
	db.must(err)
	db.url = *parsed
	db = db.reconnected(func(c *pgxpool.Config) { c.ConnConfig.RuntimeParams["timezone"] = "UTC" })
	db.admin = db.pool
	db.exec(statements...)
	return db
}

func (db database) reconnected(changes ...func(*pgxpool.Config)) database {
	config, err := pgxpool.ParseConfig(db.url.String())
	db.must(err)
	for _, change := range changes {
		change(config)
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	db.must(err)
	db.Cleanup(pool.Close)
	db.pool = pool
	return db
}

// with gives sinks a pool that has more settings: a name, a value, and so on.
func (db database) with(settings ...string) database {
	for i := 0; i < len(settings); i += 2 {
		db.url.RawQuery += "&" + settings[i] + "=" + url.PathEscape(settings[i+1])
	}
	return db.reconnected()
}

func (db database) must(err error) {
	db.Helper()
	if err != nil {
		db.Fatal(err)
	}
}

func (db database) exec(statements ...string) {
	db.Helper()
	for _, statement := range statements {
		_, err := db.admin.Exec(context.Background(), statement)
		db.must(err)
	}
}

func (db database) items() []item {
	db.Helper()
	rows, _ := db.admin.Query(context.Background(), "SELECT id, name FROM items ORDER BY id, name", pgx.QueryExecModeExec)
	items, err := pgx.CollectRows(rows, pgx.RowToStructByPos[item])
	db.must(err)
	return items
}

// wantText takes a query of one row and one column.
func (db database) wantText(query, want string) {
	db.Helper()
	if got := db.text(query); got != want {
		db.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

func (db database) text(query string) (text string) {
	db.Helper()
	db.must(db.admin.QueryRow(context.Background(), "SELECT coalesce(("+query+")::text, 'NULL')", pgx.QueryExecModeExec).Scan(&text))
	return text
}

func (db database) wantItems(want ...item) {
	db.Helper()
	if got := db.items(); !slices.Equal(got, want) {
		db.Errorf("the table has %d rows, want %d:\n got %.500s\nwant %.500s", len(got), len(want), fmt.Sprint(got), fmt.Sprint(want))
	}
}

func (db database) wantError(err error, words ...string) {
	db.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			db.Errorf("got the error %v, want one with %q", err, word)
		}
	}
}

func (db database) await(what string, condition func() bool) {
	db.Helper()
	for deadline := time.Now().Add(hangLimit); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			db.Fatalf("still waiting for %s", what)
		}
	}
}

// A job says how a run starts. The zero value is a fresh start of one task with checkpoints, for the table items.
type job struct {
	table         string
	tasks         int
	from          *checkpoint.Checkpoint
	epoch         uint64
	noCheckpoints bool
	opts          []postgres.SinkOption
}

func with(opts ...postgres.SinkOption) job { return job{opts: opts} }

// A run is the tasks of a bolt that has a sink, which the test steps by hand.
type run[T any] struct {
	*stepped.Bolt
	db     database
	sinks  []*postgres.Sink[T]
	lastID uint64
	log    *logtest.Log
}

var epochs atomic.Uint64

// prepare runs no code of the sink's yet.
func prepare[T any](db database, j job) *run[T] {
	db.Helper()
	r := &run[T]{db: db, log: new(logtest.Log)}
	if j.from != nil {
		r.lastID = j.from.ID
	}
	start := stepped.Start{Checkpointing: !j.noCheckpoints, Restored: j.from, Epoch: cmp.Or(j.epoch, epochs.Add(1)), Lineage: rand.Text()}
	var err error
	r.Bolt, err = stepped.NewBolt(max(j.tasks, 1), start, io.MultiWriter(r.log, db.Output()), func(t *topo.Task) error {
		sink, err := postgres.NewSink[T](t, db.pool, cmp.Or(j.table, "items"), j.opts...)
		r.sinks = append(r.sinks, sink)
		return err
	})
	db.must(err)
	watchdog := time.AfterFunc(hangLimit, func() { r.Abort(errors.New("the run hangs")) })
	db.Cleanup(func() {
		watchdog.Stop()
		r.crash()
	})
	return r
}

func start[T any](db database, j job) *run[T] {
	db.Helper()
	return prepare[T](db, j).begin()
}

func (r *run[T]) begin() *run[T] {
	r.Construct()
	r.each(r.Start)
	return r
}

func (r *run[T]) each(step func(task int)) {
	for task := range r.sinks {
		if r.Err() == nil {
			step(task)
		}
	}
}

func (r *run[T]) write(task int, tuples ...T) *run[T] {
	for _, tuple := range tuples {
		if r.Err() == nil {
			r.Handle(task, func(ctx context.Context) error { return r.sinks[task].Write(ctx, tuple) })
		}
	}
	return r
}

// snapshot completes a checkpoint, and commits nothing.
func (r *run[T]) snapshot() *checkpoint.Checkpoint {
	r.lastID++
	c := r.NewCheckpoint(r.lastID)
	r.each(func(task int) { r.Snapshot(task, c) })
	return c
}

func (r *run[T]) commit() error {
	r.each(func(task int) { r.Commit(task, r.lastID) })
	return r.Err()
}

// store takes a checkpoint and commits it.
func (r *run[T]) store() error {
	r.snapshot()
	return r.commit()
}

func (r *run[T]) crash() {
	r.Abort(errors.New("crashed"))
	_ = r.Close() // which returns that
}

func (r *run[T]) awaitWarning(words string) {
	r.db.Helper()
	r.db.await("a warning with "+words, func() bool { return r.log.Has(words) })
}

// inBackground returns a function that waits for work.
func inBackground(work func() error) (wait func() error) {
	done := make(chan error, 1)
	go func() { done <- work() }()
	return func() error { return <-done }
}

// collect is a handler that keeps the rows that it gets.
func collect(rows *[]*postgres.RefusedRow) postgres.SinkOption {
	return postgres.OnRefused(func(_ context.Context, row *postgres.RefusedRow) error {
		*rows = append(*rows, row)
		return nil
	})
}
