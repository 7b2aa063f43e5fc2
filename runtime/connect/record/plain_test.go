package record

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
	"time"
	"unsafe"

	"pgregory.net/rapid"
)

func compareShortCut[V any](s *shape, text string, o *Options) (taken bool, err error) {
	var got, want V
	if !s.shortCut(text, unsafe.Pointer(&got)) {
		return false, nil
	}
	if err := s.parse(text, reflect.ValueOf(&want).Elem(), o); err != nil {
		return true, fmt.Errorf("the short cut gives %v, but %w", got, err)
	}
	if fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
		return true, fmt.Errorf("%q gives %v by the short cut, and otherwise %v", text, got, want)
	}
	return true, nil
}

func shortCutAgrees[V any](t *testing.T, pattern string) {
	t.Helper()
	taken := 0
	for _, o := range []Options{{}, {DecimalComma: true, Location: time.FixedZone("", 3600)}, {TimeLayout: "2006-02-01 15:04:05"}} {
		s := must(plan(reflect.TypeFor[one[V]](), cellView, &o)).fields[0].shape
		rapid.Check(t, func(t *rapid.T) {
			for _, text := range rapid.SliceOfN(rapid.StringMatching(pattern), 20, 20).Draw(t, "texts") {
				ok, err := compareShortCut[V](s, text, &o)
				if err != nil {
					t.Fatal(err)
				} else if ok {
					taken++
				}
			}
		})
	}
	if taken == 0 {
		t.Errorf("nothing like %s takes the short cut", pattern)
	}
}

func TestShortCutsAgreeWithTheFullReading(t *testing.T) {
	shortCutAgrees[int32](t, `-?[0-9]{0,11}[./:]?`)
	shortCutAgrees[int64](t, `-?([0-9]{0,5}|9[0-9]{17,19})`)
	shortCutAgrees[float64](t, `-?[0-9]{0,9}\.?[0-9]{0,9}[.e]?`)
	shortCutAgrees[time.Time](t, `(19|20|20|21|2x)[0-9]{2}-(0[0-9]|1[0-3])-([0-2][0-9]|3[0-2])[T ][0-2][0-4]:[0-6][09]:[0-6][09](\.[0-9]{0,10})?(Z|Z|\+01:00)?`)
}

// Arithmetic on whole words could let a byte pass, or spill into its neighbour.
func TestShortCutsAgreeWhateverByteIsWrong(t *testing.T) {
	agreesWithAnyByte[int64](t, "7", "-12", "305", "4096", "12345", "-999999", "1000000", "87654321", "123456789")
	agreesWithAnyByte[float64](t, "7", "-12.50")
	agreesWithAnyByte[time.Time](t, "2024-02-13T10:20:30Z", "1999-12-31 23:59:59.5", "1901-01-01 00:00:00")
	agreesWithAnyByte[bool](t, "true", "false")
}

func agreesWithAnyByte[V any](t *testing.T, texts ...string) {
	t.Helper()
	var o Options
	s := must(plan(reflect.TypeFor[one[V]](), cellView, &o)).fields[0].shape
	for _, text := range texts {
		for i := range 256 * len(text) {
			changed := []byte(text)
			changed[i/256] = byte(i)
			taken, err := compareShortCut[V](s, string(changed), &o)
			if err != nil || !taken && string(changed) == text {
				t.Fatalf("%q: the short cut is taken: %t; %v", changed, taken, err)
			}
		}
	}
}

func TestCellsMustBeUTF8(t *testing.T) {
	cells[string](t, Options{}, map[string]string{"café": "café", "caf\xe9": "!not UTF-8"})
	cells[*string](t, Options{}, map[string]string{"caf\xe9": "!not UTF-8"})
	cells[string](t, Options{CheckedUTF8: true}, map[string]string{"café": "café"})
}

func TestShortCutKnowsEveryDay(t *testing.T) {
	for want := time.Date(1901, 1, 1, 23, 59, 58, 0, time.UTC); want.Year() < 2100; want = want.AddDate(0, 0, 1) {
		leapDay := want.Month() == time.February && want.Day() == 29
		var got time.Time
		if ok := setZonedUTC(want.Format(time.RFC3339), unsafe.Pointer(&got)); !leapDay && (!ok || got != want) {
			t.Fatalf("%v gives %v, %v", want, got, ok)
		}
	}
}

func TestUsualRowsAllocateNothing(t *testing.T) {
	type sale struct {
		ID    int64
		Price float64
		Paid  bool
		At    time.Time
		Item  string
	}
	var got sale
	rows, row := must(NewRows[sale](Options{})), []string{"7", "2.5", "true", "2026-03-01T10:00:00Z", "lamp"}
	if n := testing.AllocsPerRun(100, func() { _ = rows.Decode(row, &got) }); n != 0 || got.Item != "lamp" {
		t.Errorf("a row takes %v allocations, and gives %v", n, got)
	}
}

func TestStringsAreReadAsStandardJSON(t *testing.T) {
	objects := must(NewJSON[one[string]](Options{}))
	rapid.Check(t, func(t *rapid.T) {
		line := `{"v":"` + rapid.StringMatching(`(\\ud83d|\\ude00|\\u0041|\\n|\\\\|u|é){0,5}`).Draw(t, "text") + `"}`
		var got, want one[string]
		if err := objects.Decode([]byte(line), &got); err != nil || json.Unmarshal([]byte(line), &want) != nil || got != want {
			t.Fatalf("%s gives %q, %v; want %q", line, got.V, err, want.V)
		}
	})
}
