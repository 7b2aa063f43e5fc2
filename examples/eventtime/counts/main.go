// Counts gives a sensor's last three readings after every second one.
//
//	counts readings.csv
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

func main() { topo.Main(NewCounts(&app{})) }

type app struct{}

const length, every = 3, 2

func (*app) NewBatch(t *BatchTask) (BatchBolt, error) {
	return BatchFunc(func(_ context.Context, r Reading) error {
		recent := t.State.Recent.Current()
		recent.Values = append(recent.Values, r.Value)
		if len(recent.Values) > length {
			recent.Values = recent.Values[1:]
		}
		if recent.Fresh++; recent.Fresh == every {
			recent.Fresh = 0
			t.Out.Batch.Emit(Batch{Sensor: r.Sensor, Values: recent.Values, At: r.At})
		}
		return nil
	}), nil
}

func (*app) NewReadings(t *ReadingsTask) (topo.Spout, error) {
	return file.CSV(t.Task, t.Out.Reading, flag.Args())
}

func (*app) NewReport(*ReportTask) (ReportBolt, error) {
	return ReportFunc(func(_ context.Context, b Batch) error {
		fmt.Println(b.At.Format(time.TimeOnly), b.Sensor, b.Values)
		return nil
	}), nil
}
