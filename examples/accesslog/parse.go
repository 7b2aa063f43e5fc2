package main

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	timeLayout = "02/Jan/2006:15:04:05 -0700"
	quoted     = `"(?:[^"\\]|\\.)*"`
)

var (
	// The combined format adds the referrer and the user agent to the common one.
	// After those, nginx's main has X-Forwarded-For, and Apache's combinedio two sizes.
	logLine = regexp.MustCompile(`^(.+?) \[([^][]+)\] ` + quoted + ` (\d{3}) (\d+|-)` +
		`(?: ` + quoted + ` ` + quoted + `(?: ` + quoted + `| \d+ \d+)?)?\s*$`)

	host        = regexp.MustCompile(`^[\w.:%-]+$`)
	hostAndPort = regexp.MustCompile(`^[\w.:%*-]+:\d+$`)
)

func parseRequest(line string) (Request, error) {
	match := logLine.FindStringSubmatch(line)
	if match == nil {
		return Request{}, errors.New("not in the common, combined, vhost_combined or main log format")
	}
	client, stamp, code, size := clientOf(strings.Fields(match[1])), match[2], match[3], match[4]
	if !host.MatchString(client) {
		return Request{}, fmt.Errorf("cannot tell the client in %q", match[1])
	}
	if size == "-" {
		size = "0"
	}
	at, timeErr := time.Parse(timeLayout, stamp)
	status, statusErr := strconv.ParseInt(code, 10, 16)
	bytes, sizeErr := strconv.ParseInt(size, 10, 64)
	return Request{Client: client, Time: at.UTC(), Status: int16(status), Bytes: bytes}, errors.Join(timeErr, statusErr, sizeErr)
}

// clientOf finds the client among the words before the time, or returns "". They
// are the client, its identity (nearly always "-") and a user name that may have
// spaces. Apache's vhost_combined puts the virtual host and its port before them.
func clientOf(words []string) string {
	if len(words) < 3 {
		return ""
	}
	first, second := words[0], words[1]
	switch {
	case len(words) == 3:
		return first
	case isAddress(second) && (hostAndPort.MatchString(first) || host.MatchString(first) && !isAddress(first)):
		return second
	case hostAndPort.MatchString(first) && !isAddress(first): // an IPv6 address ends like a port
		return second
	case second == "-" || isAddress(first) && !isAddress(second) && words[2] != "-":
		return first
	}
	return ""
}

func isAddress(word string) bool {
	_, err := netip.ParseAddr(word)
	return err == nil
}
