package postgres_test

import (
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect/postgres"
)

func TestTheLastRowOfAKeyWins(t *testing.T) {
	db := newDatabase(t, checkedItems, "ALTER TABLE items ADD note text; INSERT INTO items VALUES (1, 'old', 'kept')")
	var rows []*postgres.RefusedRow
	r := start[item](db, with(postgres.Upsert("id"), collect(&rows)))
	r.write(0, item{1, "z"}, item{2, "z"}, item{1, "a"}, item{3, "z"}).snapshot()
	db.must(r.write(0, item{2, "y"}, item{2, "b"}, item{3, "c"}, item{3, "bad"}).store())
	db.wantItems(item{1, "a"}, item{2, "b"}, item{3, "c"})
	db.wantRefused(rows, "3")
	db.wantText("SELECT note FROM items WHERE id = 1", "kept")
}

func TestTheLastRowWinsAcrossARescale(t *testing.T) {
	db := newDatabase(t, keyedItems)
	upsert := []postgres.SinkOption{postgres.Upsert("id")}
	old := start[item](db, job{tasks: 3, opts: upsert}).write(1, item{1, "old"}).write(2, item{2, "old"})
	saved := old.snapshot()

	// The keys change tasks, and the predecessor wakes at the end.
	db.must(start[item](db, job{tasks: 2, from: saved, opts: upsert}).write(0, item{1, "new"}).write(1, item{2, "new"}).store())
	db.wantError(old.commit(), "a successor has taken over")
	db.wantItems(item{1, "new"}, item{2, "new"})
}

func TestKeysThatOnlyTheColumnMakesEqual(t *testing.T) {
	type priced struct {
		Price float64 `json:"price"`
		Name  string  `json:"name"`
	}
	db := newDatabase(t, "CREATE TABLE items (price numeric(4, 1) PRIMARY KEY, name text)")
	db.must(start[priced](db, with(postgres.Upsert("price"))).write(0, priced{1.04, "a"}, priced{1.01, "b"}, priced{1.02, "last"}).store())
	db.wantText("SELECT items FROM items", "(1.0,last)")
}

func TestEveryColumnInTheKey(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE items (id bigint, name text, UNIQUE (id, name))")
	r := start[item](db, with(postgres.Upsert("name", "id")))
	for range 2 {
		db.must(r.write(0, item{1, "a"}, item{1, "b"}, item{1, "a"}).store())
	}
	db.wantItems(item{1, "a"}, item{1, "b"})
}

func TestANullKeyEqualsNoOther(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE items (v bigint UNIQUE)")
	db.must(start[one[*int64]](db, with(postgres.Upsert("v"))).write(0, one[*int64]{}, one[*int64]{}).store())
	db.wantText("SELECT count(*) FROM items", "2")
}
