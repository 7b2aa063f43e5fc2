package engine

import (
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// addTime may be called from any goroutine.
func (s *taskShare) addTime(t *Task) {
	s.Held, s.Timers, s.Windows = sumOf(t.meter.held), sumOf(t.meter.timers), int(t.meter.windows.Load())
	s.Waiting = t.spout != nil && t.chain.splits.isWaiting()
	c := t.time
	if c == nil {
		return
	}
	watermark := c.shownWatermark()
	if s.Timed, s.Late, s.WatermarkFinal = true, c.late.Load(), watermark == eventtime.End; !s.WatermarkFinal {
		s.Watermark = eventtime.Time(watermark)
	}
	if source := c.source; source != nil {
		source.set.locked(func() {
			now := time.Now()
			source.set.watchPlain(now)
			_, s.Slowest = source.slowest(now)
		})
	}
}

func sumOf(counters []*link.Counter) (sum int) {
	for _, c := range counters {
		sum += int(c.Load())
	}
	return sum
}
