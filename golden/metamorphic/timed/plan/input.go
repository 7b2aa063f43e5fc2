package plan

import (
	"slices"
	"strconv"
	"time"
)

// A timeline is the span of event time that a topology's splits share.
type timeline struct {
	start time.Time
	span  time.Duration
	// unit is about the size of the lags and of the disorder.
	unit time.Duration
	// pauses leaves stretches with no records, and whole has every split cover all of the span.
	pauses, whole bool
}

// pause moves a time out of the stretch with no records that it may be in.
func (line timeline) pause(at time.Time) time.Time {
	if into := at.Sub(line.start) % (70 * line.unit); line.pauses && into > 58*line.unit {
		return at.Add(70*line.unit - into)
	}
	return at
}

// impossibleTimes are late in any split.
var impossibleTimes = []time.Time{
	{},
	time.Date(1500, 1, 1, 0, 0, 0, 0, time.UTC),
	time.Date(1678, 1, 1, 0, 0, 0, -1, time.UTC),
	time.Date(2262, 1, 1, 0, 0, 0, 0, time.UTC),
	time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC),
}

// Future is past the wall clock by more than any `ahead`. All other possible times are before it.
var Future = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

func (d *drawer) drawInput(records int) {
	line := timeline{unit: time.Second, span: min(time.Duration(records/Pick(d.Dice, 5, 10, 40))*time.Second, 20*time.Minute)}
	line.start = d.drawStart(line.span)
	d.fillSplits(line, records)
}

func (d *drawer) drawStart(span time.Duration) time.Time {
	return Pick(d.Dice,
		time.Date(2020, 2, 29, 12, 0, 0, 0, time.UTC),
		time.Date(1903, 12, 17, 10, 35, 0, 0, time.UTC),
		time.Unix(0, 0).Add(-span/2).Truncate(time.Second),
	)
}

func (d *drawer) fillSplits(line timeline, records int) {
	spouts := slices.DeleteFunc(slices.Clone(d.Components), func(c *Component) bool { return !c.IsSpout() })
	for _, spout := range spouts {
		ids := d.splitIDs(spout)
		if records >= Backfill {
			ids = ids[:min(len(ids), 2)]
		}
		full := d.Below(len(ids))
		for i, id := range ids {
			split, size := &Split{ID: id}, records/len(spouts)/len(ids)
			if i == full {
				size = max(size, records/8) // enough for a share in each run
			} else {
				size = Pick(d.Dice, 0, size/4, size, size, 2*size)
			}
			split.Records = d.drawRecords(spout, line, size)
			spout.Splits = append(spout.Splits, split)
		}
	}
}

func (d *drawer) splitIDs(spout *Component) (ids []string) {
	if spout.Kind == Connector {
		return some(d.Dice, 1+d.Below(6), "p1", "p10", "p2", "Q", "é", "a/b", "a.b")
	}
	for task := range Pick(d.Dice, 1, 2, 3, 3, 11) { // as text, 10 would sort before 2
		ids = append(ids, strconv.Itoa(task))
	}
	return ids
}

func (d *drawer) drawRecords(spout *Component, line timeline, size int) []Tuple {
	sources := slices.DeleteFunc(d.sources(), func(c *Component) bool { return c.Head() != spout })
	allLookAhead := !slices.ContainsFunc(sources, func(c *Component) bool { return c.Ahead == 0 })
	grain := Pick(d.Dice, line.unit, line.unit, line.unit/4, time.Nanosecond)
	// Some splits start after others, or end before them.
	start := line.start.Add(Pick(d.Dice, 0, 0, 0, line.span/3))
	span := Pick(d.Dice, line.span, line.span, line.span/2)
	if line.whole {
		start, span = line.start, line.span
	}

	records, newest := make([]Tuple, size), start.Truncate(grain)
	for i := range records {
		at := line.pause(start.Add(span / time.Duration(size) * time.Duration(i))).Truncate(grain)
		lag := Pick(d.Dice, sources...).Lag
		switch d.Below(20) {
		case 0, 1:
			at = newest.Add(-lag)
		case 2:
			at = newest.Add(-lag - time.Nanosecond)
		case 3, 4, 5, 6:
			at = at.Add(-time.Duration(d.Below(int(lag + 3*line.unit)))).Truncate(grain)
		case 7:
			at = at.In(india)
		}
		switch {
		case d.OneIn(60) || i == 0 && d.OneIn(4):
			at = Pick(d.Dice, impossibleTimes...)
		case allLookAhead && d.OneIn(40):
			at = Future
		case at.After(newest):
			newest = at
		}
		records[i] = Tuple{Key: drawKey(d.Dice), ID: d.Roll(), At: at}
	}
	return records
}
