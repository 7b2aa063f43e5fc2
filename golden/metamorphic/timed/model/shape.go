package model

import (
	"time"
	_ "time/tzdata" // the machine may have none

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

// A shape finds the windows of a time, unless they are sessions.
type shape struct {
	*model
	*plan.Shape
	zone    *time.Location
	periods map[time.Time]span // by their first dates
}

func (m *model) newShape(s *plan.Shape) shape {
	zone, err := time.LoadLocation(s.Zone)
	if err != nil {
		panic(err)
	}
	return shape{m, s, zone, map[time.Time]span{}}
}

// windows files tuples under each window that has them, and keeps their order.
func (s shape) windows(events []*event) map[span][]*event {
	windows := map[span][]*event{}
	for _, e := range events {
		for _, window := range s.spans(e.At) {
			s.meet(onAWindowsStart, e.At.UnixNano() == window.start)
			s.meet(onAWindowsLastInstant, e.At.UnixNano() == window.end-1)
			windows[window] = append(windows[window], e)
		}
	}
	return windows
}

func (s shape) spans(t time.Time) (spans []span) {
	if s.Kind != plan.Tumbling && s.Kind != plan.Sliding {
		return []span{s.period(t)}
	}
	at, length, every := t.UnixNano(), int64(s.Length), int64(s.Every)
	for start := at / every * every; start+length > at; start -= every {
		if start <= at { // before 1970, the division rounds up
			spans = append(spans, span{start, start + length})
		}
	}
	return spans
}

// quarter divides the offset of every zone at the times that are drawn.
const quarter = 15 * time.Minute

// period walks both ways from a time, as long as the local calendar shows the same day, week or month.
func (s shape) period(t time.Time) span {
	date := s.firstDate(t)
	if known, ok := s.periods[date]; ok {
		return known
	}
	start, end := t.Truncate(quarter), t.Truncate(quarter)
	for s.firstDate(start.Add(-quarter)).Equal(date) {
		start = start.Add(-quarter)
	}
	for s.firstDate(end).Equal(date) {
		end = end.Add(quarter)
	}
	s.meet(unevenDay, s.Kind == plan.Days && end.Sub(start) != 24*time.Hour)
	s.periods[date] = span{start.UnixNano(), end.UnixNano()}
	return s.periods[date]
}

// firstDate names the period of a time.
func (s shape) firstDate(t time.Time) time.Time {
	year, month, day := t.In(s.zone).Date()
	date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	for s.Kind == plan.Weeks && date.Weekday() != time.Monday || s.Kind == plan.Months && date.Day() != 1 {
		date = date.Add(-24 * time.Hour)
	}
	return date
}
