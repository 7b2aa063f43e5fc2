package eventtime

import "time"

// A Unit is the length of a calendar window.
type Unit string

// The units. A week starts on Monday.
const (
	Day   Unit = "day"
	Week  Unit = "week"
	Month Unit = "month"
)

type calendar struct {
	unit Unit
	zone *time.Location
	err  error
}

// Calendar returns the shape of a zone's days, weeks or months. The empty zone is UTC.
func Calendar(unit Unit, zone string) Shape {
	c := &calendar{unit: unit}
	if c.zone, c.err = time.LoadLocation(zone); c.err != nil {
		c.zone = time.UTC
	}
	return Shape{calendar: c}
}

// bounds returns the window that has a time, in UTC. Where the clocks go back across
// midnight, the minutes that show the old date again are in the new day's window.
func (c *calendar) bounds(at int64) (start, end time.Time) {
	t := Time(at)
	year, month, day := t.In(c.zone).Date()
	date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	months, days := 0, 1
	switch c.unit {
	case Week:
		date, days = date.AddDate(0, 0, -(int(date.Weekday())+6)%7), 7
	case Month:
		date, months, days = date.AddDate(0, 0, 1-day), 1, 0
	case Day:
	}
	for end = c.firstInstant(date); !end.After(t); end = c.firstInstant(date) {
		start, date = end, date.AddDate(0, months, days)
	}
	return start, end
}

// firstInstant returns when the zone's clocks first show a date, or a later one.
// time.Date would pick either side of a midnight that is skipped or comes twice.
func (c *calendar) firstInstant(date time.Time) time.Time {
	for t := date.Add(-24 * time.Hour); ; {
		local := t.In(c.zone)
		_, offset := local.Zone()
		_, change := local.ZoneBounds()
		if !change.IsZero() && !change.After(t) {
			change = t.Add(24 * time.Hour) // ZoneBounds ends a far leap year a day early
		}
		switch midnight := date.Add(-time.Duration(offset) * time.Second); {
		case midnight.Before(t):
			return t
		case change.IsZero() || midnight.Before(change):
			return midnight
		}
		t = change.UTC()
	}
}
