package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

// An emitter sends a component's tuples and, if that is a source, judges them.
type emitter struct {
	*model
	sender *plan.Component
	// newest has the newest time of each split, over all the source's timed streams.
	newest map[int]time.Time
}

func (m *model) newEmitter(c *plan.Component) emitter { return emitter{m, c, map[int]time.Time{}} }

func (m *model) runSpout(c *plan.Component) {
	splits := slices.Clone(c.Splits)
	if c.Kind == plan.Connector { // a plain spout's are in the order of its tasks already
		slices.SortFunc(splits, func(a, b *plan.Split) int { return cmp.Compare(a.ID, b.ID) })
	}
	out := m.newEmitter(c)
	for rank, split := range splits {
		m.meet(emptySplit, len(split.Records) == 0)
		for i, record := range split.Records {
			out.emit(c.Read(record), place{split: rank, path: []int{i}})
		}
	}
}

// emit sends the tuples of one call, which is at the given place.
func (out emitter) emit(emissions []plan.Emission, call place) {
	for i, emission := range emissions {
		feed := plan.Feed{Stream: out.sender.Outputs[emission.Output]}
		e := event{Tuple: emission.Tuple, place: call.within(i)}
		if feed.IsTimed() && out.sender.IsSource() {
			e.place.source = out.sender.Name
			if watermark, late := out.judge(e); late {
				feed.Part, e.watermark = plan.Late, watermark
				out.Late[out.sender.Name]++
			}
		}
		out.send(out.sender, feed, e)
	}
}

// judge says whether a source's tuple is late, and against which watermark.
func (out emitter) judge(e event) (watermark time.Time, late bool) {
	newest, read := out.newest[e.place.split]
	if read {
		watermark = newest.Add(-out.sender.Lag)
	}
	year := e.At.UTC().Year()
	switch {
	case out.meet(zeroTime, e.At.IsZero()),
		out.meet(timeOutOfRange, year < 1678 || year > 2261),
		out.meet(timeAhead, out.sender.Ahead > 0 && e.At.Equal(plan.Future)),
		out.meet(behindLag, e.At.Before(watermark)):
		out.meet(lateBeforeWatermark, !read)
		return watermark, true
	}
	out.meet(exactlyOnLag, out.sender.Lag > 0 && e.At.Equal(watermark))
	out.meet(disorder, e.At.Before(newest))
	out.meet(before1970, year < 1970)
	if e.At.After(newest) {
		out.newest[e.place.split] = e.At
	}
	out.raiseGreatest(out.sender, e.At)
	return watermark, false
}
