package main

import (
	"net/url"
	"slices"
	"sync"
)

// A frontier holds the URLs that are yet to be fetched. Its queue has no bound:
// if track could block on the spout, backpressure would close into a deadlock.
type frontier struct {
	hosts []string // no link to any other is followed

	mu    sync.Mutex
	seen  map[string]bool
	queue []Link
	open  int // queued, or in the topology
}

func newFrontier(hosts []string, seed string) *frontier {
	f := &frontier{hosts: hosts, seen: map[string]bool{}}
	f.add(seed)
	return f
}

// take empties the queue. The crawl is over when every link has been settled.
func (f *frontier) take() (links []Link, over bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	links, f.queue = f.queue, nil
	return links, f.open == 0
}

// settle records that one link has been dealt with, and what it led to.
func (f *frontier) settle(found []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, link := range found {
		f.add(link)
	}
	f.open--
}

func (f *frontier) add(link string) {
	u, err := url.Parse(link)
	if err != nil || u.Scheme != "http" || !slices.Contains(f.hosts, u.Host) {
		return
	}
	u.Fragment = ""
	if link = u.String(); !f.seen[link] {
		f.seen[link] = true
		f.queue = append(f.queue, Link{URL: link, Host: u.Host})
		f.open++
	}
}
