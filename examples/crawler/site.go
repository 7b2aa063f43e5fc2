package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"time"
)

const articles = 300

var topics = strings.Fields("otters herons voles newts pike")

// A site is something to crawl: two hosts on loopback, and a third that they
// link to but that is no part of it.
type site struct {
	hosts   []string
	outside string
	servers []*httptest.Server

	mu   sync.Mutex
	hits map[string]int // by URL
}

func serveSite() *site {
	s := &site{hits: map[string]int{}}
	var hosts []string
	for range 3 {
		server := httptest.NewUnstartedServer(s)
		s.servers = append(s.servers, server)
		hosts = append(hosts, server.Listener.Addr().String())
	}
	s.hosts, s.outside = hosts[:2], "http://"+hosts[2]+"/"
	for _, server := range s.servers {
		server.Start()
	}
	return s
}

func (s *site) url(n int, path string) string { return "http://" + s.hosts[n%len(s.hosts)] + path }

func (s *site) article(n int) string { return s.url(n, fmt.Sprint("/article/", n)) }

func (s *site) hit(r *http.Request) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	url := "http://" + r.Host + r.URL.Path
	s.hits[url]++
	return s.hits[url]
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	hits := s.hit(r)
	switch r.URL.Path {
	case "/":
		links := strings.Fields("/moved /loop /away /gone /broken /flaky /torn /notes.txt #top mailto:nobody")
		for n := range articles / 2 {
			links = append(links, s.article(n))
		}
		writePage(w, "welcome", append(links, s.outside)...)
	case "/moved":
		http.Redirect(w, r, "/archive", http.StatusMovedPermanently)
	case "/archive":
		writePage(w, "otters", s.article(1))
	case "/loop":
		http.Redirect(w, r, "/loop", http.StatusFound)
	case "/away":
		http.Redirect(w, r, s.outside, http.StatusFound)
	case "/broken":
		http.Error(w, "out of order", http.StatusInternalServerError)
	case "/flaky":
		if hits <= 2 {
			http.Error(w, "try again", http.StatusServiceUnavailable)
			return
		}
		writePage(w, "welcome")
	case "/torn":
		fmt.Fprint(w, `<html><a href="/arti`)
	case "/notes.txt":
		fmt.Fprint(w, "plain text")
	default:
		n, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/article/"))
		if err != nil || n < 0 || n >= articles {
			http.NotFound(w, r)
			return
		}
		if n%3 == 0 {
			time.Sleep(100 * time.Millisecond)
		}
		twin := s.article((n + articles/2) % articles)
		writePage(w, topics[n%len(topics)]+" "+topics[n/7%len(topics)], twin, twin+"#end", s.url(0, "/"), s.outside)
	}
}

func writePage(w http.ResponseWriter, text string, links ...string) {
	fmt.Fprintf(w, "<html><body><p>%s</p>", text)
	for _, link := range links {
		fmt.Fprintf(w, `<a href="%s"></a><br>`, link)
	}
	fmt.Fprint(w, "</body></html>")
}
