package record

import (
	"fmt"
	"math/big"
	"net/netip"
	"regexp"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/format"
)

type one[V any] struct {
	V V `json:"v"`
}

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

// expect compares a result with want, which is the printed value, or "!" and
// words of the error.
func expect(t *testing.T, input string, got any, err error, want string) {
	t.Helper()
	if when, ok := got.(time.Time); ok {
		got = when.Format(time.RFC3339Nano)
	}
	if words, fails := strings.CutPrefix(want, "!"); fails {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%q gives %v, %v; want an error with %q", input, got, err, words)
		}
	} else if err != nil || fmt.Sprint(got) != want {
		t.Errorf("%q gives %v, %v; want %s", input, got, err, want)
	}
}

// unoffered finds advice about an option, or the hole where its name would be.
var unoffered = regexp.MustCompile(`file\.| \(\)|\b(with|check|give|or|against)( ?$| [ ,(])|[;,] ?$`)

// named offers every option, as the file connector does.
func named(o Options) Options {
	o.Names = OptionNames{
		DayFirst: "file.DayFirst", MonthFirst: "file.MonthFirst", DecimalPoint: "file.DecimalPoint", DecimalComma: "file.DecimalComma",
		Location: "file.TimeZone", TimeLayout: "file.TimeLayout", Columns: "file.Column", Optional: "file.Optional",
	}
	return o
}

func cells[V any](t *testing.T, o Options, cases map[string]string) {
	t.Helper()
	rows := must(NewRows[one[V]](named(o)))
	for cell, want := range cases {
		var got one[V]
		err := rows.Decode([]string{cell}, &got)
		expect(t, cell, got.V, err, want)
		if err := must(NewRows[one[V]](o)).Decode([]string{cell}, &got); err != nil && unoffered.MatchString(err.Error()) {
			t.Errorf("%q: with no option offered, the error is %q", cell, err)
		}
	}
}

func TestIntegers(t *testing.T) {
	cells[int64](t, Options{}, map[string]string{
		" +12\u00a0": "12", "−7": "-7", "007": "7", "9007199254740993": "9007199254740993",
		"9007199254740993.0": "9007199254740993", "12.0": "12", "1e3": "1000", "1.5e3": "1500", "1200e-2": "12",
		"1,234,567": "1234567", "1 234": "1234", "1'234": "1234", "0.000": "0", "1.234567890123E+12": "1234567890123",
		"1.23E+18": "!rounded", "1E+18": "!rounded", "1.23E+08": "!rounded", "1e30000": "!rounded",
		"1.5": "!not a whole", "1e-9": "!not a whole", "9223372036854775808": "!outside the range",
		"1,234": "!file.DecimalPoint() or file.DecimalComma()", "1.000": "!ambiguous", "1.234.567": "!file.DecimalComma()",
		"": "!field v: there is no value", "+": "!not a number", "0x10": "!not a number", "1_0": "!not a number",
		"1 2": "!not a number", "--1": "!not a number", "1e": "!not a number", ".": "!not a number",
	})
	cells[int8](t, Options{}, map[string]string{"-128": "-128", "128": "!-128 to 127"})
	cells[uint64](t, Options{}, map[string]string{"18446744073709551615": "18446744073709551615", "-0": "0", "-1": "!range 0 to"})
	cells[int32](t, Options{DecimalPoint: true}, map[string]string{"1,234": "1234", "1.000": "1", "12,0": "!file.DecimalPoint()"})
	cells[int32](t, Options{DecimalComma: true}, map[string]string{"1.234": "1234", "12,0": "12", "12.0": "!file.DecimalComma()"})
}

func TestFloats(t *testing.T) {
	cells[float64](t, Options{}, map[string]string{
		"1.234": "1.234", ".5": "0.5", "5.": "5", "1,234.5": "1234.5", "1.23E+18": "1.23e+18", "-0": "-0",
		"NaN": "NaN", "-inf": "-Inf", "Infinity": "+Inf", "1e400": "!range", "1e-400": "!range",
		"1,234": "!ambiguous", "1,5": "!file.DecimalComma()", "0,123": "!file.DecimalComma()", "5%": "!not a number", "0x1p2": "!not a number",
	})
	cells[float64](t, Options{DecimalComma: true}, map[string]string{"1,234": "1.234", "1.234,5": "1234.5", "1.234": "1234", "1.5": "!comma"})
	cells[float32](t, Options{}, map[string]string{"0.1": "0.1", "1e39": "!float32"})
}

func TestTimes(t *testing.T) {
	const day = "2024-02-13T00:00:00Z"
	cells[time.Time](t, Options{}, map[string]string{
		"2024-02-13": day, "2024/2/13": day, "13/02/2024": day, "2/13/2024": day, "13.02.2024": day, "13-Feb-2024": day,
		"February 13th, 2024": day, "Tue, 13 Feb 2024 00:00:00 GMT": day, "Tue Feb 13 00:00:00 UTC 2024": day,
		"20240213T000000Z": day, "2/13/2024 12:00\u202fAM": day, "2024-02-13 00:00:00 +0000 UTC": day,
		"02/02/2024":                 "2024-02-02T00:00:00Z",
		"2024-02-13 1:05 pm":         "2024-02-13T13:05:00Z",
		"2024-02-13 10:00:00,5-0030": "2024-02-13T10:00:00.5-00:30",
		"13/Feb/2024:10:00:00 +0530": "2024-02-13T10:00:00+05:30",
		"2024-02-13 10:00:00+02":     "2024-02-13T10:00:00+02:00",
		"01/02/2024":                 "!file.DayFirst() or file.MonthFirst()",
		"2024-02-13 10:00 CST":       "!file.TimeZone",
		"2024-02-13 13:00 pm":        "!exists",
		"2023-02-29":                 "!exists", "2024-02-13 10:61": "!exists", "13/13/2024": "!exists",
		"1707782400": `!file.TimeLayout("unix")`, "20240213": "!bare number", "13/02/24": "!file.TimeLayout", "10:00": "!not a time",
	})
	cells[time.Time](t, Options{DayFirst: true}, map[string]string{"01/02/2024": "2024-02-01T00:00:00Z", "02/13/2024": "!file.DayFirst()"})
	cells[time.Time](t, Options{MonthFirst: true}, map[string]string{"01/02/2024": "2024-01-02T00:00:00Z", "13/02/2024": "!file.MonthFirst()"})
	cells[time.Time](t, Options{TimeLayout: "unix"}, map[string]string{
		"1707782400": day, day: day, "-1.5": "1969-12-31T23:59:58.5Z", "1707782400000": "!does not fit",
	})
	cells[time.Time](t, Options{TimeLayout: "unixmilli"}, map[string]string{"1707782400001.5": "2024-02-13T00:00:00.0015Z", "1.7E+12": "!does not fit"})
	cells[time.Time](t, Options{TimeLayout: "01/02/06 MST"}, map[string]string{"02/13/24 UTC": day, "02/13/24 EST": "!unknown zone", "13/02/2024": "!does not fit"})

	berlin := must(time.LoadLocation("Europe/Berlin"))
	cells[time.Time](t, Options{Location: berlin}, map[string]string{
		day: day, "2024-07-01 12:00": "2024-07-01T12:00:00+02:00", "2024-03-31 02:30": "!skip",
		"2024-10-27 02:30": "!twice", "2024-10-27 02:30 CET": "2024-10-27T02:30:00+01:00",
	})
	cells[time.Time](t, Options{Location: berlin, TimeLayout: "060102"}, map[string]string{"240213": "2024-02-13T00:00:00+01:00"})
}

func TestDurations(t *testing.T) {
	cells[time.Duration](t, Options{}, map[string]string{
		"1h30m": "1h30m0s", "90 min": "1h30m0s", "1:30:00": "1h30m0s", "PT1H30M": "1h30m0s", "1 hour, 30 minutes": "1h30m0s",
		"-1.5d": "-36h0m0s", "2 days, 0:00:01.5": "48h0m1.5s", "0": "0s", "90": "!no unit", "1:30": "!not a duration",
		"P1M": "!not a duration", "P": "!not a duration", "200000d": "!292 years", "-1 day, 23:00:00": "!ambiguous",
	})
}

func TestMissingMarks(t *testing.T) {
	for _, mark := range []string{"NA", "N/A", "n/a", "#N/A", "-", " -  ", "--", "–", "—", "−", "NULL"} {
		isNil, asString := map[string]string{mark: "<nil>"}, map[string]string{`"` + mark + `"`: "<nil>"}
		cells[*int32](t, Options{}, isNil)
		cells[*float64](t, Options{DecimalComma: true}, isNil)
		cells[*bool](t, Options{}, isNil)
		cells[*time.Time](t, Options{}, isNil)
		cells[*time.Duration](t, Options{}, isNil)
		cells[*format.Color](t, Options{}, isNil)
		cells[*big.Float](t, Options{}, isNil)
		jsonValues[*float64](t, Options{}, asString)
		jsonValues[*big.Int](t, Options{}, asString)

		cells[float64](t, Options{}, map[string]string{mark: "!marks a missing value; declare the field optional"})
		jsonValues[int64](t, Options{}, map[string]string{`"` + mark + `"`: "!marks a missing value"})
		cells[*custom[label]](t, Options{}, map[string]string{mark: mark})
		var text one[*string]
		if err := must(NewRows[one[*string]](Options{})).Decode([]string{mark}, &text); err != nil || text.V == nil || *text.V != mark {
			t.Errorf("%q in an optional string gives %v, %v", mark, text.V, err)
		}
	}
	cells[*int32](t, Options{}, map[string]string{"NAN": "!not a number", "-x": "!not a number"})
}

func TestOtherCells(t *testing.T) {
	cells[bool](t, Options{}, map[string]string{"  TRUE  ": "true", "n": "false", "1": "true", "2": "!boolean", "": "!optional"})
	cells[format.Color](t, Options{}, map[string]string{"  Dark Green  ": "dark_green", "BLUE": "blue", "1": `!one of "red"`, "": "!no value"})
	cells[string](t, Options{}, map[string]string{
		"  a  ": "  a  ", "": "", "null": "null", "'tis": "'tis", "'=1": "'=1", "\xff": "!not UTF-8", "12345678\xff": "!not UTF-8",
	})
	cells[[]byte](t, Options{}, map[string]string{"AQI=": "[1 2]", "AQI": "[1 2]", "_w": "[255]", "": "[]", "a b": "!base64"})
	cells[*int32](t, Options{}, map[string]string{" ": "<nil>", "NULL": "<nil>", `\N`: "<nil>"})
	cells[[]int16](t, Options{}, map[string]string{`[1, "2"]`: "[1 2]", "": "[]", "1,2": "!not valid JSON", "[1,null]": "!field v[1]"})
	cells[format.Point](t, Options{}, map[string]string{`{"X":1,"y":2}`: "{1 2}", "": "!no value", `{"x":1}`: "!field v.y"})
	cells[netip.Addr](t, Options{}, map[string]string{"  ::1  ": "::1", "x": "!not a netip.Addr"})
	cells[*big.Int](t, Options{}, map[string]string{"123456789012345678901234": "123456789012345678901234"})
	cells[int32](t, Options{}, map[string]string{strings.Repeat("é", 99): `!"` + strings.Repeat("é", 24) + `…"`})
}
