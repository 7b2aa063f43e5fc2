package postgres_test

import (
	"context"
	"net/url"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/topoc-dev/topoc/internal/testservers/postgrestest"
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
	db = db.reconnected()
	db.admin = db.pool
	db.exec(statements...)
	return db
}

func (db database) reconnected() database {
	pool, err := pgxpool.New(context.Background(), db.url.String())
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
