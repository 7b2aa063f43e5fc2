// Package stall sends 1 MiB tuples to a bolt that stops taking them for a while.
package stall

//go:generate go tool topoc generate

import (
	"context"
	"fmt"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const blobSize = 1 << 20

// Topoc sends n tuples. The bolt pauses after a quarter of them, when its queue
// has had the time to grow.
func Topoc(n int64, pause time.Duration) (tally.Sum, error) {
	a := &app{n: n, pause: pause}
	err := NewStall(a).Run(context.Background())
	return a.sum, err
}

type app struct {
	n     int64
	pause time.Duration
	sum   tally.Sum
}

func (a *app) NewSource(t *SourceTask) (topo.Spout, error) {
	blob := Blob{Data: make([]byte, blobSize)}
	return topo.SpoutFunc(func(context.Context) error {
		if blob.Number == a.n {
			return topo.ErrDone
		}
		blob.Data[blobSize-1] = byte(blob.Number)
		t.Out.Blob.Emit(blob)
		blob.Number++
		return nil
	}), nil
}

func (a *app) NewSink(*SinkTask) (SinkBolt, error) {
	return SinkFunc(func(_ context.Context, b Blob) error {
		if b.Number == a.n/4 {
			time.Sleep(a.pause)
		}
		if len(b.Data) != blobSize || b.Data[blobSize-1] != byte(b.Number) {
			return fmt.Errorf("tuple %d arrived changed", b.Number)
		}
		a.sum.Add(b.Number, 1)
		return nil
	}), nil
}
