package checkpoint

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// A TaskTime is the [EventTime] section of a task.
type TaskTime struct {
	Watermark Instant `json:"watermark"` // of a bolt's timed inputs
	Greatest  Instant `json:"greatest"`
	// Promised is nil, or a later watermark that the bolt has had and is still on its way to.
	Promised *Instant    `json:"promised,omitempty"`
	Splits   []SplitTime `json:"splits,omitempty"`
}

// A SplitTime is the event time of one split of a source.
type SplitTime struct {
	Connector RawText `json:"connector,omitempty"`
	ID        RawText `json:"id"`
	Newest    Instant `json:"newest"`
	Floor     Instant `json:"floor"`
}

// An Instant is an event time in Unix nanoseconds, which is stored as people read it.
type Instant int64

// The watermarks before the first tuple and after the last.
const (
	beginningOfTime Instant = math.MinInt64
	endOfTime       Instant = math.MaxInt64
)

func (at Instant) String() string {
	switch at {
	case beginningOfTime:
		return "none"
	case endOfTime:
		return "end"
	}
	return time.Unix(0, int64(at)).UTC().Format(time.RFC3339Nano)
}

// MarshalText implements [encoding.TextMarshaler].
func (at Instant) MarshalText() ([]byte, error) { return []byte(at.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (at *Instant) UnmarshalText(text []byte) error {
	for _, *at = range [...]Instant{beginningOfTime, endOfTime} {
		if at.String() == string(text) {
			return nil
		}
	}
	t, err := time.Parse(time.RFC3339Nano, string(text))
	*at = Instant(t.UnixNano())
	return err
}

// before leaves the beginning and the end of time as they are.
func (at Instant) before(lag time.Duration) Instant {
	if at == endOfTime {
		return at
	}
	return max(at, beginningOfTime+Instant(lag)) - Instant(lag)
}

// RawText is a name of any bytes. It is quoted, as in Go, where JSON would change it.
type RawText string

func (t RawText) String() string {
	if !utf8.ValidString(string(t)) || strings.HasPrefix(string(t), `"`) {
		return strconv.Quote(string(t))
	}
	return string(t)
}

// MarshalText implements [encoding.TextMarshaler].
func (t RawText) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *RawText) UnmarshalText(text []byte) (err error) {
	name := string(text)
	if strings.HasPrefix(name, `"`) {
		name, err = strconv.Unquote(name)
	}
	*t = RawText(name)
	return err
}
