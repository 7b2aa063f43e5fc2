package engine

import (
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// A taskTime is the event time of a task that takes or emits a timed stream. Any
// other has nil. It belongs to the chain's goroutine; others only read its counters.
type taskTime struct {
	_ cacheLinePad
	// now is the time of the tuple or timer being handled, or Beginning. For a tuple
	// straight from a link, which may never be asked for it, tuple points to it instead.
	now   int64
	tuple *time.Time
	// origin names the split that the tuple being handled comes from, if that is known.
	origin string
	lag    time.Duration
	task   *Task

	// The watermark that the task sends.
	sent  link.WatermarkSlot
	fused []*taskTime
	// No watermark after flushAfter is sent until the combiners have sent their slices before it.
	flushAfter int64
	combiners  []anyCombiner
	roundTimer *time.Timer // nil while they hold nothing

	source *sourceTime // nil unless it is one; the rest is then unused

	// watermark is that of the timed inputs.
	watermark link.Instant
	links     eventtime.Least
	linkCount int
	// greatest is the greatest time of the sources upstream, once the watermark is End.
	greatest int64
	// progress is the watermark, except while the agenda works its way up to that.
	progress int64
	holds    eventtime.Holds // of background work
	agenda   *agenda         // nil if nothing waits for the watermark
	// deferred is a watermark that waits behind the task's queued tuples, and
	// promised the highest that any task of the bolt had before the restore.
	deferred, promised int64

	late link.Counter
	_    cacheLinePad
}

func newTaskTime(t *Task) *taskTime {
	if !t.stage.isTimed() {
		return nil
	}
	const none = eventtime.Beginning
	return &taskTime{task: t, lag: t.stage.Watermark.Lag, now: none, greatest: none, progress: none, deferred: none, promised: none, flushAfter: eventtime.End}
}

// Watermark returns that of a bolt's timed inputs, or a source's own.
func (t *Task) Watermark() time.Time {
	if t.time == nil {
		return time.Time{}
	}
	return eventtime.Time(t.time.shownWatermark())
}

// EventTime returns the time of the tuple or timer being handled.
func (t *Task) EventTime() time.Time {
	return eventtime.Time(t.time.eventTime())
}

// shownWatermark may be called from any goroutine.
func (c *taskTime) shownWatermark() int64 {
	if c.source != nil {
		return c.sent.Load()
	}
	return c.watermark.Load()
}

// start sends the watermark that the task was restored with.
func (c *taskTime) start() {
	if c != nil && c.source == nil {
		c.catchUp()
	}
}

// advance takes a watermark of the timed inputs.
func (c *taskTime) advance(watermark int64) {
	switch {
	case watermark <= c.watermark.Own():
	case c.task.queued > 0:
		c.deferred = watermark
	default:
		c.watermark.Set(watermark)
		c.catchUp()
	}
}

// isBehind reports whether the agenda has stopped short of the watermark.
func (c *taskTime) isBehind() bool { return c != nil && c.agenda != nil && c.agenda.isPaused }

// catchUp handles what the watermark has passed, and sends the watermark on.
func (c *taskTime) catchUp() {
	if c.task.life.isAborted() {
		return // or timers would take a tuple that has failed for one that never came
	}
	if c.agenda == nil || c.agenda.run() {
		c.reach(c.watermark.Own())
	}
}

// reach says that the bolt has handled everything before a time.
func (c *taskTime) reach(progress int64) {
	c.progress = progress
	c.send(eventtime.Before(c.withinInput(min(progress, c.holds.Least())), c.lag), c.greatest)
}

// withinInput lowers a watermark that is on its way from the greatest time to the end.
func (c *taskTime) withinInput(watermark int64) int64 {
	if watermark != eventtime.End && c.watermark.Own() == eventtime.End && c.task.stage.time.feedsTimer {
		// A timer must know that the input has ended before it goes past its greatest time.
		// Without one, receivers are spared holding all that comes after that.
		return min(watermark, c.greatest)
	}
	return watermark
}

// send passes a watermark on, unless that has been done. greatest counts only with End.
func (c *taskTime) send(watermark, greatest int64) {
	if watermark <= c.sent.Own() {
		return
	}
	if watermark > c.flushAfter {
		c.flush(watermark)
	}
	if watermark == eventtime.End {
		c.sent.Greatest.Set(greatest)
	}
	c.sent.Set(watermark)
	for _, to := range c.fused {
		if watermark == eventtime.End {
			to.greatest = max(to.greatest, greatest)
		}
		to.advance(watermark)
	}
}

// eventTime returns the time of what is being handled, for a task of any kind.
func (c *taskTime) eventTime() int64 {
	if c == nil {
		return eventtime.Beginning
	}
	if c.tuple != nil {
		return c.tuple.UnixNano() // its sender has checked the bounds
	}
	return c.now
}

// hold keeps the watermark that a bolt sends from passing what it is handling, until release.
func (c *taskTime) hold() *eventtime.Hold {
	switch {
	case c == nil || c.source != nil:
		return nil
	case c.eventTime() != eventtime.Beginning:
		return c.holds.Add(c.eventTime())
	default:
		return c.holds.Add(c.progress)
	}
}

// continueAt and leave bracket a continuation of background work.
func (c *taskTime) continueAt(eventTime int64) {
	if c != nil && c.source == nil {
		c.now, c.origin = eventTime, ""
	}
}

func (c *taskTime) leave() {
	if c != nil {
		c.now, c.tuple = eventtime.Beginning, nil
	}
}

func (c *taskTime) release(hold *eventtime.Hold) {
	if hold != nil {
		c.holds.Remove(hold)
		c.catchUp()
	}
}
