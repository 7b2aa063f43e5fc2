package wordcount

//go:generate go tool topoc generate

import (
	"context"
	"sync"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Topoc counts with the compiled topology.
func Topoc(lines []string, repeats int64, opts ...topo.Option) ([]Counts, error) {
	counts, _, err := Share(lines, repeats, opts...)
	return counts, err
}

// Share is [Topoc] for a process that may have only some of the tasks.
func Share(lines []string, repeats int64, opts ...topo.Option) ([]Counts, tally.Span, error) {
	a := &app{lines: lines, repeats: repeats}
	err := NewWordcount(a).Run(context.Background(), opts...)
	return a.counts, a.span, err
}

type app struct {
	lines   []string
	repeats int64
	counts  []Counts
	mu      sync.Mutex // of span.End
	span    tally.Span
}

func (a *app) NewLines(t *LinesTask) (topo.Spout, error) {
	a.span.Start = time.Now()
	var rest []string
	repeats := a.repeats
	return topo.SpoutFunc(func(context.Context) error {
		if len(rest) == 0 {
			if repeats == 0 {
				return topo.ErrDone
			}
			rest, repeats = a.lines, repeats-1
		}
		n := min(len(rest), tally.RunLength)
		for _, line := range rest[:n] {
			t.Out.Line.Emit(Line{Text: line})
		}
		rest = rest[n:]
		return nil
	}), nil
}

func (*app) NewSplit(t *SplitTask) (SplitBolt, error) {
	return SplitFunc(func(_ context.Context, l Line) error {
		for word := range words(l.Text) {
			t.Out.Word.Emit(Word{Word: word})
		}
		return nil
	}), nil
}

func (a *app) NewCount(t *CountTask) (CountBolt, error) {
	t.OnDrain(func(context.Context) error {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.span.End = time.Now()
		return nil
	})
	counts := Counts{}
	a.counts = append(a.counts, counts)
	return CountFunc(func(_ context.Context, w Word) error {
		counts.add(w.Word)
		return nil
	}), nil
}
