package engine

import (
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
)

// longestRound bounds how long tuples stay in their sender. No result waits for that, but
// a window's figures do, and so does the memory of accumulators that grow.
const longestRound = 100 * time.Millisecond

// An anyCombiner is a [*combiner] of any types.
type anyCombiner interface {
	flush(watermark int64) (due int64)
	endRound()
}

// An edgeCombiner is a [*combiner] as its edge sees it.
type edgeCombiner[T any] struct {
	route   func(raw route[T]) route[T]
	quicken func(general route[T]) route[T]
}

// expectFlush is told of the last instant of each slice that a combiner opens.
func (c *taskTime) expectFlush(last int64) {
	c.flushAfter = min(c.flushAfter, last)
	if chain := c.task.chain; c.roundTimer == nil {
		c.roundTimer = time.AfterFunc(longestRound, func() { chain.raise(signalRound) })
	}
}

// flush comes before a watermark that is past flushAfter.
func (c *taskTime) flush(watermark int64) {
	c.flushAfter = eventtime.End
	for _, combiner := range c.combiners {
		c.flushAfter = min(c.flushAfter, combiner.flush(watermark))
	}
}

// endRounds sends all that the task has combined.
func (c *taskTime) endRounds() {
	if c == nil || c.roundTimer == nil {
		return
	}
	c.roundTimer.Stop()
	c.roundTimer, c.flushAfter = nil, eventtime.End
	for _, combiner := range c.combiners {
		combiner.endRound()
	}
}
