// Crawler crawls a small site that it serves itself on loopback. It prints how
// many pages have each word, the URLs that failed, and a count of the outcomes.
//
// The frontier is memory that two components share. So the crawl must run in
// one process, and checkpoints cannot resume it.
package main

//go:generate go tool topoc generate

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"

	"github.com/topoc-dev/topoc/runtime/topo"
)

func main() {
	s := serveSite() // until the process exits
	topo.Main(NewCrawler(&app{
		frontier:  newFrontier(s.hosts, s.url(0, "/")),
		transport: &http.Transport{MaxIdleConnsPerHost: maxInFlight},
		out:       os.Stdout,
	}))
}

type app struct {
	frontier  *frontier
	transport http.RoundTripper
	out       io.Writer
}

func (a *app) NewFrontier(t *FrontierTask) (topo.Spout, error) {
	return topo.SpoutFunc(func(context.Context) error {
		links, over := a.frontier.take()
		switch {
		case over:
			return topo.ErrDone
		case len(links) == 0:
			return topo.ErrIdle
		}
		for _, link := range links {
			t.Out.Link.Emit(link)
		}
		return nil
	}), nil
}

func (a *app) NewIndex(t *IndexTask) (IndexBolt, error) {
	pages := map[string][]string{} // by word
	t.OnDrain(func(context.Context) error {
		for _, word := range slices.Sorted(maps.Keys(pages)) {
			fmt.Fprintf(a.out, "%q is on %d pages\n", word, len(pages[word]))
		}
		return nil
	})
	return IndexFunc(func(_ context.Context, d Document) error {
		slices.Sort(d.Words)
		for _, word := range slices.Compact(d.Words) {
			pages[word] = append(pages[word], d.URL)
		}
		t.Out.Status.Emit(Status{URL: d.URL, Outcome: OutcomeIndexed, Links: d.Links})
		return nil
	}), nil
}

// rejects gives each dead letter the status that the frontier waits for.
type rejects struct{ *RejectsTask }

func (*app) NewRejects(t *RejectsTask) (RejectsBolt, error) { return rejects{t}, nil }

func (r rejects) OnFailedLink(_ context.Context, f topo.Failed[Link]) error {
	reason := fmt.Sprintf("%s, after %d tries", f.Err, f.Attempts)
	r.Out.Status.Emit(Status{URL: f.Tuple.URL, Outcome: OutcomeFailed, Reason: reason})
	return nil
}

func (r rejects) OnFailedPage(_ context.Context, f topo.Failed[Page]) error {
	r.Out.Status.Emit(Status{URL: f.Tuple.URL, Outcome: OutcomeFailed, Reason: f.Err})
	return nil
}

func (a *app) NewTrack(t *TrackTask) (TrackBolt, error) {
	counts := map[Outcome]int{}
	var failures []Status
	t.OnDrain(func(context.Context) error {
		for _, s := range failures {
			fmt.Fprintf(a.out, "%s: %s\n", s.URL, s.Reason)
		}
		for _, outcome := range slices.Sorted(maps.Keys(counts)) {
			fmt.Fprintf(a.out, "%d %v\n", counts[outcome], outcome)
		}
		return nil
	})
	return TrackFunc(func(_ context.Context, s Status) error {
		counts[s.Outcome]++
		if s.Outcome == OutcomeFailed {
			failures = append(failures, s)
		}
		a.frontier.settle(s.Links)
		return nil
	}), nil
}
