// Arrival prints a line once, with a count, however often it comes in five seconds.
//
//	tail -f app.log | arrival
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

func main() { topo.Main(NewArrival(&app{})) }

type app struct{}

func (*app) NewLines(t *LinesTask) (topo.Spout, error) {
	return file.Lines(t.Task, flag.Args(), func(text string) {
		t.Out.Line.Emit(Line{Text: text, At: time.Now()})
	})
}

func (*app) NewCollapse(t *CollapseTask) (CollapseBolt, error) { return collapse{t}, nil }

type collapse struct{ *CollapseTask }

func (c collapse) OnLine(_ context.Context, l Line) error {
	count := c.State.Count.Current()
	if *count++; *count == 1 {
		c.Timers.Flush.Set(l.At.Add(5 * time.Second))
	}
	return nil
}

func (c collapse) FireFlush(_ context.Context, text string, at time.Time) error {
	c.Out.Burst.Emit(Burst{Text: text, Count: *c.State.Count.Current(), At: at})
	c.State.Count.Delete(text)
	return nil
}

func (*app) NewReport(*ReportTask) (ReportBolt, error) {
	return ReportFunc(func(_ context.Context, b Burst) error {
		fmt.Println(b.Count, b.Text)
		return nil
	}), nil
}
