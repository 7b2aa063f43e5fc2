package engine

import (
	"fmt"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// Advance raises the watermark of a bolt's timed inputs.
func (h *Harness) Advance(watermark time.Time) error {
	t := h.task
	if t.time == nil || t.time.source != nil {
		return fmt.Errorf("%s has no timed input", t.failures.task)
	}
	if watermark.Before(t.Watermark()) {
		return fmt.Errorf("the watermark of %s is %s, and cannot go back to %s", t.failures.task, stamp(t.Watermark()), stamp(watermark))
	}
	return h.do(func() {
		if !watermark.IsZero() {
			t.time.greatest = max(t.time.greatest, eventtime.Nearest(watermark))
			t.time.advance(eventtime.Nearest(watermark))
		}
		t.work.settle()
	})
}

// endTime is for a drain.
func (h *Harness) endTime() {
	if c := h.task.time; c != nil && c.source == nil {
		c.advance(eventtime.End)
		h.task.work.settle()
	}
}

// deliverTimed is for a tuple that no sender has checked. Those of one sender that
// has splits keep their order.
func deliverTimed[T any](to *subscriber[T], tuple T, at time.Time, from *stage) error {
	t := to.task
	switch {
	case eventtime.Of(at) == eventtime.Beginning:
		return fmt.Errorf("no source would send that tuple to %s: %s", t.failures.task, describeBadTime(at))
	case at.Before(t.Watermark()):
		return fmt.Errorf("no source would send that tuple to %s: its time %s is behind the watermark %s", t.failures.task, stamp(at), stamp(t.Watermark()))
	}
	l := to.newTimedLink(from)
	if source, _ := from.splitSource(); source != nil {
		l.OnOrigin(source.Name)
	}
	t.time.greatest = max(t.time.greatest, eventtime.Of(at))
	l.Consume([]T{tuple}, link.SenderID(from.first))
	return nil
}
