package main

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// quiet has one line for input, and then blocks.
type quiet struct {
	app
	bursts chan Burst
}

func (*quiet) NewLines(t *LinesTask) (topo.Spout, error) {
	var sent bool
	return topo.SpoutFunc(func(ctx context.Context) error {
		if sent {
			<-ctx.Done()
			return ctx.Err()
		}
		t.Out.Line.Emit(Line{Text: "disk full", At: time.Now()})
		sent = true
		return nil
	}), nil
}

func (q *quiet) NewReport(*ReportTask) (ReportBolt, error) {
	return ReportFunc(func(_ context.Context, b Burst) error {
		q.bursts <- b
		return nil
	}), nil
}

func TestTheLastBurstComesWithoutMoreInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := quiet{bursts: make(chan Burst, 1)}
		ctx, stop := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { ended <- NewArrival(&q).Run(ctx) }()
		time.Sleep(5 * time.Second)
		if len(q.bursts) != 0 {
			t.Error("the burst came before it was over")
		}
		time.Sleep(3 * time.Second)
		if len(q.bursts) != 1 {
			t.Error("the burst has not come")
		}
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
}
