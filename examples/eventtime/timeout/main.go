// Timeout reports the orders that are not paid within 15 minutes.
//
//	timeout events.csv
package main

//go:generate go tool topoc generate

import (
	"context"
	"flag"
	"fmt"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func main() { topo.Main(NewTimeout(&app{})) }

type app struct{}

func (*app) NewEvents(t *EventsTask) (topo.Spout, error) {
	return file.CSV(t.Task, t.Out.Event, flag.Args())
}

func (*app) NewWatch(t *WatchTask) (WatchBolt, error) { return watch{t}, nil }

type watch struct{ *WatchTask }

func (w watch) OnEvent(_ context.Context, e Event) error {
	switch e.Step {
	case StepPlaced:
		w.Timers.Deadline.Set(e.At.Add(15 * time.Minute))
	case StepPaid:
		w.Timers.Deadline.Clear()
	}
	return nil
}

func (w watch) FireDeadline(_ context.Context, order string, at time.Time) error {
	w.Out.Unpaid.Emit(Unpaid{Order: order, Due: at})
	return nil
}

func (*app) NewReport(*ReportTask) (ReportBolt, error) {
	return ReportFunc(func(_ context.Context, u Unpaid) error {
		fmt.Println(u.Due.Format(time.TimeOnly), u.Order, "is not paid")
		return nil
	}), nil
}
