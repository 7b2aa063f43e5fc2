// Package state has the workloads that keep keyed state and take checkpoints.
package state

//go:generate go tool topoc generate

import (
	"context"
	"strings"
	"sync/atomic"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/bench/workload/wordcount"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// CountWords is [wordcount.Topoc] with keyed state in place of its map. It also
// returns how many checkpoints were taken before the input ended.
func CountWords(lines []string, repeats int64, opts ...topo.Option) (counts []wordcount.Counts, checkpoints int64, err error) {
	c := &counter{lines: lines, repeats: repeats}
	err = NewWordcount(c).Run(context.Background(), opts...)
	return c.counts, c.checkpointsAtEnd, err
}

type counter struct {
	lines            []string
	repeats          int64
	counts           []wordcount.Counts
	checkpointsAtEnd int64
}

// countCheckpoints counts those that t takes part in.
func countCheckpoints(t *topo.Task) *atomic.Int64 {
	var n atomic.Int64
	t.OnCheckpoint(func(context.Context, uint64) error {
		n.Add(1)
		return nil
	})
	return &n
}

func (c *counter) NewLines(t *LinesTask) (topo.Spout, error) {
	checkpoints, length := countCheckpoints(t.Task), int64(len(c.lines))
	return topo.SpoutFunc(func(context.Context) error {
		position := t.State.Position.Get()
		if position == length*c.repeats {
			c.checkpointsAtEnd = checkpoints.Load()
			return topo.ErrDone
		}
		rest := c.lines[position%length:]
		n := min(len(rest), tally.RunLength)
		for _, line := range rest[:n] {
			t.Out.Line.Emit(Line{Text: line})
		}
		t.State.Position.Set(position + int64(n))
		return nil
	}), nil
}

func (*counter) NewSplit(t *SplitTask) (SplitBolt, error) {
	return SplitFunc(func(_ context.Context, l Line) error {
		rest := l.Text
		for i := strings.IndexByte(rest, ' '); i >= 0; i = strings.IndexByte(rest, ' ') {
			t.Out.Word.Emit(Word{Word: rest[:i]})
			rest = rest[i+1:]
		}
		t.Out.Word.Emit(Word{Word: rest})
		return nil
	}), nil
}

func (c *counter) NewCount(t *CountTask) (CountBolt, error) {
	counts, total := wordcount.Counts{}, t.State.Total
	c.counts = append(c.counts, counts)
	t.OnDrain(func(context.Context) error {
		for word, n := range total.All() {
			counts[word] = new(*n)
		}
		return nil
	})
	return CountFunc(func(context.Context, Word) error {
		*total.Current()++
		return nil
	}), nil
}
