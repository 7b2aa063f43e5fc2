package main

import (
	"errors"
	"regexp"
	"strconv"
	"time"
)

const (
	timeLayout = "02/Jan/2006:15:04:05 -0700"
	quoted     = `"(?:[^"\\]|\\.)*"`
)

// The combined format is the common one, followed by the referrer and the user agent.
var logLine = regexp.MustCompile(`^(\S+) \S+ [^[]+ \[([^]]+)\] ` + quoted + ` (\d{3}) (\d+|-)(?: ` + quoted + ` ` + quoted + `)?$`)

func parseRequest(line string) (Request, error) {
	match := logLine.FindStringSubmatch(line)
	if match == nil {
		return Request{}, errors.New("not in the common or the combined log format")
	}
	client, stamp, code, size := match[1], match[2], match[3], match[4]
	if size == "-" {
		size = "0"
	}
	at, timeErr := time.Parse(timeLayout, stamp)
	status, statusErr := strconv.ParseInt(code, 10, 16)
	bytes, sizeErr := strconv.ParseInt(size, 10, 64)
	return Request{Client: client, Time: at.UTC(), Status: int16(status), Bytes: bytes}, errors.Join(timeErr, statusErr, sizeErr)
}
