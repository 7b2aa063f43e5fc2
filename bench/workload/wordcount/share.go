package wordcount

import (
	"context"
	"sync"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Share is [Topoc] for a process that may have only some of the tasks.
func Share(lines []string, repeats int64, opts ...topo.Option) ([]Counts, tally.Span, error) {
	s := &share{app: app{lines: lines, repeats: repeats}}
	err := NewWordcount(s).Run(context.Background(), opts...)
	return s.counts, s.span, err
}

type share struct {
	app
	mu   sync.Mutex
	span tally.Span
}

func (s *share) NewLines(t *LinesTask) (topo.Spout, error) {
	s.span.Start = time.Now()
	return s.app.NewLines(t)
}

func (s *share) NewCount(t *CountTask) (CountBolt, error) {
	t.OnDrain(func(context.Context) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.span.End = time.Now()
		return nil
	})
	return s.app.NewCount(t)
}
