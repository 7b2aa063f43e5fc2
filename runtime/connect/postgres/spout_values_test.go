package postgres_test

import (
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"testing"
	"time"
)

func withOddSettings(db database) database {
	return db.with("datestyle", "German", "intervalstyle", "sql_standard", "timezone", "Europe/Amsterdam", "bytea_output", "escape",
		"extra_float_digits", "-3", "client_encoding", "LATIN1", "standard_conforming_strings", "off")
}

func wantValue[V any](db database, sql string, want V) {
	db.Helper()
	if got, err := readAll(db, querying[one[V]](db, sql)); err != nil || len(got) != 1 || !reflect.DeepEqual(got[0].V, want) {
		db.Errorf("%s:\n got %#v, %v\nwant %#v", sql, got, err, want)
	}
}

func readsBack[V any](db database, columnType string, value V) {
	db.Helper()
	db.exec("DROP TABLE IF EXISTS items; CREATE TABLE items (v " + columnType + ")")
	r := start[one[V]](db, job{})
	defer r.crash()
	db.must(r.write(0, one[V]{value}).store())
	wantValue(db, allItems+" -- of "+columnType, value)
}

func cannotRead[V any](db database, value, words string) {
	db.Helper()
	_, err := readAll(db, querying[one[V]](db, fmt.Sprintf("SELECT %s AS v", value)))
	db.wantError(err, words)
}

func TestWhatTheSinkWritesReadsBack(t *testing.T) {
	db := withOddSettings(newDatabase(t, `CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN moment AS timestamptz; CREATE DOMAIN moments AS moment[]`))
	at, text := time.Date(1883, 2, 1, 3, 4, 5, 6000, time.UTC), "é世\"\\\n{NULL}, "
	readsBack(db, "boolean", true)
	readsBack(db, "bigint", int64(math.MinInt64))
	readsBack(db, "numeric(20)", uint64(math.MaxUint64))
	readsBack(db, "numeric(9, 3)", int32(12))
	readsBack(db, "double precision[]", []float64{0.30000000000000004, math.SmallestNonzeroFloat64, math.Inf(-1), 1e300})
	readsBack(db, "real", float32(0.1))
	readsBack(db, "double precision", int64(1<<62))
	readsBack(db, "real[]", []uint32{1 << 31, 0})
	readsBack(db, "numeric", big.NewInt(-7))
	readsBack(db, "text[][]", [][]*string{{&text, nil}, {new(""), new("NULL")}})
	readsBack(db, "double precision[][]", [][]float64{{0.30000000000000004}, {math.Inf(1)}})
	readsBack(db, "text", text)
	readsBack(db, "char(5)", "ab")
	readsBack(db, "text", new(""))
	readsBack(db, "text", (*string)(nil))
	readsBack(db, "text[]", []*string{&text, nil, new("NULL")})
	readsBack(db, "mood[]", []string{"glad"})
	readsBack(db, "uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")
	readsBack(db, "numeric", "1.50")
	readsBack(db, "date", "2026-03-01")
	readsBack(db, "jsonb", `{"a": 1}`)
	readsBack(db, "inet", netip.MustParseAddr("192.0.2.1"))
	readsBack(db, "bytea", []byte{0, 255, '\\'})
	readsBack(db, "bytea[]", [][]byte{{0}, {1, 2}})
	readsBack(db, "timestamptz", at)
	readsBack(db, "timestamptz", time.Time{})
	readsBack(db, "timestamp", at)
	readsBack(db, "date", at.Truncate(24*time.Hour))
	readsBack(db, "moments", []*time.Time{&at, nil})
	readsBack(db, "timestamptz[]", []time.Time{})
	readsBack(db, "interval", -49*time.Hour-time.Microsecond)
	readsBack(db, "interval[]", []time.Duration{time.Second})
	readsBack(db, "bigint", time.Nanosecond)
	readsBack(db, "jsonb", map[string]point{"a": {math.MaxInt64, text}})
	readsBack(db, "jsonb", []time.Time{at})
	readsBack(db, "json", [][]int64{{1}, {2, 3}})
}

func TestOtherValuesOfTheServer(t *testing.T) {
	db := withOddSettings(newDatabase(t))
	wantValue(db, "SELECT interval '2 days -1 hour' AS v", 47*time.Hour)
	wantValue(db, "SELECT count(*) AS v", 1.0)
	wantValue(db, `SELECT '{"x":1,"s":"a"}'::text AS v`, point{1, "a"})
	wantValue(db, "SELECT 7 AS v", "7")
	wantValue(db, "SELECT NULL::text AS v", "")
	wantValue(db, "SELECT '{{1},{2}}'::int[] AS v", [][]int64{{1}, {2}})
	wantValue(db, "SELECT p AS v FROM (SELECT 1 AS x, 'a' AS s) p", point{1, "a"})
	wantValue(db, "SELECT '2026-03-01'::timestamptz AS v", time.Date(2026, 2, 28, 23, 0, 0, 0, time.UTC)) // the query has the session's zone

	cannotRead[time.Time](db, "'infinity'::timestamptz", "field v: the value is infinite")
	cannotRead[time.Time](db, "'0044-03-15 BC'::date", "the year -43 is outside")
	cannotRead[time.Time](db, "'2026-03-01'::text", "does not fit")
	cannotRead[time.Duration](db, "interval '1 month'", "has months")
	cannotRead[time.Duration](db, "interval '200000 days'", "longer than the 292 years")
	cannotRead[[]time.Time](db, "ARRAY[ARRAY[now()]]", "more than one dimension")
	cannotRead[int32](db, "1::bigint << 31", "outside the range")
	cannotRead[int64](db, "1.5::float8", "1.5 is not a whole number")
	cannotRead[int64](db, "true", "does not fit")
	cannotRead[point](db, `'{"x":1,"s":""},"w":{}'::text`, "the text is not JSON")
}
