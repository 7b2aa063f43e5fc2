package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/topoc-dev/topoc/runtime/connect/postgres"
)

const checkedItems = "CREATE TABLE items (id bigint PRIMARY KEY, name text CHECK (name <> 'bad'))"

func (db database) wantRefused(rows []*postgres.RefusedRow, ids ...string) {
	db.Helper()
	var got []string
	for _, row := range rows {
		got = append(got, *row.Values[0])
	}
	if !slices.Equal(got, ids) {
		db.Errorf("the handler got the ids %v, want %v", got, ids)
	}
}

func trigger(body string) string {
	return `CREATE FUNCTION judge() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ` + body + `; RETURN NEW; END $$;
		CREATE TRIGGER judge BEFORE INSERT ON items FOR EACH ROW EXECUTE FUNCTION judge()`
}

func TestRefusedRowsGoToTheHandler(t *testing.T) {
	t.Parallel()
	const names = "CREATE TABLE names (name text PRIMARY KEY); INSERT INTO names VALUES ('ok');"
	for name, create := range map[string]string{
		"check":       checkedItems,
		"too long":    "CREATE TABLE items (id bigint PRIMARY KEY, name varchar(2))",
		"foreign key": names + "CREATE TABLE items (id bigint PRIMARY KEY, name text REFERENCES names)",
		"deferred":    names + "CREATE TABLE items (id bigint PRIMARY KEY, name text REFERENCES names DEFERRABLE INITIALLY DEFERRED)",
		"trigger":     keyedItems + ";" + trigger("IF NEW.name = 'bad' THEN RAISE insufficient_privilege; END IF"),
	} {
		t.Run(name, func(t *testing.T) {
			db := newDatabase(t, create)
			for _, key := range []postgres.SinkOption{{}, postgres.Upsert("id")} {
				db.exec("DELETE FROM items")
				var rows []*postgres.RefusedRow
				r := start[item](db, with(key, collect(&rows)))
				db.must(r.write(0, item{1, "bad"}, item{2, "ok"}, item{3, "ok"}, item{4, "bad"}, item{5, "bad"}, item{6, "ok"}).store())
				db.must(r.write(0, item{7, "bad"}).store())
				db.wantItems(item{2, "ok"}, item{3, "ok"}, item{6, "ok"})
				db.wantRefused(rows, "1", "4", "5", "7")
				if _, ok := errors.AsType[*pgconn.PgError](rows[0]); !ok {
					t.Errorf("the cause is %v, want the server's", rows[0].Err)
				}
			}
		})
	}
}

func TestARestartWithAHandlerGoesOn(t *testing.T) {
	db := newDatabase(t, keyedItems)
	r := start[item](db, job{}).write(0, item{1, "a"}, item{2, "b"}, item{1, "again\n"}, item{3, "c"})
	saved := r.snapshot()
	db.wantError(r.commit(), "table items", `(id="1", name="again\n")`, "items_pkey", "postgres.OnRefused")
	db.wantItems()

	failing := postgres.OnRefused(func(context.Context, *postgres.RefusedRow) error { return errors.New("not now") })
	db.wantError(start[item](db, job{from: saved, opts: []postgres.SinkOption{failing}}).Err(), "not now")
	db.wantItems()

	var rows []*postgres.RefusedRow
	for range 2 {
		db.must(start[item](db, job{from: saved, opts: []postgres.SinkOption{collect(&rows)}}).Err())
	}
	db.wantItems(item{1, "a"}, item{2, "b"}, item{3, "c"})
	db.wantRefused(rows, "1")
}

func TestWriteRefusesWhatItCanSee(t *testing.T) {
	db := newDatabase(t, plainItems)
	r := start[item](db, job{}).write(0, item{1, "a"})
	r.Handle(0, func(ctx context.Context) error {
		db.wantError(r.sinks[0].Write(ctx, item{2, "b\x00"}), `(id="2", name="b\x00")`, "field name: the text has a NUL", "postgres.OnRefused")
		return nil
	})
	db.must(r.write(0, item{3, "c"}).store())

	var rows []*postgres.RefusedRow
	db.must(start[item](db, with(collect(&rows))).write(0, item{4, "\xff\t"}, item{5, "e"}).store())
	db.wantItems(item{1, "a"}, item{3, "c"}, item{5, "e"})
	if db.wantRefused(rows, "4"); *rows[0].Values[1] != "\xff\t" {
		t.Errorf("the handler got %v", rows[0])
	}
}

func TestTheHandlerMayUseThePool(t *testing.T) {
	db := newDatabase(t, checkedItems, "CREATE TABLE refused (row text)").with("pool_max_conns", "1")
	keep := postgres.OnRefused(func(ctx context.Context, row *postgres.RefusedRow) error {
		_, err := db.pool.Exec(ctx, "INSERT INTO refused VALUES ($1)", row.Values[0])
		return err
	})
	db.must(start[item](db, with(keep)).write(0, item{1, "bad"}, item{2, "b"}).store())
	db.wantText("SELECT row FROM refused", "1")
}

func TestABrokenTableRefusesNoRow(t *testing.T) {
	db := newDatabase(t, plainItems, trigger("INSERT INTO missing VALUES (1)"))
	var rows []*postgres.RefusedRow
	db.wantError(start[item](db, with(collect(&rows))).write(0, item{1, "a"}).store(), `"missing" does not exist`)
	db.wantRefused(rows)
}

// The sequence counts the rows that the server has looked at, since a rollback leaves it as it is.
func TestManyRefusedRowsTakeLinearWork(t *testing.T) {
	db := newDatabase(t, checkedItems, "ALTER TABLE items ADD seen serial")
	const count = 1000
	var rows []*postgres.RefusedRow
	var bad []string
	r := start[item](db, with(collect(&rows)))
	for id := range int64(count) {
		if id%7 == 6 || id >= count*3/4 {
			r.write(0, item{id, "bad"})
			bad = append(bad, fmt.Sprint(id))
		} else {
			r.write(0, item{id, "ok"})
		}
	}
	db.must(r.store())
	db.wantRefused(rows, bad...)
	db.wantText("SELECT count(*) FROM items", fmt.Sprint(count-len(bad)))
	db.wantText(fmt.Sprint("SELECT last_value < 10 * ", count, " FROM items_seen_seq"), "true")
}
