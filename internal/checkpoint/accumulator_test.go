package checkpoint

import (
	"encoding/binary"
	"math"
	"strings"
	"testing"
)

// windowOf returns a schema whose component c is a window over the stream S, which has the fields.
// The slots are the fields of its accumulator. Both are written as for [schemaOf].
func windowOf(fields, key, timedBy, aggregates, slots string) Schema {
	s := schemaOf(key + " => .W; struct W " + slots + "; struct S " + fields +
		"; struct sum() low uint64 high int64; struct float_sum() usual float64 huge float64; struct placed(S) origin string tuple .S")
	state := &s.Components[0].States[0]
	*state = Window{Feed: "failed(S)", Type: state.Type, Shape: "tumbling 1m", Aggregates: aggregates, TimedBy: timedBy, Key: state.Key}.State()
	return s
}

func words(numbers ...uint64) string {
	data, _ := binary.Append(nil, binary.LittleEndian, numbers) // which fails only for other types
	return string(data)
}

func TestAccumulatorsFollowTheFieldsOfTheirStream(t *testing.T) {
	const fields = "k int8 n int8 m int8 at int8"
	minusThree := words(math.MaxUint64-2, math.MaxUint64)
	for name, c := range map[string]struct {
		from, to      Schema
		before, after string
	}{
		"renamed paths": {
			windowOf(fields, "k int8", "at", "lo min(n); best top(1, m)", "lo int8 count() int64 best [].S"),
			windowOf("when<at int8 id<k int8 a<n int8 b<m int8", "id int8", "when", "lo min(a); best top(1, b)", "lo int8 count() int64 best [].S"),
			"n" + words(2) + "\x02knmt", "n" + words(2) + "\x02tknm",
		},
		"renamed and reordered aggregates": {
			windowOf(fields, "k int8", "at", "a min(n); b max(n); c max(n); s sum(m); mean avg(m)", "a int8 count() int64 b int8 c int8 s .sum()"),
			windowOf(fields, "k int8", "at", "mean avg(m); a max(n); d max(n); b min(n); s sum(m)", "mean .sum() count() int64 a int8 d int8 b int8"),
			"1" + words(2) + "99" + minusThree, minusThree + words(2) + "991",
		},
		"wider numbers": {
			windowOf(fields, "k int8", "at", "lo min(n); s sum(m); d distinct(n, m)", "lo int8 count() int64 s .sum() d [].distinct(c.d); struct distinct(c.d) n int8 m int8"),
			windowOf("k int8 x<n int16 m float32 at int8", "k int8", "at", "lo min(x); s sum(m); d distinct(x, m)",
				"lo int16 count() int64 s .float_sum() d [].distinct(c.d); struct distinct(c.d) x int16 m float64"),
			"\xff" + words(2) + minusThree + "\x02a\x07", "\xff\xff" + words(2, math.Float64bits(-3), 0) + "\x02a\x00" + words(math.Float64bits(7)),
		},
		"an optional path gets a counter": {
			windowOf(fields, "k int8", "at", "lo min(n); all count", "lo int8 count() int64"),
			windowOf("k int8 n *int8 m int8 at int8", "k int8", "at", "lo min(n); all count", "lo int8 count(n) int64 count() int64"),
			"n" + words(5), "n" + words(5, 5),
		},
		"an optional sum has had a tuple": {
			windowOf("k int8 n int8 m *int8 at int8", "k int8", "at", "s sum(n); hi max(m)", "s .sum() hi int8 count(m) int64"),
			windowOf("k int8 n *int8 o<m *int8 at int8", "k int8", "at", "s sum(n); hi max(o)", "s .sum() count(n) int64 hi int8 count(o) int64"),
			minusThree + "m" + words(4), minusThree + words(1) + "m" + words(4),
		},
	} {
		key := strings.Repeat("\x00", 26) + "k"
		stored := &Checkpoint{Manifest: Manifest{Schema: c.from}, Sections: []Section{{Keyed, "c", 0, "windows", 1, []byte(key + c.before)}}}
		if err := stored.migrate(c.to); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := string(stored.Sections[0].Data); got != key+c.after {
			t.Errorf("%s: got %q, want %q", name, got, key+c.after)
		}
	}
}

func TestPlacedTuplesFollowARenamedSource(t *testing.T) {
	from, to := windowOf("at int8", "", "at", "f first", "f .placed(S)"), windowOf("at int8", "", "at", "f first", "f .placed(S)")
	from.Components, to.Components = append(from.Components, Component{Name: "a"}), append(to.Components, Component{Name: "bb", Was: "a"})
	c := &Checkpoint{Manifest: Manifest{Schema: from}, Sections: []Section{{Keyed, "c", 0, "windows", 1, append(make([]byte, 26), "\x05a\x00x\x00at"...)}}}
	must(t, c.migrate(to))
	if got := string(c.Sections[0].Data[26:]); got != "\x07bb\x00x\x00bbt" {
		t.Errorf("got %q", got)
	}
}

func TestAWindowRefusesPathsThatLeadElsewhere(t *testing.T) {
	const slots = "s .sum()"
	from := windowOf("k int8 n int64 at int8", "k int8", "at", "s sum(n)", slots)
	for want, to := range map[string]Schema{
		"field k of S is gone, so if it is now id, give that `was k`":     windowOf("id int8 n int64 at int8", "id int8", "at", "s sum(n)", slots),
		"field at of S is gone, so if it is now when, give that `was at`": windowOf("k int8 n int64 when int8", "k int8", "when", "s sum(n)", slots),
		"field n of S is gone, so if it is now m, give that `was n`":      windowOf("k int8 m int64 at int8", "k int8", "at", "s sum(m)", slots),
		"its aggregates were": windowOf("k int8 old<n int64 n int64 at int8", "k int8", "at", "s sum(n)", slots),
		"it depends on `n`, where the type was int64, and is now float64":  windowOf("k int8 n float64 at int8", "k int8", "at", "s sum(n)", "s .float_sum()"),
		"it depends on `n`, where the type was int64, and is now duration": windowOf("k int8 n duration at int8", "k int8", "at", "s sum(n)", slots),
	} {
		c := &Checkpoint{Manifest: Manifest{Schema: from}, Sections: []Section{{Keyed, "c", 0, "windows", 1, nil}}}
		wantError(t, c.migrate(to, "c.windows.s"), want, "drop all of it with -drop-state c")
	}
}
