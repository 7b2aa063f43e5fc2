// Merge prints the events of several CSV files in the order of their times.
//
//	merge a.csv b.csv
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

func main() { topo.Main(NewMerge(&app{})) }

type app struct{}

func (*app) NewEvents(t *EventsTask) (topo.Spout, error) {
	return file.CSV(t.Task, t.Out.Event, flag.Args())
}

func (*app) NewReport(*ReportTask) (ReportBolt, error) {
	return ReportFunc(func(_ context.Context, e Event) error {
		fmt.Println(e.At.Format(time.TimeOnly), e.Name)
		return nil
	}), nil
}

func (*app) NewStragglers(t *StragglersTask) (StragglersBolt, error) {
	return StragglersFunc(func(_ context.Context, late topo.Late[Event]) error {
		t.Logger().Warn("late", "name", late.Tuple.Name, "by", late.Watermark.Sub(late.Tuple.At))
		return nil
	}), nil
}
