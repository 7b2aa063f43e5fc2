package engine

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
)

// storedTime is what a checkpoint holds of a task's event time.
type storedTime struct {
	Watermark instant       `json:"watermark"` // of a bolt's timed inputs
	Greatest  instant       `json:"greatest"`
	Splits    []storedSplit `json:"splits,omitempty"`
}

type storedSplit struct {
	Connector rawText `json:"connector,omitempty"`
	ID        rawText `json:"id"`
	Newest    instant `json:"newest"`
	Floor     instant `json:"floor"`
}

func (c *taskTime) save() ([]byte, error) {
	stored := storedTime{Watermark: instant(c.watermark.Own()), Greatest: instant(c.greatest)}
	if s := c.source; s != nil {
		s.set.locked(func() {
			stored.Greatest = instant(s.splits.Newest())
			for own, split := range s.set.known {
				if newest, floor := s.splits.Times(own); own == s.own(split) && (max(newest, floor) != eventtime.Beginning || split == s.set.plain) {
					stored.Splits = append(stored.Splits, storedSplit{rawText(split.id.Connector), rawText(split.id.ID), instant(newest), instant(floor)})
				}
			}
		})
		slices.SortFunc(stored.Splits, func(a, b storedSplit) int {
			return cmp.Or(cmp.Compare(a.Connector, b.Connector), cmp.Compare(a.ID, b.ID))
		})
	}
	return json.Marshal(stored)
}

// An instant is an event time as people read it.
type instant int64

func (at instant) String() string {
	switch int64(at) {
	case eventtime.Beginning:
		return "none"
	case eventtime.End:
		return "end"
	}
	return stamp(eventtime.Time(int64(at)))
}

func (at instant) MarshalText() ([]byte, error) { return []byte(at.String()), nil }

func (at *instant) UnmarshalText(text []byte) error {
	for _, *at = range [...]instant{instant(eventtime.Beginning), instant(eventtime.End)} {
		if at.String() == string(text) {
			return nil
		}
	}
	t, err := time.Parse(time.RFC3339Nano, string(text))
	*at = instant(t.UnixNano())
	return err
}

// rawText is a name of any bytes. It is quoted, as in Go, where JSON would change it.
type rawText string

func (t rawText) String() string {
	if !utf8.ValidString(string(t)) || strings.HasPrefix(string(t), `"`) {
		return strconv.Quote(string(t))
	}
	return string(t)
}

func (t rawText) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

func (t *rawText) UnmarshalText(text []byte) (err error) {
	name := string(text)
	if strings.HasPrefix(name, `"`) {
		name, err = strconv.Unquote(name)
	}
	*t = rawText(name)
	return err
}
