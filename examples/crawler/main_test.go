package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topotest"
)

// plainCrawl works out from the site's plan, with no request and no parser,
// what becomes of each URL and how many pages have each word.
func plainCrawl(s *site) (outcomes map[string][]Outcome, pages map[string]int) {
	outcomes, pages = map[string][]Outcome{}, map[string]int{"welcome": 2, "otters": 1}
	for outcome, paths := range map[Outcome][]string{
		OutcomeIndexed:    {"/", "/archive", "/flaky"},
		OutcomeRedirected: {"/moved", "/loop", "/away"},
		OutcomeMissing:    {"/gone"},
		OutcomeNotHtml:    {"/notes.txt"},
		OutcomeFailed:     {"/broken", "/torn"},
	} {
		for _, path := range paths {
			outcomes[s.url(0, path)] = []Outcome{outcome}
		}
	}
	for n := range articles {
		outcomes[s.article(n)] = []Outcome{OutcomeIndexed}
		for i, topic := range topics {
			if i == n%len(topics) || i == n/7%len(topics) {
				pages[topic]++
			}
		}
	}
	return outcomes, pages
}

func TestCrawl(t *testing.T) {
	topotest.EachMode(t, func(t *testing.T, mode topo.Option) {
		s := serveSite()
		var out strings.Builder
		var statuses []Status
		a := &app{frontier: newFrontier(s.hosts, s.url(0, "/")), transport: &http.Transport{MaxIdleConnsPerHost: maxInFlight}, out: &out}
		err := NewCrawler(a).Run(t.Context(), mode, topotest.Collect(&statuses))
		for _, server := range s.servers {
			server.Close()
		}
		if err != nil {
			t.Fatal(err)
		}

		wantOutcomes, wantPages := plainCrawl(s)
		outcomes := map[string][]Outcome{}
		for _, status := range statuses {
			outcomes[status.URL] = append(outcomes[status.URL], status.Outcome)
		}
		if diff := cmp.Diff(wantOutcomes, outcomes); diff != "" {
			t.Errorf("outcomes (-want +got):\n%s", diff)
		}

		// The hits include those of the outside host, which must get none.
		wantHits := map[string]int{}
		for url := range wantOutcomes {
			wantHits[url] = 1
		}
		wantHits[s.url(0, "/broken")], wantHits[s.url(0, "/flaky")] = 3, 3
		if diff := cmp.Diff(wantHits, s.hits); diff != "" {
			t.Errorf("requests (-want +got):\n%s", diff)
		}

		wantLines := []string{
			s.url(0, "/broken") + ": 500 Internal Server Error, after 3 tries",
			fmt.Sprint(articles+3, " indexed"),
		}
		for word, n := range wantPages {
			wantLines = append(wantLines, fmt.Sprintf("%q is on %d pages", word, n))
		}
		for _, line := range wantLines {
			if !slices.Contains(strings.Split(out.String(), "\n"), line) {
				t.Errorf("no line %q in\n%s", line, &out)
			}
		}
	})
}

// slowHost answers in memory: at once for its home page, which links to 120
// others, and after a second for each of those.
type slowHost struct{ waiting atomic.Int32 }

func (h *slowHost) RoundTrip(r *http.Request) (*http.Response, error) {
	var links []string
	if r.URL.Path == "/" {
		for n := range 120 {
			links = append(links, fmt.Sprint("/", n))
		}
	} else {
		h.waiting.Add(1)
		time.Sleep(time.Second)
		h.waiting.Add(-1)
	}
	w := httptest.NewRecorder()
	writePage(w, "", links...)
	return w.Result(), nil
}

func TestFiftyRequestsInFlight(t *testing.T) {
	topotest.EachMode(t, func(t *testing.T, mode topo.Option) {
		synctest.Test(t, func(t *testing.T) {
			host := new(slowHost)
			a := &app{frontier: newFrontier([]string{"slow.test"}, "http://slow.test/"), transport: host, out: io.Discard}
			done := make(chan error)
			go func() { done <- NewCrawler(a).Run(t.Context(), mode) }()
			time.Sleep(time.Second / 2)
			for second, want := range []int32{50, 50, 20, 0} {
				if got := host.waiting.Load(); got != want {
					t.Errorf("in second %d: %d requests in flight, want %d", second, got, want)
				}
				time.Sleep(time.Second)
			}
			if err := <-done; err != nil {
				t.Error(err)
			}
		})
	})
}
