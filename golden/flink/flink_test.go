package flink

import (
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topotest"
)

// A query collects the results of one component, and gives them as lines of flink.csv.
type query struct {
	collect topo.Option
	lines   func() []string
}

func newQueries() map[string]query {
	return map[string]query{
		"tumble_7s":    window[Tumble7s](),
		"hop_10s_2s":   window[Hop10sBy2s](),
		"session_5s":   window[Session5s](),
		"day_new_york": window[DayNewYork](),
		"inner_around": innerJoin[InnerAround](),
		"left_after":   leftJoin[LeftAfter](),
		"left_before":  leftJoin[LeftBefore](),
	}
}

func newQuery[R any](line func(R) string) query {
	var results []R
	return query{topotest.Collect(&results), func() (lines []string) {
		for _, result := range results {
			lines = append(lines, line(result))
		}
		return lines
	}}
}

type (
	totals = struct {
		Key    string    `json:"key"`
		Start  time.Time `json:"start"`
		End    time.Time `json:"end"`
		Rows   int64     `json:"rows"`
		Total  int64     `json:"total"`
		Least  int64     `json:"least"`
		Most   int64     `json:"most"`
		Mean   float64   `json:"mean"`
		Values int64     `json:"values"`
	}
	pair = struct {
		Left  Row `json:"left"`
		Right Row `json:"right"`
	}
	leftPair = struct {
		Left  Row  `json:"left"`
		Right *Row `json:"right"`
	}
)

func window[R ~totals]() query {
	return newQuery(func(result R) string {
		r := totals(result)
		return fmt.Sprintf("%s,%d,%d,%d,%d,%d,%d,%.6f,%d", r.Key, r.Start.UnixMilli(), r.End.UnixMilli(), r.Rows, r.Total, r.Least, r.Most, r.Mean, r.Values)
	})
}

func innerJoin[R ~pair]() query {
	return newQuery(func(r R) string { return pairLine(pair(r).Left, new(pair(r).Right)) })
}

func leftJoin[R ~leftPair]() query {
	return newQuery(func(r R) string { return pairLine(leftPair(r).Left, leftPair(r).Right) })
}

func pairLine(left Row, right *Row) string {
	partner := ","
	if right != nil {
		partner = fmt.Sprintf("%d,%d", right.At.UnixMilli(), right.Value)
	}
	return fmt.Sprintf("%s,%d,%d,%s", left.Key, left.At.UnixMilli(), left.Value, partner)
}

func readCSV(t *testing.T, path string) [][]string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	reader := csv.NewReader(strings.NewReader(string(data)))
	reader.FieldsPerRecord = -1
	records, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func readRows(t *testing.T, path string) (rows []Row) {
	t.Helper()
	number := func(text string) int64 {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	for _, record := range readCSV(t, path) {
		rows = append(rows, Row{Key: record[0], At: time.UnixMilli(number(record[1])), Value: number(record[2])})
	}
	return rows
}

// readResults files Flink's lines by query.
func readResults(t *testing.T, path string) map[string][]string {
	t.Helper()
	results := map[string][]string{}
	for _, record := range readCSV(t, path) {
		results[record[0]] = append(results[record[0]], strings.Join(record[1:], ","))
	}
	return results
}

// noSpouts is enough, since both are replaced.
type noSpouts struct{ QueriesComponents }

func TestResultsEqualFlinks(t *testing.T) {
	unrecorded := newQueries()
	for _, input := range []string{"recent", "around1970", "days"} {
		dir := filepath.Join("testdata", input)
		want := readResults(t, filepath.Join(dir, "flink.csv"))
		maps.DeleteFunc(unrecorded, func(name string, _ query) bool { return want[name] != nil })
		for _, tasks := range []int{1, 3} {
			t.Run(fmt.Sprintf("%s/tasks=%d", input, tasks), func(t *testing.T) { compare(t, dir, tasks, want) })
		}
	}
	for name := range unrecorded {
		t.Errorf("no input has Flink's results for %s", name)
	}
}

func compare(t *testing.T, dir string, tasks int, want map[string][]string) {
	queries := newQueries()
	options := []topo.Option{
		topotest.Replace("left", readRows(t, filepath.Join(dir, "left.csv"))...),
		topotest.Replace("right", readRows(t, filepath.Join(dir, "right.csv"))...),
	}
	for name := range want {
		options = append(options, queries[name].collect, topo.Parallelism(name, tasks))
	}
	if err := NewQueries(noSpouts{}).Run(t.Context(), options...); err != nil {
		t.Fatal(err)
	}
	for name, lines := range want {
		if diff := cmp.Diff(lines, slices.Sorted(slices.Values(queries[name].lines()))); diff != "" {
			t.Errorf("%s (-Flink +topoc):\n%s", name, diff)
		}
	}
}
