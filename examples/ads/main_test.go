package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topotest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// plainly works out the rows of both files in one loop.
func plainly(events []string) (counts, rejected []string) {
	views := map[string]int{}
	var newest time.Time
	for i, text := range events {
		var e map[string]string
		var ad int
		err := json.Unmarshal([]byte(text), &e)
		_, _ = fmt.Sscanf(e["ad_id"], "ad-%d", &ad) // only a malformed event has none
		at, _ := time.Parse(time.RFC3339, e["event_time"])
		reject := func(reason string) { rejected = append(rejected, fmt.Sprint(i+1, " ", text, " ", reason)) }
		switch {
		case err != nil:
			reject(err.Error())
		case e["event_type"] == "":
			reject("an event needs ad_id, event_type and event_time")
		case at.Year() > 2200:
			reject("the event is from the future")
		case newest.Sub(at) > 5*time.Second:
			reject("the event is late")
		default:
			if at.After(newest) {
				newest = at
			}
			if e["event_type"] == "view" && ad < 1000 {
				views[fmt.Sprintf("campaign-%d %d", ad/10, at.Unix()/10*10)]++
			} else if e["event_type"] == "view" {
				reject(fmt.Sprintf("no campaign has the ad %q", e["ad_id"]))
			}
		}
	}
	for key, n := range views {
		counts = append(counts, fmt.Sprint(key, " ", n))
	}
	return counts, rejected
}

func checkFile[T any](t *testing.T, path string, want []string, show func(T) string) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	var got []string
	for line := range bytes.Lines(data) {
		var row T
		must(t, json.Unmarshal(line, &row))
		got = append(got, show(row))
	}
	slices.Sort(got)
	slices.Sort(want)
	if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
		t.Errorf("%s, of %d rows (-want +got):\n%s", path, len(want), diff)
	}
}

func checkResults(t *testing.T, dir string) {
	t.Helper()
	counts, rejected := plainly(makeEvents())
	checkFile(t, filepath.Join(dir, "counts.jsonl"), counts, func(c Count) string {
		return fmt.Sprint(c.Campaign, " ", c.Start.Unix(), " ", c.Views)
	})
	checkFile(t, filepath.Join(dir, "rejects.jsonl"), rejected, func(f topo.Failed[Message]) string {
		return fmt.Sprint(f.Tuple.Sequence, " ", f.Tuple.Text, " ", f.Err)
	})
}

func TestResultsMatchAPlainComputation(t *testing.T) {
	server, err := serveEvents(t.Context(), t.TempDir())
	must(t, err)
	defer server.Shutdown()
	js, err := connect(server.ClientURL())
	must(t, err)
	defer js.Conn().Close()

	topotest.EachMode(t, func(t *testing.T, mode topo.Option) {
		a := &app{js: js, campaigns: campaignsByAd(), dir: t.TempDir()}
		must(t, NewAds(a).Run(t.Context(), mode))
		checkResults(t, a.dir)
	})
}

func TestAWindowWaitsForTheWatermark(t *testing.T) {
	count := topotest.Start(t, NewAds(&app{}), "count")
	start, end := time.Unix(10, 0), time.Unix(20, 0)
	expect := func(watermark time.Time, want ...Count) {
		t.Helper()
		must(t, count.Advance(watermark))
		if diff := cmp.Diff(want, topotest.Emitted[Count](count), cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	}
	last := end.Add(-time.Nanosecond)
	must(t, topotest.Send(count, View{Campaign: "c", Time: end}, View{Campaign: "c", Time: start}))
	expect(last)
	must(t, topotest.Send(count, View{Campaign: "c", Time: last}))
	expect(end, Count{Campaign: "c", Start: start, End: end, Views: 2})
	expect(end.Add(time.Second))
}
