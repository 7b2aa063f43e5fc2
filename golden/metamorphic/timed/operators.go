package timed

import (
	"reflect"
	"time"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

// HandleResult is the handler of each input from a window or a join.
func (b *Bolt) HandleResult(input int, result reflect.Value) error {
	in := b.plan.Inputs[input]
	if in.Stream.ResultOf.Kind == plan.Window {
		b.checkWindow(in, result)
	}
	return b.Handle(input, in.Stream.Reduce(plan.ValueOf(result), b.EventTime()), time.Time{})
}

// checkWindow requires bounds in UTC, and that each task's results come in the order of their ends.
func (b *Bolt) checkWindow(in *plan.Input, result reflect.Value) {
	start, _ := reflect.TypeAssert[time.Time](result.FieldByName("Start"))
	end, _ := reflect.TypeAssert[time.Time](result.FieldByName("End"))
	if start.Location() != time.UTC || end.Location() != time.UTC {
		b.violate("a %s is from %v to %v, which is not in UTC", in.Name(), start, end)
	}
	if !in.Ordered && b.run.restored[b.plan.Name] > 0 {
		return // a restored queue may hold the results of several former tasks, as if from one
	}
	if before := b.ends[b.Source()]; end.Before(before) {
		b.violate("a %s that ends at %v came after one that ends at %v", in.Name(), end, before)
	}
	b.ends[b.Source()] = end
}
