package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/bench/workload/connectors"
	"github.com/topoc-dev/topoc/bench/workload/nexmark"
	"github.com/topoc-dev/topoc/bench/workload/pipe"
	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/bench/workload/wordcount"
	"github.com/topoc-dev/topoc/internal/testservers"
	"github.com/topoc-dev/topoc/internal/testservers/kafkatest"
	"github.com/topoc-dev/topoc/internal/testservers/postgrestest"
)

func TestMain(m *testing.M) {
	serveIfChild()
	os.Exit(m.Run())
}

func report(t *testing.T, args ...string) string {
	t.Helper()
	opts, err := parseFlags(args)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := run(opts, &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTinyRunTakesEveryMeasure(t *testing.T) {
	out := report(t, "-tiny")
	for _, m := range measures {
		if !strings.Contains(out, "\n## "+m.name+"\n") {
			t.Errorf("no table for %s in:\n%s", m.name, out)
		}
	}
	for line := range strings.Lines(out) {
		namesPeer := slices.ContainsFunc(peers, func(p peer) bool { return strings.Contains(line, string(p)) })
		if runtime.GOOS == "linux" && strings.Contains(line, "skipped") && !namesPeer {
			t.Errorf("only the JVM's peers should be skipped: %s", line)
		}
		if strings.HasPrefix(line, leftOut) && os.Getenv(testservers.RequireVar) != "" {
			t.Error(line)
		}
	}
}

func TestMeasuresWithoutTheirServerAreLeftOut(t *testing.T) {
	t.Setenv(kafkatest.AddrVar, "")
	t.Setenv(postgrestest.URLVar, "")
	out := report(t, "-only", "^(kafka|postgres)-")
	for want, times := range map[string]int{leftOut: 6, kafkatest.AddrVar: 4, postgrestest.URLVar: 2} {
		if strings.Count(out, want) != times {
			t.Errorf("want %q %d times in:\n%s", want, times, out)
		}
	}
}

func TestWrongOutputsAreRefused(t *testing.T) {
	for sink, variable := range map[string]string{byAtLeastOnce: kafkatest.AddrVar, byPostgres: postgrestest.URLVar} {
		t.Run(sink, func(t *testing.T) {
			// One order is repeated and one is lost, so the count is right.
			_, err := timeWriting(sink, testservers.Need(t, variable, "a server"), 10, func(out connectors.Output) error {
				return errors.Join(out.Bare(9), out.Bare(1))
			})
			if err == nil || !strings.Contains(err.Error(), "got 10 orders with the checksum") {
				t.Errorf("got %v, want an error about the checksum", err)
			}
		})
	}
}

func TestOnlyTopocIsProfiled(t *testing.T) {
	dir := t.TempDir()
	report(t, "-tiny", "-only", "^chain$", "-cpuprofile", dir)
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	if err != nil || len(files) != 1 || filepath.Base(files[0]) != "chain.topoc.1.prof" {
		t.Errorf("profiles = %v, %v", files, err)
	}
}

func TestWrongResultsAreRefused(t *testing.T) {
	lossy := summing(func(n int64) (tally.Sum, error) { return pipe.Loop(n - 1), nil })
	e := &env{options: options{tiny: true, rounds: 1}}
	if _, err := (measure{}).interleave([]contender{e.speed("lossy", 1, lossy)}, e.options); err == nil {
		t.Error("a lost tuple went unnoticed")
	}
	reference := wordcount.NewReference([]string{"a b a"})
	for _, wrong := range []string{"a b", "a a", "a b a c"} {
		if reference.Check(wordcount.Loop([]string{wrong}, 2), 2) == nil {
			t.Errorf("the counts of %q went unnoticed", wrong)
		}
	}
}

func TestRatiosPairTheRounds(t *testing.T) {
	tab := table{contenders: []contender{{name: "a"}, {name: "b"}}, ratios: []ratio{{"a", "b", atLeast(3)}}}
	var out strings.Builder
	err := tab.print(&out, "m", map[string]*result{"a": {figures: []float64{2, 30, 8}}, "b": {figures: []float64{1, 3, 4}}})
	if want := "| a / b | 2.00 | 2.00-10.0 | at least 3 | **no** |"; err != nil || !strings.Contains(out.String(), want) {
		t.Errorf("got %v and\n%s\nwant %s", err, &out, want)
	}
}

func TestNexmarkRefusesAWrongChecksum(t *testing.T) {
	q := nexmark.Q8
	q.Loop = func(n int64) nexmark.Result {
		result := nexmark.Q8.Loop(n)
		result.Checksum++
		return result
	}
	err := measure{"m", nexmarkSpeed(q, 1)}.take(options{tiny: true, rounds: 1}, record{}, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("got %v, want an error about the checksum", err)
	}
}

func TestNexmarkMeanIsGeometric(t *testing.T) {
	taken := record{}
	for i, speeds := range [][]float64{{1, 3}, {1, 3}, {1, 3}, {4, 3}, {8, 3}} {
		taken["nexmark-"+nexmark.Queries[i].Name] = map[string]*result{byTopoc: {figures: speeds}, byLoop: {figures: []float64{1, 1}}}
	}
	var out strings.Builder
	err := measure{"m", nexmarkMean}.take(options{rounds: 2}, taken, &out)
	if want := "| topoc / single loop | 2.50 | 2.00-3.00 |"; err != nil || !strings.Contains(out.String(), want) {
		t.Errorf("got %v and\n%s\nwant %s", err, &out, want)
	}
}
