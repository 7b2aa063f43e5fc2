package postgres_test

import (
	"bytes"
	"context"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/internal/testservers/postgrestest"
	"github.com/topoc-dev/topoc/runtime/connect/postgres"
)

func (db database) throughRelay() (database, *natstest.Relay) {
	relay := natstest.Proxy(db.T, db.url.Host)
	db.url.Host = relay.Addr()
	return db.reconnected(), relay
}

// watched gives sinks a pool that calls before with all that it is about to send.
func (db database) watched(before func(sent []byte)) database {
	return db.wrapped(func(conn net.Conn) net.Conn { return watchedConn{conn, before} })
}

func (db database) wrapped(wrap func(net.Conn) net.Conn) database {
	return db.reconnected(func(c *pgxpool.Config) {
		dial := c.ConnConfig.DialFunc
		c.ConnConfig.DialFunc = func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := dial(ctx, network, addr)
			return wrap(conn), err
		}
	})
}

type watchedConn struct {
	net.Conn
	before func([]byte)
}

func (c watchedConn) Write(p []byte) (int, error) {
	c.before(p)
	return c.Conn.Write(p)
}

var impatient = []postgres.SinkOption{postgres.Patience(100 * time.Millisecond)}

func isCommit(sent []byte) bool { return bytes.HasSuffix(sent, []byte("commit\x00")) }

func isCopyData(sent []byte) bool { return sent[0] == 'd' }

func TestACommitThatGetsNoAnswer(t *testing.T) {
	t.Parallel()
	for name, noCheckpoints := range map[string]bool{"checkpoints": false, "no checkpoints": true} {
		t.Run(name, func(t *testing.T) {
			db, relay := newDatabase(t, "CREATE TABLE items (id bigint CHECK (id > 0), name text)").throughRelay()
			var armed atomic.Bool
			db = db.watched(func(sent []byte) {
				if isCommit(sent) && armed.Swap(false) {
					relay.DropReplies()
				}
			})
			var rows []*postgres.RefusedRow
			r := start[item](db, job{noCheckpoints: noCheckpoints, opts: []postgres.SinkOption{collect(&rows)}})
			armed.Store(true)
			wait := inBackground(func() error {
				if r.write(0, item{1, "a"}, item{-1, "b"}); !noCheckpoints {
					return r.store()
				}
				r.Idle(0)
				return r.Err()
			})
			db.await("the commit", func() bool { return len(db.items()) > 0 })
			relay.Restore()
			db.must(wait())
			r.awaitWarning("connection to the PostgreSQL server was lost")
			db.wantItems(item{1, "a"})
			db.wantRefused(rows, "-1")
		})
	}
}

func TestAnUnreachableServerIsWaitedFor(t *testing.T) {
	db, relay := newDatabase(t, plainItems).throughRelay()
	relay.Cut()
	r := prepare[item](db, job{})
	wait := inBackground(func() error { return r.begin().write(0, item{1, "a"}).store() })
	r.awaitWarning("the PostgreSQL server is unreachable")
	relay.Restore()
	db.must(wait())
	db.wantItems(item{1, "a"})
}

func TestAConnectionThatIsCutInACopy(t *testing.T) {
	db, relay := newDatabase(t, plainItems).throughRelay()
	cut := sync.OnceFunc(func() {
		relay.Cut()
		relay.Restore()
	})
	r := start[item](db.watched(func(sent []byte) {
		if isCopyData(sent) {
			cut()
		}
	}), job{})
	db.must(r.write(0, item{1, "a"}).store())
	r.awaitWarning("connection to the PostgreSQL server was lost")
	db.wantItems(item{1, "a"})
}

func TestAPredecessorThatFreezesInATransaction(t *testing.T) {
	db := newDatabase(t, plainItems).newUserWhoMayWrite()
	// One freezes in its COPY, and one before its COMMIT. Each has a job, and the jobs wait together.
	var armed atomic.Bool
	frozen, thaw := make(chan struct{}), make(chan struct{})
	wake := sync.OnceFunc(func() { close(thaw) })
	defer wake()
	var successors, predecessors []func() error
	for id, freezesAt := range []func([]byte) bool{isCopyData, isCommit} {
		old := start[item](db.watched(func(sent []byte) {
			if freezesAt(sent) && armed.Swap(false) {
				frozen <- struct{}{}
				<-thaw
			}
		}), job{})
		saved := old.write(0, item{int64(id), "old"}).snapshot()
		armed.Store(true)
		predecessors = append(predecessors, inBackground(old.commit))
		<-frozen
		next := prepare[item](db, job{from: saved, opts: impatient})
		successors = append(successors, inBackground(func() error { return next.begin().write(0, item{int64(id), "new"}).store() }))
	}
	for _, wait := range successors {
		db.must(wait())
	}
	wake()
	for _, wait := range predecessors {
		_ = wait() // it may have found its successor's mark
	}
	db.wantItems(item{0, "new"}, item{0, "old"}, item{1, "new"}, item{1, "old"})
}

func TestAUsersLockIsWaitedForAndItsSessionSpared(t *testing.T) {
	db := newDatabase(t, plainItems)
	r := start[item](db, job{opts: impatient})
	tx, err := db.admin.Begin(t.Context())
	db.must(err)
	defer func() { _ = tx.Rollback(context.Background()) }()
	_, err = tx.Exec(t.Context(), "DELETE FROM topoc_commits WHERE false; LOCK items")
	db.must(err)
	wait := inBackground(r.write(0, item{1, "a"}).store)
	r.awaitWarning("holds a lock")
	db.must(tx.Commit(t.Context()))
	db.must(wait())
	db.wantItems(item{1, "a"})
}

// swallowingConn loses all that is sent from the first COPY data on, and stays open.
type swallowingConn struct {
	net.Conn
	armed, isSilent *atomic.Bool
}

func (c swallowingConn) Write(p []byte) (int, error) {
	if c.isSilent.Load() || isCopyData(p) && c.armed.Swap(false) {
		c.isSilent.Store(true)
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestAConnectionThatFallsSilent(t *testing.T) {
	var armed atomic.Bool
	armed.Store(true)
	db := newDatabase(t, plainItems).wrapped(func(conn net.Conn) net.Conn { return swallowingConn{conn, &armed, new(atomic.Bool)} })
	r := start[item](db, job{opts: impatient})
	db.must(r.write(0, item{1, "a"}).store())
	r.awaitWarning("no answer")
	db.wantItems(item{1, "a"})
}

func TestASlowStatementIsGivenMoreTime(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out the tests that mostly wait")
	}
	db := newDatabase(t, plainItems, trigger("PERFORM pg_sleep(0.6)"))
	r := start[item](db, job{opts: impatient})
	db.must(r.write(0, item{1, "a"}).store())
	db.wantItems(item{1, "a"})
}

func TestACommitTableThatHasGoneIsReported(t *testing.T) {
	db := newDatabase(t, plainItems)
	saved := start[item](db, job{}).write(0, item{1, "a"}).snapshot()
	db.exec("DROP TABLE topoc_commits")
	start[item](db, job{from: saved}).awaitWarning("the commit table was missing")
	db.wantItems(item{1, "a"})
}

func TestErrorsThatPassAreRetried(t *testing.T) {
	t.Parallel()
	for code, words := range map[string]string{"40P01": "deadlock", "40001": "in conflict", "53300": "too many connections"} {
		t.Run(code, func(t *testing.T) {
			db := newDatabase(t, plainItems, "CREATE SEQUENCE tries", trigger("IF nextval('tries') = 2 THEN RAISE SQLSTATE '"+code+"'; END IF"))
			var rows []*postgres.RefusedRow
			r := start[item](db, with(collect(&rows)))
			db.must(r.write(0, item{1, "a"}, item{2, "b"}).store())
			r.awaitWarning(words)
			db.wantItems(item{1, "a"}, item{2, "b"})
			db.wantRefused(rows)
		})
	}
}

func TestAReadOnlyConnectionIsReplaced(t *testing.T) {
	db := newDatabase(t, plainItems).with("pool_max_conns", "1")
	r := start[item](db, job{})
	_, err := db.pool.Exec(t.Context(), "SET default_transaction_read_only = on")
	db.must(err)
	db.must(r.write(0, item{1, "a"}).store())
	r.awaitWarning("read-only")
	db.wantItems(item{1, "a"})
}

func TestConnectionsThatAreRefused(t *testing.T) {
	db := newDatabase(t, plainItems)
	for words, change := range map[string]func(*url.URL){
		"refused the login":           func(u *url.URL) { u.User = url.UserPassword(u.User.Username(), "a-wrong-password") },
		"the database does not exist": func(u *url.URL) { u.Path = "/missing" },
		"do not agree on TLS":         func(u *url.URL) { u.RawQuery = "sslmode=require" },
	} {
		db := db
		change(&db.url)
		db.wantError(start[item](db.reconnected(), job{}).Err(), words)
	}
}

func TestARestartOfTheServer(t *testing.T) {
	if testing.Short() {
		t.Skip("-short starts no server")
	}
	t.Parallel()
	server := postgrestest.Start(t)
	db := databaseOn(t, server, plainItems).with("synchronous_commit", "off")
	r := start[item](db, job{})
	db.must(r.write(0, item{1, "a"}).store())
	server.Kill()
	wait := inBackground(r.write(0, item{2, "b"}).store)
	r.awaitWarning("PostgreSQL server")
	server.Restart()
	db.must(wait())
	db.admin.Reset()
	db.wantItems(item{1, "a"}, item{2, "b"})
}
