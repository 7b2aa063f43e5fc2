package model

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

func seconds(start, end int64) span { return span{second(start).UnixNano(), second(end).UnixNano()} }

func TestSlidingWindowsBefore1970(t *testing.T) {
	s := newModel().newShape(&plan.Shape{Kind: plan.Sliding, Length: 5 * time.Second, Every: 2 * time.Second})
	for at, want := range map[int64][]span{
		-1: {seconds(-2, 3), seconds(-4, 1)},
		-2: {seconds(-2, 3), seconds(-4, 1), seconds(-6, -1)},
		1:  {seconds(0, 5), seconds(-2, 3)},
	} {
		if got := s.spans(second(at)); !slices.Equal(got, want) {
			t.Errorf("second %d is in %v, want %v", at, got, want)
		}
	}
}

func TestCalendarWindows(t *testing.T) {
	for _, c := range []struct {
		kind                 plan.ShapeKind
		zone, at, start, end string
	}{
		{plan.Days, "Europe/Berlin", "2021-10-31 12:00", "2021-10-30 22:00", "2021-10-31 23:00"},
		{plan.Days, "America/Sao_Paulo", "2018-11-04 03:00", "2018-11-04 03:00", "2018-11-05 02:00"},
		{plan.Weeks, "", "1970-01-04 23:59", "1969-12-29 00:00", "1970-01-05 00:00"},
		{plan.Months, "America/Havana", "2020-11-30 12:00", "2020-11-01 04:00", "2020-12-01 05:00"},
	} {
		utc := func(text string) time.Time {
			at, err := time.Parse("2006-01-02 15:04", text)
			if err != nil {
				t.Fatal(err)
			}
			return at
		}
		got := newModel().newShape(&plan.Shape{Kind: c.kind, Zone: c.zone}).period(utc(c.at))
		if got != seconds(utc(c.start).Unix(), utc(c.end).Unix()) {
			t.Errorf("%v: got %v to %v", c, time.Unix(0, got.start).UTC(), time.Unix(0, got.end).UTC())
		}
	}
}

func TestASessionReachesOneGap(t *testing.T) {
	var events []*event
	for _, at := range []int64{0, 3, 7} {
		events = append(events, &event{Tuple: plan.Tuple{At: second(at)}})
	}
	got := newModel().sessions(events, 3*time.Second)
	if want := (map[span][]*event{seconds(0, 6): events[:2], seconds(7, 10): events[2:]}); !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}
