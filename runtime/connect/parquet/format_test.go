package parquet_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"github.com/topoc-dev/topoc/runtime/connect/parquet"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/format"
)

func roundTrip[T any](t *testing.T, tuples []T, opts ...parquet.FormatOption) {
	t.Helper()
	reads(t, put(t, filepath.Join(t.TempDir(), "a.parquet"), encode(tuples, opts...)), tuples)
}

// examples returns the same tuples each time.
func examples[T any](n int) (tuples []T) {
	generator := rapid.Make[T]()
	for seed := range n {
		tuples = append(tuples, generator.Example(seed))
	}
	return tuples
}

var extremes = []format.Scalars{
	{},
	{
		Ok: true, I8: math.MaxInt8, I16: math.MaxInt16, I32: math.MaxInt32, I64: math.MaxInt64,
		U8: math.MaxUint8, U16: math.MaxUint16, U32: math.MaxUint32, U64: math.MaxUint64,
		F32: math.MaxFloat32, F64: math.Inf(1), Took: math.MaxInt64, Color: format.ColorBlue,
	},
	{
		I8: math.MinInt8, I16: math.MinInt16, I32: math.MinInt32, I64: math.MinInt64,
		F32: float32(math.NaN()), F64: math.SmallestNonzeroFloat64, Took: math.MinInt64, Color: format.ColorDarkGreen,
	},
}

type customs struct {
	Addr  netip.Addr         `json:"addr"`
	Big   *big.Int           `json:"big"`
	Raw   json.RawMessage    `json:"raw"`
	Hosts map[netip.Addr]int `json:"hosts"`
}

func TestEveryTypeComesBack(t *testing.T) {
	roundTrip(t, extremes)
	roundTrip(t, examples[format.Flat](50))
	roundTrip(t, []format.Flat(nil))
	roundTrip(t, []format.Flat{{Name: "\x00\ufffd", Body: []byte{0xff, 0}}})
	roundTrip(t, []format.Deep{{}, {Lists: [][][][][][][][]string{{}, {{{{{{{"a", ""}, {}}}}, {}}}, {{{{{{"b"}}}}}}}}}})
	roundTrip(t, []customs{
		{Raw: json.RawMessage(`1`)},
		{netip.IPv6Loopback(), new(big.Int).Lsh(big.NewInt(-1), 100), json.RawMessage(`{"a":[1]}`), map[netip.Addr]int{{}: 1, netip.IPv6Loopback(): 2}},
	})
	roundTrip(t, []one[[]*[]*format.Person]{{}, {[]*[]*format.Person{nil, {}, {nil, {Age: 1}}}}})

	collections := examples[format.Collections](40)
	for i, c := range collections {
		if c.Twice != nil && *c.Twice == nil { // there is only one NULL
			collections[i].Twice = nil
		}
	}
	roundTrip(t, collections)
	roundTrip(t, []format.Maps{{}, {
		Headers: map[string][]string{"": nil, "a": {"b", ""}}, Ranks: map[int8]bool{-1: true, 1: false},
		Flags: map[bool]*float32{true: nil, false: new(float32(1.5))}, Colors: map[format.Color]format.Nothing{format.ColorBlue: {}},
		Nested: map[uint64]map[string][]byte{math.MaxUint64: {"a": {1}, "b": nil}, 0: nil},
	}})
}

func TestTimes(t *testing.T) {
	fine := []format.Moment{{At: time.Unix(1772323200, 123456789).In(time.FixedZone("", 3600))}, {At: time.Unix(-1, 1)}}
	far := []format.Moment{{}, {At: time.Date(9999, 12, 31, 23, 59, 59, 999999000, time.UTC)}, {At: time.Date(-290000, 1, 1, 0, 0, 0, 0, time.UTC)}}
	roundTrip(t, fine, parquet.Nanoseconds())
	roundTrip(t, far)
	reads(t, put(t, filepath.Join(t.TempDir(), "a"), encode(fine)), []format.Moment{{At: time.Unix(1772323200, 123456000)}, {At: time.Unix(-1, 0)}})
}

func rejects[T any](t *testing.T, tuple T, want string, opts ...parquet.FormatOption) {
	t.Helper()
	rows, err := must(parquet.NewFormat[T](opts...)).Append([]byte("kept"), &tuple)
	failsWith(t, err, want)
	same(t, string(rows), "kept")
}

func TestWhatAFileCannotHoldIsRejected(t *testing.T) {
	rejects(t, format.Scalars{Color: 9}, "field color: 9 is not a member")
	rejects(t, format.Moment{}, "field at: 0001-01-01T00:00:00Z is outside the years 1678 to 2261", parquet.Nanoseconds())
	rejects(t, format.Moment{At: time.Unix(1<<50, 0)}, "is outside the years")
	rejects(t, format.Collections{Flats: &[]format.Flat{{}, {Name: "a\xff"}}}, `field flats[1].name: "a\xff" is not UTF-8`)
	rejects(t, format.Maps{Headers: map[string][]string{"a": {"\xff"}}}, `field headers["a"][0]: `)
	rejects(t, format.Maps{Headers: map[string][]string{"\xff": nil}}, `field headers[key]: `)
	rejects(t, customs{Raw: json.RawMessage(`{`)}, "field raw: ")
	rejects(t, one[[][]byte]{slices.Repeat([][]byte{make([]byte, 33<<20)}, 2)}, "field v[1]: the tuple is over the limit of 64 MiB")

	_, err := parquet.NewFormat[format.Empty]()
	failsWith(t, err, "no fields")
	_, err = parquet.NewFormat[format.Customs]()
	failsWith(t, err, "format.ratio has no text form")
}

type pinned struct {
	Ok     bool              `json:"ok"`
	Small  int8              `json:"small"`
	Huge   uint64            `json:"huge"`
	F32    float32           `json:"f32"`
	F64    *float64          `json:"f64"`
	At     time.Time         `json:"at"`
	Took   time.Duration     `json:"took"`
	Body   []byte            `json:"body"`
	Colors []format.Color    `json:"colors"`
	People map[string]person `json:"people"`
	Raw    *json.RawMessage  `json:"raw"`
}

const (
	pinnedHeader = `{"parquet_rows":1,"columns":[{"name":"ok","kind":"bool"},{"name":"small","kind":"int","bits":8},` +
		`{"name":"huge","kind":"uint","bits":64},{"name":"f32","kind":"float","bits":32},{"name":"f64","kind":"float","bits":64,"optional":true},` +
		`{"name":"at","kind":"time","unit":1},{"name":"took","kind":"duration"},{"name":"body","kind":"bytes"},` +
		`{"name":"colors","kind":"list","children":[{"kind":"text"}]},{"name":"people","kind":"map","children":[{"kind":"string"},` +
		`{"kind":"struct","children":[{"name":"id","kind":"int","bits":64},{"name":"name","kind":"string"}]}]},` +
		`{"name":"raw","kind":"json","optional":true}]}` + "\n"
	pinnedRow = "28000000 01 03 ac02 0000c03f 00 0107 02 01ff 01 04626c7565 02 0161 02 03c3a931 0162 04 03c3a932 01 035b315d"
)

// Staged rows outlive the program, so this form must be converted for ever.
func TestStagedFormIsPinned(t *testing.T) {
	tuples := []pinned{{
		true, -2, 300, 1.5, nil, time.Unix(-1, 7), 1, []byte{0xff}, []format.Color{format.ColorBlue},
		map[string]person{"b": personOf(2), "a": personOf(1)}, new(json.RawMessage(`[1]`)),
	}}
	row := must(hex.DecodeString(strings.ReplaceAll(pinnedRow, " ", "")))
	f := must(parquet.NewFormat[pinned](parquet.Nanoseconds()))
	same(t, string(f.Header()), pinnedHeader)
	same(t, stage(f, tuples), row)

	// A program whose stream has changed converts them as they were.
	later := must(parquet.NewFormat[person]())
	reads(t, put(t, filepath.Join(t.TempDir(), "a"), must(convert(later, []byte(pinnedHeader), row))), tuples)

	for _, header := range []string{
		"id,name\n", `{"parquet_rows":1}`, strings.Replace(pinnedHeader, `rows":1`, `rows":2`, 1),
		strings.Replace(pinnedHeader, "duration", "decimal", 1), strings.Replace(pinnedHeader, `"unit":1`, `"unit":0`, 1),
	} {
		_, err := convert(later, []byte(header), nil)
		failsWith(t, err, "not staged by this release")
	}
	for size := 1; size < len(row); size++ {
		_, err := convert(later, []byte(pinnedHeader), row[:size])
		failsWith(t, err, "a staged row is damaged")
		if size >= 4 {
			_, err = convert(later, []byte(pinnedHeader), append([]byte{byte(size - 4)}, row[1:size]...))
			failsWith(t, err, "a staged row is damaged")
		}
	}
}

type bulky struct {
	Note  *string  `json:"note"`
	Words []string `json:"words"`
	Noise []byte   `json:"noise"`
}

// bulkyTuples fill several pages and two row groups, and outgrow their dictionaries.
func bulkyTuples() []bulky {
	tuples, random := make([]bulky, 3000), rand.NewChaCha8([32]byte{})
	for i := range tuples {
		b := &tuples[i]
		b.Noise = make([]byte, 12<<10)
		_, _ = random.Read(b.Noise)
		if i%3 > 0 {
			b.Note = new(fmt.Sprintf("%0900d", i))
		}
		for j := range i % 70 {
			b.Words = append(b.Words, fmt.Sprintf("%020d", i*100+j))
		}
	}
	return tuples
}

func TestLargeFilesHaveRowGroups(t *testing.T) {
	if testing.Short() {
		t.Skip("it writes 40 MB")
	}
	tuples := bulkyTuples()
	data := encode(tuples)
	same(t, len(must(pq.OpenFile(bytes.NewReader(data), int64(len(data)))).RowGroups()), 2)
	got := must(read[bulky](t, put(t, filepath.Join(t.TempDir(), "a"), data)))
	if !bytes.Equal(stage(must(parquet.NewFormat[bulky]()), got), stage(must(parquet.NewFormat[bulky]()), tuples)) {
		t.Error("other tuples came back")
	}
}
