package postgres_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect/connecttest"
	"github.com/topoc-dev/topoc/runtime/connect/postgres"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestSinkPassesTheKit(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		create string
		opts   []postgres.SinkOption
	}{
		"plain": {plainItems, nil},
		// An upsert would hide a repeat, so the trigger makes one show.
		"upsert": {`CREATE TABLE items (id bigint PRIMARY KEY, name text);
			CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.name = 'written twice'; RETURN NEW; END $$;
			CREATE TRIGGER spoil BEFORE UPDATE ON items FOR EACH ROW EXECUTE FUNCTION spoil()`,
			[]postgres.SinkOption{postgres.Upsert("id")}},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && c.opts != nil {
				t.Skip("-short runs one configuration")
			}
			db := newDatabase(t, c.create).with("pool_max_conns", "1")
			connecttest.TestSink(t, func(t *testing.T) connecttest.Sink[item] {
				db := db
				db.T = t
				db.exec("DELETE FROM items; DROP TABLE IF EXISTS topoc_commits")
				return connecttest.Sink[item]{
					Record: func(n int) item { return item{int64(n), fmt.Sprint("item\t", n)} },
					New: func(t *topo.Task) (func(context.Context, item) error, error) {
						sink, err := postgres.NewSink[item](t, db.pool, "items", c.opts...)
						return sink.Write, err
					},
					Published: func() ([]item, error) { return db.items(), nil },
				}
			})
		})
	}
}
