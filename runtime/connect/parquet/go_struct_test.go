package parquet_test

import (
	"path/filepath"
	"testing"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/topoc-dev/topoc/runtime/connect/parquet"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/till"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestAGoStructIsWrittenAndReadBack(t *testing.T) {
	root := t.TempDir()
	succeeds(t, till.Write(t.Context(), func(t *topo.Task) (till.Sink, error) { return parquet.NewSink[till.Sale](t, root, nil) }))
	got, err := read[till.Sale](t, root)
	if diff := till.Diff(till.Samples(), got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestArraysAndTheirKeys(t *testing.T) {
	type grid = one[map[[2]int8][2]uuid.NullUUID]
	path, want := filepath.Join(t.TempDir(), "a"), []grid{{map[[2]int8][2]uuid.NullUUID{{1, 2}: {{UUID: uuid.Max, Valid: true}}}}}
	reads(t, put(t, path, encode(want)), want)

	_, err := read[grid](t, put(t, path, encode([]one[map[[2]int8][]string]{{map[[2]int8][]string{{}: {uuid.Max.String()}}}})))
	failsWith(t, err, "field v[]: the value has a length of 1, and [2]uuid.NullUUID needs 2")
	_, err = read[grid](t, put(t, path, encode([]one[map[[2]int8]*[]string]{{map[[2]int8]*[]string{{}: nil}}})))
	failsWith(t, err, "field v[]: the value is NULL")
}

func testTheirUUIDsAndDecimals(t *testing.T) {
	const id = "f81d4fae-7dec-11d0-a765-00a0c91e6bf6"
	values[uuid.NullUUID](t, "duck-uuid", id)
	values[uuid.NullUUID](t, "uuid", id+"|null")
	values[uuid.NullUUID](t, "fixed16", id)
	values[decimal.Decimal](t, "fixed16", "!cannot be read")
	values[decimal.Decimal](t, "decimal", "-0.05|12|12345678901234567890123.456")
	values[decimal.Decimal](t, "duck-decimal4", "-0.05|12")
	values[decimal.Decimal](t, "duck-decimal18", "-123456789012345678")
	values[decimal.Decimal](t, "double", "!cannot be read")
}
