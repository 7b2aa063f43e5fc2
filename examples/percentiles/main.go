// Percentiles prints, for each minute, how long each route's requests took in the last five.
// It is a module of its own, so that topoc's does not need the sketch library.
//
//	percentiles requests.csv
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

func main() { topo.Main(NewPercentiles(&app{})) }

type app struct{}

func (*app) NewRequests(t *RequestsTask) (topo.Spout, error) {
	return file.CSV(t.Task, t.Out.Request, flag.Args())
}

func (*app) NewReport(*ReportTask) (ReportBolt, error) {
	return ReportFunc(func(_ context.Context, l Latency) error {
		p, err := l.Took.sketch().GetValuesAtQuantiles([]float64{0.5, 0.99})
		if err != nil {
			return err
		}
		fmt.Printf("%s %s: median %.3gs, p99 %.3gs\n", l.End.Format(time.TimeOnly), l.Route, p[0], p[1])
		return nil
	}), nil
}
