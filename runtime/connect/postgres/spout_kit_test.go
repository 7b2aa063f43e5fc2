package postgres_test

import (
	"testing"

	"github.com/topoc-dev/topoc/internal/testservers/postgrestest"
	"github.com/topoc-dev/topoc/runtime/connect/connecttest"
	"github.com/topoc-dev/topoc/runtime/connect/postgres"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestSpoutsPassTheKit(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"query", "follow"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := databaseOn(t, postgrestest.Shared(t), "CREATE TABLE items (id bigint PRIMARY KEY, name text, batch int NOT NULL)")
			db = db.with("pool_max_conns", "8")
			connecttest.TestSource(t, func(t *testing.T) connecttest.Source[item] {
				db := db
				db.T = t
				db.exec("DELETE FROM items")
				batch := 0
				return connecttest.Source[item]{
					Record: func(n int) item { return item{int64(-n), "a"} }, Follows: name == "follow",
					Add: func(_ int, items []item) error {
						batch++
						_, err := db.admin.Exec(t.Context(), "INSERT INTO items SELECT id, 'a', $1 FROM generate_series($2::int, $3::int, -1) id",
							batch, items[0].ID, items[len(items)-1].ID)
						return err
					},
					New: func(t *topo.Task, out *topo.Emitter[item]) (topo.Spout, error) {
						if name == "query" {
							return postgres.Query(t, out, db.pool, "SELECT * FROM items WHERE name = $1", postgres.Args("a"), postgres.Key("batch", "id"))
						}
						return postgres.Follow(t, out, db.pool, "items", "batch", quickPolls)
					},
				}
			})
		})
	}
}
