package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"
)

const (
	windowLength = 10 * time.Second
	// grace is how long a window stays open after its end, in event time.
	grace = 5 * time.Second
)

func windowOf(t time.Time) int64 { return t.Truncate(windowLength).Unix() }

// NewLookup also decides what is late. Each task sees its share of the stream in
// order, so it decides the same after a crash, however far ahead the others are.
func (a app) NewLookup(t *LookupTask) (LookupBolt, error) {
	campaigns := slices.Compact(slices.Sorted(maps.Values(a.campaigns)))
	return LookupFunc(func(_ context.Context, e Event) error {
		campaign, known := a.campaigns[e.Ad]
		if !known {
			return fmt.Errorf("no campaign has the ad %q", e.Ad)
		}
		if windowOf(e.Time) < t.State.Mark.Get() {
			return errors.New("the event is late: its window has closed")
		}
		t.Out.Update.Emit(Update{Campaign: campaign, Kind: KindView, Window: windowOf(e.Time)})

		if mark := windowOf(e.Time.Add(-grace)); mark > t.State.Mark.Get() {
			t.State.Mark.Set(mark)
			for _, campaign := range campaigns { // the quiet ones too
				t.Out.Update.Emit(Update{Campaign: campaign, Kind: KindMark, Window: mark, Sender: int32(t.Index())})
			}
		}
		return nil
	}), nil
}

// NewCount emits a window when the slowest sender has passed it, or the input ends.
func (app) NewCount(t *CountTask) (CountBolt, error) {
	emitBefore := func(end int64, name string, c *Campaign) {
		for _, window := range slices.Sorted(maps.Keys(c.Views)) {
			if window < end {
				t.Out.Count.Emit(Count{Campaign: name, Window: time.Unix(window, 0).UTC(), Views: c.Views[window]})
				delete(c.Views, window)
			}
		}
	}
	t.OnDrain(func(context.Context) error {
		for name, c := range t.State.Campaign.All() {
			emitBefore(math.MaxInt64, name, c)
		}
		return nil
	})
	senders := len(t.Tasks("lookup"))
	return CountFunc(func(_ context.Context, u Update) error {
		c := t.State.Campaign.Current()
		if c.Views == nil {
			c.Views = map[int64]int64{}
		}
		if c.Marks == nil {
			c.Marks = map[int32]int64{}
		}
		if u.Kind == KindView {
			c.Views[u.Window]++
			return nil
		}
		c.Marks[u.Sender] = u.Window
		if len(c.Marks) == senders {
			emitBefore(slices.Min(slices.Collect(maps.Values(c.Marks))), u.Campaign, c)
		}
		return nil
	}), nil
}
