package main

import (
	"context"
	"time"
)

// A counter keeps a ring of counts for each word, with one slot for each tick.
type counter struct {
	*CountTask
	rings map[string]*[windowTicks]int64
	slot  int
}

func (*app) NewCount(t *CountTask) (CountBolt, error) {
	c := &counter{CountTask: t, rings: map[string]*[windowTicks]int64{}}
	t.OnDrain(func(ctx context.Context) error { return c.Tick(ctx, time.Now()) })
	return c, nil
}

func (c *counter) OnWord(_ context.Context, w Word) error {
	ring := c.rings[w.Word]
	if ring == nil {
		ring = new([windowTicks]int64)
		c.rings[w.Word] = ring
	}
	ring[c.slot]++
	return nil
}

// Tick reports the window and moves it on. A word that has left it is reported
// one last time, as 0, so that rank forgets it too.
func (c *counter) Tick(context.Context, time.Time) error {
	c.slot = (c.slot + 1) % windowTicks
	for word, ring := range c.rings {
		var sum int64
		for _, n := range ring {
			sum += n
		}
		c.Out.Share.Emit(Share{Word: word, Count: sum})
		ring[c.slot] = 0
		if sum == 0 {
			delete(c.rings, word)
		}
	}
	return nil
}
