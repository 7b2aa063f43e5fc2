package parquet_test

import (
	"encoding/json"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/topoc-dev/topoc/internal/testservers/pythontest"
	"github.com/topoc-dev/topoc/runtime/connect/parquet"
	"github.com/topoc-dev/topoc/runtime/connect/record"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/format"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/till"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func runScript(t *testing.T, name, folder string) {
	t.Helper()
	pythontest.Run(t, string(must(os.ReadFile(filepath.Join("testdata", name)))), folder)
}

func TestOurFiles(t *testing.T) {
	type nested struct {
		Words []*string          `json:"words"`
		Grid  [][]int16          `json:"grid"`
		Who   *person            `json:"who"`
		Tags  map[string][]int32 `json:"tags"`
		Body  []byte             `json:"body"`
		Raw   json.RawMessage    `json:"raw"`
	}
	folder, fine := t.TempDir(), format.Moment{At: time.Unix(1772323200, 123456789)}
	files := map[string][]byte{
		"scalars": encode(extremes),
		"empty":   encode([]person{}),
		"sales":   encode(till.Samples()),
		"micros":  encode([]format.Moment{{}, fine}),
		"nanos":   encode([]format.Moment{fine}, parquet.Nanoseconds()),
		"nested": encode([]nested{{Raw: json.RawMessage(`1`)}, {
			[]*string{new("a"), nil}, [][]int16{{1, 2}, nil}, new(personOf(1)), map[string][]int32{"b": nil, "a": {1}}, []byte{0xff}, json.RawMessage(`{"a": 1}`),
		}}),
	}
	if !testing.Short() {
		files["bulky"] = encode(bulkyTuples())
	}
	for name, data := range files {
		put(t, filepath.Join(folder, name+".parquet"), data)
	}
	runScript(t, "read.py", folder)
}

type order struct {
	ID    int64            `json:"id"`
	Name  string           `json:"name"`
	Paid  bool             `json:"paid"`
	Price *float64         `json:"price"`
	At    time.Time        `json:"at"`
	Items []person         `json:"items"`
	Tags  map[string]int32 `json:"tags"`
}

// theirOrders are those of testdata/write.py.
func theirOrders() []order {
	orders := make([]order, 5000)
	for i := range orders {
		o := &orders[i]
		*o = order{ID: int64(i), Name: personOf(i % 100).Name, Paid: i%3 == 0, At: time.Date(2026, 3, 1, 0, 0, i, 0, time.UTC), Tags: map[string]int32{}}
		if i%7 != 0 {
			o.Price = new(float64(i) / 4)
		}
		if i%11 != 0 {
			o.Items = people(0, i%4)
		}
		for j := range i % 3 {
			o.Tags[fmt.Sprint("k", j)] = int32(i)
		}
	}
	return orders
}

func TestTheirFiles(t *testing.T) {
	folder := t.TempDir()
	runScript(t, "write.py", folder)
	t.Chdir(folder)

	f := must(parquet.NewFormat[order]())
	want := stage(f, theirOrders())
	areTheirs := func(t *testing.T, got []order) {
		t.Helper()
		if !slices.Equal(stage(f, got), want) { // which is quicker
			same(t, got, theirOrders())
		}
	}
	for _, entry := range must(os.ReadDir("orders")) {
		t.Run(entry.Name(), func(t *testing.T) {
			got, err := read[order](t, filepath.Join("orders", entry.Name()))
			succeeds(t, err)
			areTheirs(t, got)
		})
	}
	t.Run("resumed within and between row groups", func(t *testing.T) {
		job, state := readJob[order]{paths: []string{"orders/arrow-zstd-v2"}}, topo.Checkpoints(t.TempDir(), time.Hour)
		for _, limit := range []int{1, 1000, 1000, 1500, 0} {
			succeeds(t, job.run(t.Context(), limit, state))
		}
		areTheirs(t, job.got)
	})
	t.Run("corrupt", func(t *testing.T) {
		for _, name := range []string{"duck-lz4", "arrow-snappy-v2"} {
			data := must(os.ReadFile(filepath.Join("orders", name)))
			copy(data[len(data)/4:], slices.Repeat([]byte{0xff}, len(data)/2))
			_, err := read[order](t, put(t, name, data))
			failsWith(t, err, name+": column ", "the file is corrupt")
		}
	})
	t.Run("empty", func(t *testing.T) { reads[order](t, "empty", nil) })
	t.Run("partitioned", func(t *testing.T) {
		type sale struct {
			ID   int32     `json:"id"`
			Day  time.Time `json:"day"`
			Shop *string   `json:"shop"`
		}
		sales := []sale{{1, time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC), new("a/b é=%+")}, {2, time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC), nil}}
		reads(t, "hive-arrow", sales)
		reads(t, "hive-duck", sales)
	})
	t.Run("times", testTheirTimes)
	t.Run("numbers", testTheirNumbers)
	t.Run("UUIDs and decimals", testTheirUUIDsAndDecimals)
	t.Run("other values", testTheirOtherValues)
}

// values reads the column of a file in the folder values. What is wanted has, between
// bars, each row's value as JSON, or "!" and words of its error or of the file's.
func values[V any](t *testing.T, name, want string, opts ...parquet.Option) {
	t.Helper()
	bad := map[int]error{}
	tuples, err := read[one[V]](t, filepath.Join("values", name), append(opts, parquet.OnBadRow(func(b parquet.BadRow) error {
		bad[int(b.Row)-1] = b
		return nil
	}))...)
	if err != nil {
		bad[0] = err
	}
	var got []string
	for objects := must(record.NewJSON[one[V]](record.Options{})); len(tuples) > 0 || bad[len(got)] != nil; {
		if err := bad[len(got)]; err != nil {
			got = append(got, "!"+err.Error())
			continue
		}
		object := must(objects.Append(nil, &tuples[0]))
		got, tuples = append(got, strings.Trim(string(object[len(`{"v":`):len(object)-1]), `"`)), tuples[1:]
	}
	if !slices.EqualFunc(got, strings.Split(want, "|"), func(got, want string) bool {
		words, fails := strings.CutPrefix(want, "!")
		return got == want || fails && strings.HasPrefix(got, "!") && strings.Contains(got, words)
	}) {
		t.Errorf("%s as %T gives %q; want %s", name, *new(V), got, want)
	}
}

func testTheirTimes(t *testing.T) {
	berlin := parquet.TimeZone(must(time.LoadLocation("Europe/Berlin")))
	for unit, want := range map[string]string{
		"s":  "1969-12-31T23:59:59Z|1970-01-01T00:00:01Z",
		"ms": "1969-12-31T23:59:59.999Z|1970-01-01T00:00:00.001Z",
		"us": "1969-12-31T23:59:59.999999Z|1970-01-01T00:00:00.000001Z",
		"ns": "1969-12-31T23:59:59.999999999Z|1970-01-01T00:00:00.000000001Z",
	} {
		values[time.Time](t, "naive-"+unit, want)
		values[time.Time](t, "zoned-"+unit, want, berlin)
	}
	values[time.Time](t, "int96", "1969-12-31T23:59:59.999999999Z|2026-03-01T00:00:00.123456789Z")
	values[time.Time](t, "date", "0001-01-01T00:00:00Z|2026-03-01T00:00:00Z")
	values[time.Time](t, "duck-timestamp", "2026-03-01T10:00:00.000001Z|2026-03-29T02:30:00Z|!infinity|!infinity")
	values[time.Time](t, "duck-timestamp", "2026-03-01T10:00:00.000001+01:00|!skip|!infinity|!infinity", berlin)
	values[time.Time](t, "duck-zoned", "2026-03-01T08:00:00Z", berlin)
	values[time.Time](t, "duck-ns", "2026-03-01T10:00:00.000000001Z")
	values[time.Time](t, "duck-date", "2026-03-01T00:00:00+01:00|!infinity", berlin)
	values[string](t, "date", "0001-01-01|2026-03-01")
	values[int64](t, "naive-ms", "!of type TIMESTAMP")
	values[int32](t, "date", "!of type DATE")

	values[time.Duration](t, "duration-s", "-1000000000|!292 years", parquet.DurationUnit(time.Hour))
	values[time.Duration](t, "duration-ms", "-1000000|!292 years")
	values[time.Duration](t, "duration-us", "-1000|!292 years")
	values[time.Duration](t, "duration-ns", "-1|4611686018427387904")
	values[map[string]time.Duration](t, "durations", `{"a":2000000}`)
	values[time.Duration](t, "int64", "!parquet.DurationUnit")
	values[time.Duration](t, "uint64", "!292 years|9007199254740992", parquet.DurationUnit(1))
	values[time.Duration](t, "clock", "3723004000000")
	values[time.Duration](t, "duck-clock", "3723000000000")
	values[time.Duration](t, "duck-interval", "86402500000000|!1 months")
}

func testTheirNumbers(t *testing.T) {
	values[int64](t, "int8", "-128|127")
	values[uint8](t, "int8", "!-128 does not fit uint8|127")
	values[int64](t, "uint32", "4294967295")
	values[int64](t, "duck-uint32", "4294967295")
	values[int32](t, "uint32", "!does not fit")
	values[uint64](t, "uint64", "18446744073709551615|9007199254740992")
	values[int64](t, "uint64", "!does not fit|9007199254740992")
	values[float64](t, "uint64", "!does not fit|9007199254740992")
	values[float64](t, "int64", "-1|!does not fit|!NULL")
	values[*big.Int](t, "int64", "-1|9007199254740993|null")
	values[string](t, "int64", "!cannot be read")
	values[bool](t, "int8", "!cannot be read")
	values[float32](t, "double", "3|0.1|!does not fit|NaN")
	values[int64](t, "double", "3|!does not fit|!does not fit|!does not fit")
	values[int64](t, "float", "2|!rounded")
	values[int64](t, "duck-sum", "12")
	values[*float32](t, "half", "!cannot be read")
	values[string](t, "decimal", "-0.050|12.000|12345678901234567890123.456")
	values[float64](t, "decimal", "-0.05|12|1.2345678901234568e+22")
	values[int64](t, "decimal", "!not a whole number|12|!not a whole number")
	values[*big.Rat](t, "duck-decimal4", "-1/20|12")
	values[int64](t, "duck-decimal18", "-123456789012345678")
	values[int32](t, "duck-decimal18", "!outside the range")
}

func testTheirOtherValues(t *testing.T) {
	values[string](t, "large", "é||!NULL")
	values[*string](t, "large", "é||null")
	values[string](t, "view", "é")
	values[format.Color](t, "category", `blue|!"mauve" is not one of`)
	values[format.Color](t, "duck-enum", "blue")
	values[[]byte](t, "binary", "/w==|YQ==|null")
	values[string](t, "binary", "!not UTF-8|a|!NULL")
	values[[]byte](t, "fixed", "YWI=")
	values[string](t, "duck-uuid", "f81d4fae-7dec-11d0-a765-00a0c91e6bf6")
	values[[]byte](t, "duck-uuid", "+B1Prn3sEdCnZQCgyR5r9g==")
	values[*person](t, "null", "null|null")
	values[int8](t, "null", "!NULL|!NULL")
	values[[]*string](t, "nulls", "null|[null]|null")
	values[[]float64](t, "vector", "[1,2]")
	values[map[string]int8](t, "twice", `!the key "a" comes twice`)
	values[person](t, "duck-json", `{"id":1,"name":"a"}`)
	values[*person](t, "duck-struct", `{"id":1,"name":"a"}|null|!field v.name: the value is NULL`)
	values[[]person](t, "duck-struct", "!of type STRUCT")
}
