// Wordcount prints how often each word occurs, the most frequent first.
//
//	wordcount [FILE...]
//
// It reads standard input if no file is named.
package main

//go:generate go tool topoc generate

import (
	"bufio"
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func main() { topo.Main(NewWordcount(&app{out: os.Stdout})) }

type app struct{ out io.Writer }

func (*app) NewLines(t *LinesTask) (topo.Spout, error) {
	emit := func(line string) { t.Out.Line.Emit(Line{Text: line}) }
	// A line has words however long it is, and even if it is not UTF-8.
	return file.Lines(t.Task, flag.Args(), emit, file.MaxRecordSize(math.MaxInt), file.OnBadRecord(func(bad file.BadRecord) error {
		emit(bad.Text)
		return nil
	}))
}

func (*app) NewSplit(t *SplitTask) (SplitBolt, error) {
	return SplitFunc(func(_ context.Context, l Line) error {
		for word := range strings.FieldsSeq(l.Text) {
			t.Out.Word.Emit(Word{Word: word})
		}
		return nil
	}), nil
}

func (*app) NewCount(t *CountTask) (CountBolt, error) {
	counts := map[string]*int64{}
	t.OnDrain(func(context.Context) error {
		for word, n := range counts {
			t.Out.Count.Emit(Count{Word: word, Count: *n})
		}
		return nil
	})
	return CountFunc(func(_ context.Context, w Word) error {
		n := counts[w.Word]
		if n == nil {
			n = new(int64)
			counts[strings.Clone(w.Word)] = n // or the key would keep its whole line
		}
		*n++
		return nil
	}), nil
}

func (a *app) NewReport(t *ReportTask) (ReportBolt, error) {
	var counts []Count
	t.OnDrain(func(context.Context) error {
		slices.SortFunc(counts, func(a, b Count) int {
			return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Word, b.Word))
		})
		w := bufio.NewWriter(a.out)
		for _, c := range counts {
			fmt.Fprintf(w, "%d\t%s\n", c.Count, c.Word)
		}
		return w.Flush()
	})
	return ReportFunc(func(_ context.Context, c Count) error {
		counts = append(counts, c)
		return nil
	}), nil
}
