package postgres_test

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/postgres"
)

type one[V any] struct {
	V V `json:"v"`
}

type point struct {
	X int64  `json:"x"`
	S string `json:"s"`
}

// What a case wants, other than a value's text.
const (
	refused    = "the row is refused"
	doesNotFit = "the start is refused"
)

type valueTest struct {
	database
	viaInsert bool // rather than COPY
}

// try stores a value in a column of a type, and reads it as text.
func try[V any](db valueTest, columnType string, value V, want string) {
	db.Helper()
	db.exec("DROP TABLE IF EXISTS items; CREATE TABLE items (v " + columnType + ")")
	if db.viaInsert {
		db.exec("CREATE RULE unused AS ON DELETE TO items DO NOTHING")
	}
	r := start[one[V]](db.database, job{})
	defer r.crash()
	got := doesNotFit
	if err := r.Err(); err != nil {
		db.wantError(err, "does not fit the field v")
	} else if err := r.write(0, one[V]{value}).store(); err == nil {
		got = db.text("SELECT v FROM items")
	} else if _, ok := errors.AsType[*postgres.RefusedRow](err); ok {
		got = refused
	} else {
		got = err.Error()
	}
	if got != want {
		db.Errorf("%T %#v in %s:\n got %s\nwant %s", value, value, columnType, got, want)
	}
}

func TestValues(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(valueTest){"numbers": numbers, "times": times, "texts": texts, "collections": collections} {
		for _, viaInsert := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/insert=%v", name, viaInsert), func(t *testing.T) {
				db := newDatabase(t, `CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN code AS varchar(3);
					CREATE DOMAIN upper_code AS code CHECK (VALUE = upper(VALUE)); CREATE DOMAIN codes AS code[]`)
				test(valueTest{db.with("datestyle", "SQL,DMY", "intervalstyle", "sql_standard", "timezone", "Asia/Kolkata", "array_nulls", "off",
					"client_encoding", "LATIN1", "standard_conforming_strings", "off", "default_query_exec_mode", "simple_protocol"), viaInsert})
			})
		}
	}
}

func numbers(db valueTest) {
	try(db, "boolean", true, "true")
	try(db, "bigint", int64(math.MinInt64), "-9223372036854775808")
	try(db, "smallint", int64(32767), "32767")
	try(db, "smallint", int64(-32768), "-32768")
	try(db, "smallint", int64(-32769), refused)
	try(db, "integer", int64(-1), "-1")
	try(db, "integer", int64(1<<31), refused)
	try(db, "integer", uint32(1<<31), refused)
	try(db, "bigint", uint64(1<<63), refused)
	try(db, "numeric(20)", uint64(math.MaxUint64), "18446744073709551615")
	try(db, "double precision", int64(math.MinInt64), "-9.223372036854776e+18")
	try(db, "double precision", int64(1<<53+1), refused)
	try(db, "real", int32(-(1<<24 + 1)), refused)
	try(db, "double precision", 0.30000000000000004, "0.30000000000000004")
	try(db, "double precision", math.SmallestNonzeroFloat64, "5e-324")
	try(db, "double precision", math.Inf(-1), "-Infinity")
	try(db, "double precision", float32(0.1), "0.10000000149011612")
	try(db, "real", float32(0.1), "0.1")
	try(db, "real", 19.99, "19.99")
	try(db, "real", math.NaN(), "NaN")
	try(db, "real", 1.0/3, "0.33333334")
	try(db, "real", 1e300, refused)
	try(db, "real", 1e-300, refused)
	try(db, "numeric", 1e21, "1000000000000000000000")
	try(db, "numeric(5, 2)", 1.005, "1.01")
	try(db, "bigint", (*int64)(nil), "NULL")
	try(db, "bigint NOT NULL", (*int64)(nil), refused)
	try(db, "bigint", 1.0, doesNotFit)
	try(db, "boolean", int64(1), doesNotFit)
	try(db, "bigint[]", int64(1), doesNotFit)
}

func times(db valueTest) {
	tokyo := time.FixedZone("", 9*60*60)
	try(db, "timestamptz", time.Date(2026, 3, 1, 8, 59, 59, 999_999_999, tokyo), "2026-02-28 23:59:59.999999+00")
	try(db, "timestamp", time.Date(2026, 3, 2, 12, 0, 0, 1000, tokyo), "2026-03-02 03:00:00.000001")
	try(db, "timestamptz", time.Time{}, "0001-01-01 00:00:00+00")
	try(db, "timestamptz", time.Date(-43, 3, 15, 0, 0, 0, 0, time.UTC), "0044-03-15 00:00:00+00 BC")
	try(db, "timestamptz", time.Date(120026, 3, 1, 0, 0, 0, 0, time.UTC), "120026-03-01 00:00:00+00")
	try(db, "timestamptz", time.Unix(-1, 500_000_999), "1969-12-31 23:59:59.5+00")
	try(db, "timestamptz", time.Unix(1<<58, 0), refused)
	try(db, "timestamptz", time.Date(-5000, 1, 1, 0, 0, 0, 0, time.UTC), refused)
	try(db, "date", time.Date(2026, 3, 2, 0, 0, 0, 0, tokyo), "2026-03-02")
	try(db, "date", time.Date(2026, 3, 2, 9, 0, 0, 0, tokyo), "2026-03-02")
	try(db, "date", time.Date(2026, 3, 2, 0, 0, 1, 0, time.UTC), refused)
	try(db, "interval", -49*time.Hour-1500*time.Nanosecond, "-49:00:00.000001")
	try(db, "interval", time.Duration(math.MinInt64), "-2562047:47:16.854775")
	try(db, "bigint", 1500*time.Nanosecond, "1500")
	try(db, "time", time.Time{}, doesNotFit)
	try(db, "bigint", time.Time{}, doesNotFit)
}

func texts(db valueTest) {
	const awkward = "\\N\t\\.\r\n\\.\n'); DROP TABLE items; -- \"é\" 世界 \ufffd \\"
	try(db, "text", awkward, awkward)
	try(db, "text NOT NULL", `\N`, `\N`)
	try(db, "text NOT NULL", "", "")
	try(db, "text", "a\x00", refused)
	try(db, "text", "a\xff", refused)
	try(db, "varchar(3)", "abcd", refused)
	try(db, "char(3)", "abc", "abc")
	try(db, "upper_code", "ABC", "ABC")
	try(db, "upper_code", "ABCD", refused)
	try(db, "upper_code", "abc", refused)
	try(db, "mood", "glad", "glad")
	try(db, "mood", "mad", refused)
	try(db, "uuid", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")
	try(db, "numeric", "0.1234567890123456789012345", "0.1234567890123456789012345")
	try(db, "tsvector", "'open", refused)
	try(db, "jsonb", `{"a":1}`, `{"a": 1}`)
	try(db, "inet", netip.MustParseAddr("192.0.2.1"), "192.0.2.1/32")
	try(db, "bytea", []byte("\x00\\\n\xff"), `\x005c0aff`)
	try(db, "bytea", []byte(nil), `\x`)
	try(db, "integer", "1", doesNotFit)
	try(db, "name", "a", doesNotFit)
}

func collections(db valueTest) {
	try(db, "text[]", []*string{new("NULL"), nil, new(""), new("a,\"{\\\t}")}, "{\"NULL\",NULL,\"\",\"a,\\\"{\\\\\t}\"}")
	try(db, "text[]", []string(nil), "{}")
	try(db, "text[]", (*[]string)(nil), "NULL")
	try(db, "text[]", []string{"a", "\x00"}, refused)
	try(db, "codes", []string{"abc"}, "{abc}")
	try(db, "codes", []string{"abcd"}, refused)
	try(db, "varchar(3)[]", []string{"abcd"}, refused)
	try(db, "mood[]", []string{"sad"}, "{sad}")
	try(db, "bytea[]", [][]byte{{1}}, `{"\\x01"}`)
	try(db, "timestamptz[]", []time.Time{time.Unix(1, 0)}, `{"1970-01-01 00:00:01+00"}`)
	try(db, "jsonb", []float64{1.5, math.NaN()}, `[1.5, "NaN"]`)
	try(db, "jsonb", []int64(nil), "[]")
	try(db, "jsonb", map[string]int64(nil), "{}")
	try(db, "jsonb", (*point)(nil), "NULL")
	try(db, "jsonb", [][]int64{{1}, {math.MaxInt64}}, "[[1], [9223372036854775807]]")
	try(db, "jsonb", point{1, "\n\\ufffd\ufffd\u2028"}, "{\"s\": \"\\n\\\\ufffd\ufffd\u2028\", \"x\": 1}")
	try(db, "jsonb", point{S: "\x00"}, refused)
	try(db, "json", point{S: "\x00"}, `{"x":0,"s":"\u0000"}`)
	try(db, "jsonb", map[string]bool{"\xff": true}, refused)
	try(db, "jsonb[]", []point{{1, `"`}}, `{"{\"s\": \"\\\"\", \"x\": 1}"}`)
	try(db, "jsonb[]", [][]int64{{1}, {}}, "{[1],[]}")
	try(db, "bigint[][]", [][]int64{{1, 2}, {3, 4}}, "{{1,2},{3,4}}")
	try(db, "bigint[][]", [][]int64{{1, 2}, {3}}, refused)
	try(db, "bigint[][]", [][]int64{{}, {}}, refused)
	try(db, "bigint[][]", [][][]int64{}, doesNotFit)
	try(db, "text", []string{}, doesNotFit)
	try(db, "bigint[]", []string{}, doesNotFit)
	try(db, "bigint", []int64{}, doesNotFit)
}

func TestAFullBatchIsStoredAtOnce(t *testing.T) {
	db := newDatabase(t, keyedItems)
	long := strings.Repeat("x", 16<<20)
	db.must(start[item](db, job{noCheckpoints: true}).write(0, item{1, "a"}, item{2, long}).Err())
	db.wantItems(item{1, "a"}, item{2, long})
}
