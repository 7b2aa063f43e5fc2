package postgres_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/topoc-dev/topoc/internal/testservers"
	"github.com/topoc-dev/topoc/runtime/connect/postgres"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/logtest"
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

const serialItems = "CREATE TABLE items (id bigserial PRIMARY KEY, name text)"

var quickPolls = postgres.PollInterval(10 * time.Millisecond)

type newSpout[T any] = func(t *topo.Task, emit func(T)) (topo.Spout, error)

func querying[T any](db database, sql string, opts ...postgres.Option) newSpout[T] {
	return func(t *topo.Task, emit func(T)) (topo.Spout, error) {
		return postgres.QueryTo(t, emit, db.pool, sql, opts...)
	}
}

func following(db database, table, column string, opts ...postgres.Option) newSpout[item] {
	return func(t *topo.Task, emit func(item)) (topo.Spout, error) {
		return postgres.FollowTo(t, emit, db.pool, table, column, append(slices.Clip(opts), quickPolls)...)
	}
}

// A reading is a run of one spout.
type reading[T any] struct {
	log  logtest.Log
	wait func() error // for its end
	stop context.CancelFunc

	mu  sync.Mutex
	got []T
}

// startReading calls onEmit, if there is one, with the number of tuples so far.
func startReading[T any](db database, spout newSpout[T], onEmit func(r *reading[T], count int), opts ...topo.Option) *reading[T] {
	r := new(reading[T])
	limit, cancel := context.WithTimeout(context.Background(), hangLimit)
	ctx, stop := context.WithCancel(limit)
	r.stop = stop
	topology := topoimpl.NewTopology("rows", topoimpl.Spout{Name: "read", Parallelism: 2, New: func(t *topo.Task) (topo.Spout, error) {
		return spout(t, func(tuple T) {
			r.mu.Lock()
			r.got = append(r.got, tuple)
			count := len(r.got)
			r.mu.Unlock()
			if onEmit != nil {
				onEmit(r, count)
			}
		})
	}})
	opts = append(opts, topo.Logger(slog.New(slog.NewTextHandler(io.MultiWriter(&r.log, db.Output()), nil))))
	r.wait = sync.OnceValue(inBackground(func() error { return cmp.Or(topology.Run(ctx, opts...), limit.Err()) }))
	db.Cleanup(func() {
		cancel()
		_ = r.wait()
	})
	return r
}

func (r *reading[T]) tuples() []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.got)
}

// readAll runs until the spout has ended or is caught up.
func readAll[T any](db database, spout newSpout[T], opts ...topo.Option) ([]T, error) {
	r := startReading(db, spout, nil, append(opts, topo.UntilCaughtUp())...)
	err := r.wait()
	return r.tuples(), err
}

func (db database) wantIDs(got []item, want ...int64) {
	db.Helper()
	var ids []int64
	for _, each := range got {
		ids = append(ids, each.ID)
	}
	if !slices.Equal(ids, want) {
		db.Errorf("got %d rows, want %d:\n got %.300s\nwant %.300s", len(ids), len(want), fmt.Sprint(ids), fmt.Sprint(want))
	}
}

func (db database) wantRead(spout newSpout[item], want []int64, opts ...topo.Option) {
	db.Helper()
	got, err := readAll(db, spout, opts...)
	db.must(err)
	db.wantIDs(got, want...)
}

func (db database) awaitIDs(r *reading[item], want ...int64) {
	db.Helper()
	db.await("rows", func() bool { return len(r.tuples()) >= len(want) })
	db.wantIDs(r.tuples(), want...)
}

func (db database) wantReadError(spout newSpout[item], words string, opts ...topo.Option) {
	db.Helper()
	_, err := readAll(db, spout, opts...)
	db.wantError(err, words)
}

func (db database) checkpoints() topo.Option { return topo.Checkpoints(db.TempDir(), time.Hour) }

func idsUpTo(last int64) (ids []int64) {
	for id := range last {
		ids = append(ids, id+1)
	}
	return ids
}

// openTransaction returns one that is rolled back with the test, unless it has been committed.
func (db database) openTransaction(statement string) pgx.Tx {
	db.Helper()
	tx, err := db.admin.Begin(context.Background())
	db.must(err)
	db.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	_, err = tx.Exec(context.Background(), statement)
	db.must(err)
	return tx
}

// newQuietDatabase is not only a schema, so that no other test's transactions are waited for.
func newQuietDatabase(t *testing.T, statements ...string) database {
	shared, name := newDatabase(t), testservers.UniqueName()
	shared.exec("CREATE DATABASE " + name)
	t.Cleanup(func() { shared.exec("DROP DATABASE " + name + " WITH (FORCE)") })
	db := shared
	query := db.url.Query()
	query.Del("search_path")
	db.url.Path, db.url.RawQuery = "/"+name, query.Encode()
	db.admin = db.reconnected().pool
	db.exec(statements...)
	return db.reconnected()
}
