package postgres_test

import (
	"database/sql"
	"reflect"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/topoc-dev/topoc/runtime/connect/postgres"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/till"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestAGoStructIsWrittenAndReadBack(t *testing.T) {
	type sale = till.Sale
	const table = `CREATE TABLE "items" ("id" uuid NOT NULL, "placed_at" timestamptz NOT NULL, "rev" numeric(20) NOT NULL, "total" numeric NOT NULL, ` +
		`"coupon" uuid, "discount" numeric, "note" text, "lines" jsonb NOT NULL, "refunds" numeric[] NOT NULL, "shares" jsonb NOT NULL, ` +
		`"digest" bytea NOT NULL, "corner" integer[] NOT NULL, "extra" jsonb NOT NULL, "schema" jsonb, "margin" bigint NOT NULL, PRIMARY KEY ("id", "total"));`
	db, upsert, want := newDatabase(t), with(postgres.Upsert("id", "Total")), till.Samples()
	db.wantError(start[sale](db, upsert).Err(), table)
	db.exec(table)
	r := start[sale](db, upsert)
	for range 2 {
		db.must(r.write(0, want...).write(0, want...).store())
	}
	db.wantText("SELECT concat_ws('|', total + 1, coupon, note, lines->0->>'UnitPrice', refunds, schema#>>'{nested_type,0,name}') FROM items WHERE rev = 7",
		"-12345678901234567889.123456789|00000000-0000-4000-8000-000000000002|=gift|1.05|{0.3,-2}|inner")
	db.wantText("SELECT num_nulls(coupon, discount, note, schema) FROM items WHERE rev = 0", "4")

	// A second run goes on after the key of the last row.
	for key, order := range map[string][]sale{"total": want, "id": {want[1], want[0]}} {
		db.exec("DROP TABLE IF EXISTS feed; CREATE TABLE feed (LIKE items, batch bigint NOT NULL DEFAULT 1)")
		var got []sale
		state := db.checkpoints()
		for _, next := range order {
			db.exec("INSERT INTO feed SELECT * FROM items WHERE id = '" + next.ID.String() + "'")
			more, err := readAll(db, func(t *topo.Task, emit func(sale)) (topo.Spout, error) {
				return postgres.FollowTo(t, emit, db.pool, "feed", "batch", postgres.Key(key), quickPolls)
			}, state)
			db.must(err)
			got = append(got, more...)
		}
		if diff := till.Diff(order, got); diff != "" {
			t.Errorf("by %s:\n%s", key, diff)
		}
	}
}

func TestUUIDsDecimalsAndNullables(t *testing.T) {
	type row struct {
		Text    uuid.UUID
		IDs     []uuid.NullUUID
		Long    decimal.Decimal
		Prices  []decimal.NullDecimal
		Notes   []sql.NullString
		InJSON  []sql.NullString
		Never   sql.NullTime
		Small   sql.Null[int]
		Numbers [][2]byte
		Blobs   [][2]byte
	}
	want := row{
		uuid.Max, []uuid.NullUUID{{UUID: uuid.Max, Valid: true}, {}},
		decimal.RequireFromString("0." + strings.Repeat("123456789", 9)), []decimal.NullDecimal{decimal.NewNullDecimal(decimal.New(15, -1)), {}},
		[]sql.NullString{{Valid: true}, {}}, []sql.NullString{{String: "a", Valid: true}, {}}, sql.NullTime{}, sql.Null[int]{V: 3, Valid: true},
		[][2]byte{{1, 2}}, [][2]byte{{3, 4}},
	}
	db := newDatabase(t, `CREATE TABLE items (text text, ids uuid[], long numeric, prices numeric[], notes text[], in_json jsonb,
		never timestamptz, small smallint, numbers jsonb, blobs bytea[])`)
	db.must(start[row](db, job{}).write(0, want).store())
	if got, err := readAll(db, querying[row](db, allItems)); err != nil || !reflect.DeepEqual(got, []row{want}) {
		t.Errorf("got %v, %v", got, err)
	}
	for change, words := range map[string]string{
		"long = NULL": "field long: the value is null", "long = 'NaN'": "is not a decimal.Decimal",
		"text = NULL": "field text: the value is null", "numbers = '[[1]]'": "a length of 1",
	} {
		db.exec("TRUNCATE items")
		db.must(start[row](db, job{}).write(0, want).store())
		db.exec("UPDATE items SET " + change)
		_, err := readAll(db, querying[row](db, allItems))
		db.wantError(err, words)
	}
}
