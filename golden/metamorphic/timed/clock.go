package timed

import (
	"math"
	"time"
)

// final is the watermark at the end of the input.
var final = time.Unix(0, math.MaxInt64)

// A clockCheck holds a task to what Watermark and EventTime promise.
type clockCheck struct {
	*task
	watermark time.Time // the latest seen
	released  time.Time // of the latest ordered tuple or timer
}

// at checks what holds in any call, whose event time is now.
func (c *clockCheck) at(call string, now time.Time) {
	if got := c.EventTime(); !got.Equal(now) {
		c.violate("in %s, EventTime is %v and not %v", call, got, now)
	}
	watermark := c.Watermark()
	if watermark.Before(c.watermark) {
		c.violate("in %s, the watermark has gone back from %v to %v", call, c.watermark, watermark)
	}
	c.watermark = watermark
}

func (c *clockCheck) untimed(call string) { c.at(call, time.Time{}) }

func (c *clockCheck) unordered(call string, now time.Time) {
	if c.at(call, now); now.Before(c.watermark) {
		c.violate("%s of %v is behind the watermark, %v", call, now, c.watermark)
	}
}

func (c *clockCheck) ordered(call string, now time.Time) {
	switch c.at(call, now); {
	case !now.Before(c.watermark):
		c.violate("%s of %v came before the watermark, %v, had passed it", call, now, c.watermark)
	case now.Before(c.released):
		c.violate("%s of %v came after something of %v", call, now, c.released)
	case c.released.IsZero() && c.watermark.Before(final):
		c.run.early.Store(true)
	}
	c.released = now
}

func (c *clockCheck) drained() {
	if c.untimed("OnDrain"); c.plan.HasTimedInput() && !c.watermark.Equal(final) {
		c.violate("in OnDrain, the watermark is %v", c.watermark)
	}
}
