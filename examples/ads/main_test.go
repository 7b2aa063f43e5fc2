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

// plainly works out the rows of both files in one loop. Its one clock agrees with
// those of the tasks, since the events are either well in time or far too late.
func plainly(events []string) (counts, rejected []string) {
	views := map[string]int{}
	var newest int64
	for i, text := range events {
		var e map[string]string
		var ad int
		malformed := json.Unmarshal([]byte(text), &e) != nil
		_, _ = fmt.Sscanf(e["ad_id"], "ad-%d", &ad) // only a malformed event has none
		at, _ := time.Parse(time.RFC3339, e["event_time"])
		window := at.Unix() / 10 * 10
		switch {
		case malformed || e["event_type"] == "" || at.Year() > 3000:
		case e["event_type"] != "view":
			continue
		case ad < 1000 && newest < window+15:
			newest = max(newest, at.Unix())
			views[fmt.Sprintf("campaign-%d %d", ad/10, window)]++
			continue
		}
		rejected = append(rejected, fmt.Sprint(i+1, " ", text))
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
		return fmt.Sprint(c.Campaign, " ", c.Window.Unix(), " ", c.Views)
	})
	checkFile(t, filepath.Join(dir, "rejects.jsonl"), rejected, func(f topo.Failed[Message]) string {
		return fmt.Sprint(f.Tuple.Sequence, " ", f.Tuple.Text)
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
		a := app{js: js, campaigns: campaignsByAd(), dir: t.TempDir()}
		must(t, NewAds(a).Run(t.Context(), mode))
		checkResults(t, a.dir)
	})
}

func TestAWindowWaitsForTheSlowestSender(t *testing.T) {
	count := topotest.Start(t, NewAds(app{}), "count")
	view := Update{Campaign: "c", Kind: KindView, Window: 10}
	mark := func(sender int32, window int64) Update {
		return Update{Campaign: "c", Kind: KindMark, Window: window, Sender: sender}
	}
	expect := func(want []Count, updates ...Update) {
		t.Helper()
		must(t, topotest.Send(count, updates...))
		if diff := cmp.Diff(want, topotest.Emitted[Count](count), cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	}
	expect(nil, view, mark(0, 90), view, mark(1, 20))
	expect(nil, mark(2, 10), view)
	expect([]Count{{Campaign: "c", Window: time.Unix(10, 0), Views: 3}}, mark(2, 20))
	expect(nil, mark(1, 90), mark(2, 90))
}
