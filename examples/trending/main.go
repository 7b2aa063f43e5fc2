// Trending prints, every second, the most frequent words of the last few
// seconds. It makes up its input, in which the fashion keeps changing.
//
//	trending [-for DURATION]
//
// Each stage reports on its own tick, so a line is up to two ticks behind the
// counts. The last line, printed when the input has ended, has no such lag.
//
// It goes by the wall clock, to show ticks and partial_key. For a ranking by the
// time in the events, with no Go to write, see the windows of examples/shop.
package main

//go:generate go tool topoc generate

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

const (
	windowTicks = 6
	topSize     = 5
)

func main() {
	a := app{out: os.Stdout}
	flag.DurationVar(&a.runFor, "for", 10*time.Second, "how long to make up words")
	topo.Main(NewTrending(&a))
}

type app struct {
	runFor time.Duration
	out    io.Writer
}

var vocabulary = strings.Fields("gale hail frost thaw mist sleet squall drizzle thunder breeze flood drought")

func (a *app) NewWords(t *WordsTask) (topo.Spout, error) {
	skewed := rand.NewZipf(rand.New(rand.NewPCG(1, uint64(t.Index()))), 1.5, 1, uint64(len(vocabulary)-1))
	start := time.Now()
	return topo.SpoutFunc(func(context.Context) error {
		time.Sleep(10 * time.Millisecond)
		elapsed := time.Since(start)
		if elapsed > a.runFor {
			return topo.ErrDone
		}
		favourite := int(elapsed / (3 * time.Second))
		for range 100 {
			t.Out.Word.Emit(Word{Word: vocabulary[(favourite+int(skewed.Uint64()))%len(vocabulary)]})
		}
		return nil
	}), nil
}

func (a *app) NewReport(*ReportTask) (ReportBolt, error) {
	return ReportFunc(func(_ context.Context, top Top) error {
		line := top.At.Format(time.TimeOnly)
		for _, e := range top.Entries {
			line += fmt.Sprintf("  %s %d", e.Word, e.Count)
		}
		_, err := fmt.Fprintln(a.out, line)
		return err
	}), nil
}
