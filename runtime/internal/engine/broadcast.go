package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Task 0's share of a broadcast state stands for all, because they are equal at each barrier:
//
//  1. Only the handlers of inputs grouped by all set it. Continuations may not,
//     since background work ends in a different order in each task.
//  2. Every task handles those tuples in one order: that of their one sending
//     task, or else that of their times.
//  3. Every task has handled as many of them. A barrier follows the same tuples on
//     each link of such an input, and brings every receiver the same watermark.

var errNotBroadcasting = errors.New("broadcast state can be set only in the handler of an input grouped by all, so that every task has the same value")

func (c *Component) hasBroadcastState() bool {
	return slices.ContainsFunc(c.States, func(s State) bool { return s.declaration().Broadcast })
}

// withBroadcast returns a handler that may set broadcast state, if its input is one that can.
func withBroadcast[T any](t *Task, input Input, handler Handler[T]) Handler[T] {
	if input.grouping() != All || !t.stage.hasBroadcastState() {
		return handler
	}
	return func(ctx context.Context, tuple T) error {
		t.current.isBroadcasting = true
		defer func() { t.current.isBroadcasting = false }()
		return handler(ctx, tuple)
	}
}

// maySetBroadcast may be called from background work, which runs while any handler does.
func (t *Task) maySetBroadcast() bool { return !t.work.isCaller() && t.current.isBroadcasting }

// checkBroadcasts holds the options to the rule that the compiler holds the source to.
func (p *plan) checkBroadcasts() error {
	for _, s := range p.stages {
		for _, input := range s.Inputs {
			if input.grouping() != All || input.isOrdered() || !s.hasBroadcastState() {
				continue
			}
			if from := p.sendersOf(input)[0]; from.count > 1 {
				return fmt.Errorf("parallelism of %s: it must be 1, and not %d, because bolt %s has broadcast state and takes %s from %s by all; "+
					"for its tasks to agree on tuples from several, that input must be ordered", from.chainHead().Name, from.count, s.Name, input.stream(), from.Name)
			}
		}
	}
	return nil
}
