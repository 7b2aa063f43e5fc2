package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// A sink must not wait for ever on a peer that has frozen, and cannot tell one from a peer that is slow.
//
//   - A client that freezes in a transaction keeps its locks, and no timeout of the server's ends a
//     COPY that waits for data. So a sink waits for a lock only for its patience, and then ends the
//     sessions of sinks that have kept the server waiting for as long.
//   - A connection can fall silent, as behind a proxy that has lost its server. So a sink gives up
//     one that has not answered for several times its patience.
//
// Either way a transaction is rolled back and tried again, which is safe. The patience doubles each
// time, so a slow statement or a long queue for a lock gets through in the end, and two slow sinks
// do not go on ending each other's sessions.
const (
	firstPatience = 3 * time.Second
	mostPatience  = 10 * time.Minute
	silenceFactor = 5
)

// sinkTag is the key of a shared advisory lock, which only tells a sink's transactions from a user's.
const sinkTag = "1953460335, 1" // "topo"

// begin overrides the defaults that the protocol or the rows' text depends on, for the transaction
// alone. It is ASCII, since the server reads it in the client encoding from before.
const begin = `BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL client_encoding = 'UTF8';
SET LOCAL array_nulls = on;
SET LOCAL statement_timeout = 0;
SET LOCAL lock_timeout = %d;
SET LOCAL idle_in_transaction_session_timeout = '30s';
SET CONSTRAINTS ALL IMMEDIATE;
SELECT pg_try_advisory_xact_lock_shared(` + sinkTag + `),
  CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', true) END`

// terminateStalled is for sinks that have claimed a batch in the commit table $1. One that is well
// sends a statement often, since none has more than [largestPart] bytes of rows.
const terminateStalled = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE datname = current_database() AND usename = session_user AND wait_event_type = 'Client'
AND state_change < now() - $2 * interval '1 millisecond'
AND pid IN (SELECT pid FROM pg_locks WHERE relation = to_regclass($1) AND mode = 'RowExclusiveLock')
AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND (classid, objid) = (` + sinkTag + `))`

var errSilent = errors.New("no answer from the PostgreSQL server, or no free connection in the pool")

// A session runs one sink's transactions, each on a connection that it borrows.
type session struct {
	pool            *pgxpool.Pool
	least, patience time.Duration
	watchdog        *time.Timer // of the running transaction
}

func newSession(pool *pgxpool.Pool, patience time.Duration) *session {
	return &session{pool: pool, least: patience, patience: patience}
}

// heard starts the wait for an answer anew.
func (s *session) heard() { s.watchdog.Reset(silenceFactor * s.patience) }

// transact commits what work does, unless it fails. The error is from [cause].
func (s *session) transact(ctx context.Context, work func(context.Context, pgx.Tx) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s.watchdog = time.AfterFunc(silenceFactor*s.patience, func() { cancel(errSilent) })
	defer s.watchdog.Stop()
	options := pgx.TxOptions{BeginQuery: fmt.Sprintf(begin, s.patience.Milliseconds())}
	err := s.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		err := pgx.BeginTxFunc(ctx, conn, options, func(tx pgx.Tx) error {
			s.heard()
			defer s.heard()
			return work(ctx, tx)
		})
		if codeOf(err) == codeReadOnly {
			_ = conn.Conn().Close(ctx) // after a failover, a new one may reach the primary
		}
		return err
	})
	if err != nil && errors.Is(context.Cause(ctx), errSilent) {
		s.pool.Reset() // its other connections may be as silent, and each would be waited for
		return connect.Transient(fmt.Errorf("%w, for %v", errSilent, silenceFactor*s.patience))
	}
	return cause(err)
}

// change is transact, for work that a stalled sink of the same commit table may be in the way of.
func (s *session) change(ctx context.Context, commitTable string, work func(context.Context, pgx.Tx) error) error {
	began := time.Now()
	err := s.transact(ctx, work)
	switch {
	case err == nil:
		s.patience = max(s.least, time.Since(began)) // the next may be as slow
	case codeOf(err) == codeLockTimeout:
		err = errors.Join(err, s.transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
			_, err := tx.Exec(ctx, terminateStalled, unprepared, commitTable, s.patience.Milliseconds())
			return err
		}))
		s.patience *= 2
	case errors.Is(err, errSilent):
		s.patience *= 2
	}
	s.patience = min(s.patience, mostPatience)
	return err
}
