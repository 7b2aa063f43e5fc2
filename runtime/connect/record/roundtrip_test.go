package record

import (
	"bytes"
	"encoding/json"
	"flag"
	"math"
	"math/big"
	"net/netip"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/format"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// plain has only what encoding/json can write.
type plain struct {
	Text   string                    `json:"text"`
	Small  int8                      `json:"small"`
	Huge   uint64                    `json:"huge"`
	F32    float32                   `json:"f32"`
	F64    *float64                  `json:"f64"`
	Took   time.Duration             `json:"took"`
	Blobs  [][]byte                  `json:"blobs"`
	Person *format.Person            `json:"person"`
	Nested map[int16]map[string]bool `json:"nested"`
}

type fataler interface{ Fatalf(string, ...any) }

// roundTrip takes a tuple through both forms, and returns its JSON.
func roundTrip[T any](t fataler, want T) string {
	same := cmp.Options{
		cmpopts.EquateNaNs(), cmpopts.EquateComparable(netip.Addr{}),
		cmp.Comparer(func(a, b *big.Int) bool { return a.String() == b.String() }),
	}
	var got T
	objects, rows := must(NewJSON[T](Options{})), must(NewRows[T](Options{}))
	line := must(objects.Append(nil, &want))
	if err := objects.Decode(line, &got); err != nil || !cmp.Equal(got, want, same) {
		t.Fatalf("%s: %v\n%s", line, err, cmp.Diff(want, got, same))
	}
	row := must(rows.Encode(nil, &want))
	for i := range row {
		row[i] = UnguardFormula(GuardFormula(row[i]))
	}
	if err := rows.Decode(row, &got); err != nil || !cmp.Equal(got, want, same) {
		t.Fatalf("%q: %v\n%s", row, err, cmp.Diff(want, got, same))
	}
	return string(line)
}

func asStandard(t fataler, got string, tuple any) {
	var want bytes.Buffer
	encoder := json.NewEncoder(&want)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(tuple); err != nil || got+"\n" != want.String() {
		t.Fatalf("got %s; encoding/json gives %s, %v", got, &want, err)
	}
}

func TestPlainTuplesRoundTripAsStandardJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tuple := rapid.Make[plain]().Draw(t, "tuple")
		asStandard(t, roundTrip(t, tuple), tuple)
		text := one[string]{rapid.StringOf(rapid.RuneFrom([]rune("'=-1 \t<\u2028\ufffd\b"))).Draw(t, "text")}
		asStandard(t, roundTrip(t, text), text)
	})
}

func TestMarshalersRoundTripAsStandardJSON(t *testing.T) {
	tuple := struct {
		At         time.Time
		Addr, None netip.Addr
		Big        *big.Int
		Raw        json.RawMessage
		Colors     map[format.Color]format.Color
	}{
		At:   time.Date(2024, 2, 1, 3, 4, 5, 6, time.FixedZone("", -3600)),
		Addr: netip.IPv6Loopback(), Big: big.NewInt(-5), Raw: json.RawMessage(`{"a":"<"}`),
		Colors: map[format.Color]format.Color{format.ColorRed: format.ColorBlue, format.ColorBlue: format.ColorRed},
	}
	asStandard(t, roundTrip(t, tuple), tuple)
	invalid := one[string]{"a\xff\xfeb"}
	asStandard(t, string(must(must(NewJSON[one[string]](Options{})).Append(nil, &invalid))), invalid)
}

func TestWhatStandardJSONLacksRoundTrips(t *testing.T) {
	expect(t, "floats", roundTrip(t, one[[]float64]{[]float64{math.NaN(), math.Inf(1)}}), nil, `{"v":["NaN","Infinity"]}`)
	expect(t, "float", roundTrip(t, one[float32]{float32(math.Inf(-1))}), nil, `{"v":"-Infinity"}`)
	expect(t, "keys", roundTrip(t, one[map[bool]int8]{map[bool]int8{true: 1, false: 0}}), nil, `{"v":{"false":0,"true":1}}`)
	odd := time.Date(1880, 1, 1, 0, 0, 0, 0, time.FixedZone("", 90))
	expect(t, "offset", roundTrip(t, one[time.Time]{odd}), nil, `{"v":"1879-12-31T23:58:30Z"}`)
}

func TestValuesWithoutTextAreRefused(t *testing.T) {
	line, err := must(NewJSON[format.Scalars](Options{})).Append([]byte("kept"), &format.Scalars{Color: 9})
	expect(t, "enum", nil, err, "!field color: 9 is not a member")
	expect(t, "buffer", string(line), nil, "kept")
	_, err = must(NewRows[format.Moment](Options{})).Encode(nil, &format.Moment{At: time.Unix(1<<40, 0)})
	expect(t, "time", nil, err, "!field at: the year")
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"text":"\ud83d\ude00","small":1e1,"huge":"1,234,567","f32":-0.5,"took":"PT1S","blobs":["AA",null],"nested":{"1":{}},"x":[{}]}`)
	f.Add("Tue, 13 Feb 2024 10:00:00.5 +0100")
	objects, times := must(NewJSON[plain](Options{})), must(NewRows[one[time.Time]](Options{}))
	f.Fuzz(func(t *testing.T, text string) {
		var tuple plain
		if objects.Decode([]byte(text), &tuple) == nil {
			if !json.Valid([]byte(text)) {
				t.Fatalf("%s is not JSON, and was read", text)
			}
			line := must(objects.Append(nil, &tuple))
			if err := objects.Decode(line, &tuple); err != nil {
				t.Fatalf("%s: %v", line, err)
			}
		}
		var at one[time.Time]
		if times.Decode([]string{text}, &at) == nil && at.V.UTC().Year() > 0 && at.V.UTC().Year() < 9999 {
			roundTrip(t, at)
		}
	})
}
