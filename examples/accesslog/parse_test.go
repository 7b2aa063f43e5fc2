package main

import (
	"testing"
	"time"
)

const request = ` [03/Mar/2026:11:00:00 +0100] "GET / HTTP/1.1" 404 153`

func TestStockFormats(t *testing.T) {
	const combined = request + ` "-" "curl/8.5.0"`
	for line, client := range map[string]string{
		`192.0.2.1 - -` + request:                                "192.0.2.1",
		`192.0.2.1 ann Ann Lee` + combined:                       "192.0.2.1",
		`192.0.2.1 - ""` + combined + ` 78 412`:                  "192.0.2.1",
		`192.0.2.1 - 10.0.0.1 - [x]` + combined:                  "192.0.2.1",
		`192.0.2.1 - -` + combined + ` "198.51.100.7, 10.0.0.1"`: "192.0.2.1",
		`2001:db8::80 - Ann Lee` + combined:                      "2001:db8::80",
		`unix: - -` + combined:                                   "unix:",
		`example.com:443 192.0.2.1 - -` + combined:               "192.0.2.1",
		`example.com:443 pc.example.org - Ann Lee` + combined:    "pc.example.org",
		`127.0.1.1:80 192.0.2.1 - -` + combined:                  "192.0.2.1",
		`fe80::1:80 2001:db8::1 - -` + combined:                  "2001:db8::1",
		`example.com 192.0.2.1 - -` + request:                    "192.0.2.1",
	} {
		want := Request{Client: client, Time: time.Date(2026, 3, 3, 10, 0, 0, 0, time.UTC), Status: 404, Bytes: 153}
		if got, err := parseRequest(line); err != nil || got != want {
			t.Errorf("%s: got %+v and %v", line, got, err)
		}
	}
}

func TestUnclearClientIsRejected(t *testing.T) {
	for _, start := range []string{
		"198.51.100.7, 192.0.2.1 - -",
		"198.51.100.7 192.0.2.1 - -",
		"example.com pc.example.org - -",
		"Mar  3 10:00:00 web nginx: 192.0.2.1 - -",
		"\x00\x00192.0.2.1 - -",
		"192.0.2.1",
	} {
		if got, err := parseRequest(start + request); err == nil {
			t.Errorf("%q: got %+v", start, got)
		}
	}
}
