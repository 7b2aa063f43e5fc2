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

func shortCutAgrees[V any](t *testing.T, pattern string) {
	t.Helper()
	taken := 0
	for _, o := range []Options{{}, {DecimalComma: true, Location: time.FixedZone("", 3600)}, {TimeLayout: "2006-02-01 15:04:05"}} {
		s := must(plan[one[V]](&o)).fields[0].shape
		rapid.Check(t, func(t *rapid.T) {
			for _, text := range rapid.SliceOfN(rapid.StringMatching(pattern), 20, 20).Draw(t, "texts") {
				var got, want V
				if !s.plain.set(text, unsafe.Pointer(&got)) {
					continue
				}
				taken++
				if err := s.parse(text, reflect.ValueOf(&want).Elem(), &o); err != nil || fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
					t.Fatalf("%q gives %v by the short cut, and otherwise %v, %v", text, got, want, err)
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

func TestShortCutKnowsEveryDay(t *testing.T) {
	for want := time.Date(1901, 1, 1, 23, 59, 58, 0, time.UTC); want.Year() < 2100; want = want.AddDate(0, 0, 1) {
		leapDay := want.Month() == time.February && want.Day() == 29
		if got, ok := plainUTC(want.Format(time.RFC3339), true); !leapDay && (!ok || got != want) {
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
