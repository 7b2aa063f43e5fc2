// Package link has the workloads that need two worker processes.
package link

//go:generate go tool topoc generate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// BlobSize is the payload of a tuple or message.
const BlobSize = 64 << 10

// A stream makes and checks numbered payloads, for topoc and bare NATS alike.
type stream struct {
	n, next int64
	span    tally.Span
}

func (s *stream) fill(data []byte) {
	data[BlobSize-1] = byte(s.next)
	s.next++
}

func (s *stream) check(data []byte) error {
	if len(data) != BlobSize || data[BlobSize-1] != byte(s.next) {
		return fmt.Errorf("payload %d is missing or changed", s.next)
	}
	if s.next++; s.next == s.n {
		s.span.End = time.Now()
	}
	return nil
}

// Topoc is one of two workers, of which one sends the other n payloads.
func Topoc(n int64, cluster topo.Option) (tally.Span, error) {
	a := &app{stream: stream{n: n}}
	err := NewLink(a).Run(context.Background(), cluster)
	if err == nil && a.next != n {
		err = fmt.Errorf("handled %d payloads, want %d", a.next, n)
	}
	return a.span, err
}

type app struct {
	stream
	placed bool
}

func (a *app) place() error {
	if a.placed {
		return errors.New("the source and the sink are on one worker")
	}
	a.placed = true
	return nil
}

func (a *app) NewSource(t *SourceTask) (topo.Spout, error) {
	data := make([]byte, BlobSize)
	return topo.SpoutFunc(func(context.Context) error {
		switch a.next {
		case a.n:
			return topo.ErrDone
		case 0:
			a.span.Start = time.Now()
		}
		a.fill(data)
		t.Out.Blob.Emit(Blob{Data: data})
		return nil
	}), a.place()
}

func (a *app) NewSink(*SinkTask) (SinkBolt, error) {
	return SinkFunc(func(_ context.Context, b Blob) error { return a.check(b.Data) }), a.place()
}
