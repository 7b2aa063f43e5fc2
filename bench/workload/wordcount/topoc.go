package wordcount

//go:generate go tool topoc generate

import (
	"context"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Topoc counts with the compiled topology.
func Topoc(lines []string, repeats int64, opts ...topo.Option) ([]Counts, error) {
	a := &app{lines: lines, repeats: repeats}
	err := NewWordcount(a).Run(context.Background(), opts...)
	return a.counts, err
}

type app struct {
	lines   []string
	repeats int64
	counts  []Counts
}

func (a *app) NewLines(t *LinesTask) (topo.Spout, error) {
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

func (a *app) NewCount(*CountTask) (CountBolt, error) {
	counts := Counts{}
	a.counts = append(a.counts, counts)
	return CountFunc(func(_ context.Context, w Word) error {
		counts.add(w.Word)
		return nil
	}), nil
}
