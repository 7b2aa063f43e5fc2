package postgres

import (
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// QueryTo and FollowTo need no topology with a stream of T.

func QueryTo[T any](t *topo.Task, emit func(T), pool *pgxpool.Pool, sql string, opts ...Option) (topo.Spout, error) {
	return querySpout(t, emit, pool, sql, opts)
}

func FollowTo[T any](t *topo.Task, emit func(T), pool *pgxpool.Pool, table, column string, opts ...Option) (topo.Spout, error) {
	return followSpout(t, emit, pool, table, column, opts)
}

type Position = position

// Patience shortens a sink's first wait for a lock, and with it that for an answer.
func Patience(d time.Duration) SinkOption {
	return SinkOption{func(o *sinkOptions) error {
		o.patience = d
		return nil
	}}
}
