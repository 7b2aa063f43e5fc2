// Package desk is the job that the tests of event time kill: it reads disordered files,
// and writes files whose exact content a plain computation gives.
package desk

//go:generate go tool topoc generate

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Committed is the line that a task of watch prints for each complete checkpoint that it
// took after it had handled a price.
const Committed = "committed"

// The files in a job's working directory.
const (
	rowsFile = "rows.jsonl"
	lateFile = "late.jsonl"
	// While brakeFile exists, the job is too slow to finish before a test interrupts it.
	brakeFile = "brake"
)

const quietAfter = 4 * time.Second

// App implements the components, in the working directory.
type App struct{}

// NewPrices reads the files of prices.
func (App) NewPrices(t *PricesTask) (topo.Spout, error) {
	return file.JSONLines(t.Task, t.Out.Price, []string{"prices-*.jsonl"})
}

// NewPace slows prices down.
func (App) NewPace(t *PaceTask) (PaceBolt, error) {
	b := newBrake(t.Task)
	return PaceFunc(func(context.Context, Price) error {
		b.apply()
		return nil
	}), nil
}

// NewLines reads the files of trades.
func (App) NewLines(t *LinesTask) (topo.Spout, error) {
	return file.Lines(t.Task, []string{"trades-*.jsonl"}, func(line string) { t.Out.Line.Emit(Line{Text: line}) })
}

// NewTrades is a source that is fused to its spout.
func (App) NewTrades(t *TradesTask) (TradesBolt, error) {
	b := newBrake(t.Task)
	return TradesFunc(func(_ context.Context, l Line) error {
		b.apply()
		var trade Trade
		if err := json.Unmarshal([]byte(l.Text), &trade); err != nil {
			return err
		}
		t.Out.Trade.Emit(trade)
		return nil
	}), nil
}

// A brake lets the tasks of a component read a tenth of their input, and then slows
// them more with each tuple. So each process gets further, and none gets far.
type brake struct{ overrun int }

func newBrake(t *topo.Task) *brake {
	return &brake{overrun: -filesPerSource * tuplesPerFile / 10 / len(t.Tasks(t.Component()))}
}

func (b *brake) apply() {
	if b.overrun++; b.overrun <= 0 {
		return
	}
	if _, err := os.Stat(brakeFile); err == nil {
		time.Sleep(time.Duration(b.overrun) * 30 * time.Microsecond)
	}
}

type watcher struct {
	*WatchTask
	hasPrice bool
}

// NewWatch joins trades with prices.
func (App) NewWatch(t *WatchTask) (WatchBolt, error) {
	w := &watcher{WatchTask: t}
	var first uint64
	t.OnCheckpoint(func(_ context.Context, id uint64) error {
		if w.hasPrice && first == 0 {
			first = id
		}
		return nil
	})
	t.OnCommit(func(_ context.Context, id uint64) error {
		if first != 0 && id >= first {
			fmt.Println(Committed)
		}
		return nil
	})
	return w, nil
}

func (w *watcher) OnPrice(_ context.Context, p Price) error {
	*w.State.Cents.Current(), w.hasPrice = p.Cents, true
	w.Timers.Quiet.Set(p.At.Add(quietAfter))
	return nil
}

func (w *watcher) OnTrade(_ context.Context, t Trade) error {
	w.Out.Row.Emit(Row{Symbol: t.Symbol, ID: t.ID, Cents: *w.State.Cents.Current(), At: t.At})
	return nil
}

func (w *watcher) FireQuiet(_ context.Context, symbol string, at time.Time) error {
	w.Out.Row.Emit(Row{Symbol: symbol, At: at})
	return nil
}

// NewRows writes the rows, in the order of their times.
func (App) NewRows(t *RowsTask) (RowsBolt, error) {
	sink, err := file.NewJSONLinesSink[Row](t.Task, rowsFile)
	return RowsFunc(sink.Write), err
}

// NewStragglers writes the late trades.
func (App) NewStragglers(t *StragglersTask) (StragglersBolt, error) {
	sink, err := file.NewJSONLinesSink[topo.Late[Trade]](t.Task, lateFile)
	return StragglersFunc(sink.Write), err
}
