//go:build unix

package depot

import (
	"context"
	"encoding/binary"
	"flag"
	"hash/crc32"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/cluster/local"
	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/ledger"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestMain(m *testing.M) {
	if child.Role() == "" {
		os.Exit(m.Run())
	}
	var a app
	flag.CommandLine = flag.NewFlagSet("depot", flag.ExitOnError)
	flag.Int64Var(&a.pace, "pace", 0, "the most parcels of a task between two commits, or 0 to end the input")
	flag.StringVar(&a.slow, "slow", "", "the bolt that turns slow")
	lateRound := flag.Duration("late-round", time.Second, "how long a barrier waits behind tuples")
	patience := topo.Option(engine.NewOption(func(c *engine.Config) { c.LateRound = *lateRound }))
	topo.Main(NewDepot(&a), patience, local.Flags(flag.CommandLine))
}

const (
	outputFile   = "rows.csv"
	contentBytes = 512
	// After so many parcels, each task of arrivals has filled its share of the bins.
	filledAt = 20_000
)

type app struct {
	pace int64
	slow string
}

// NewArrivals goes by commits, so that a checkpoint has the same share of changes on any machine.
func (a *app) NewArrivals(t *ArrivalsTask) (topo.Spout, error) {
	position := t.State.Position
	ledger.Report{Event: ledger.Resumed, Task: t.Index(), Value: position.Get()}.Print()
	var sinceCommit atomic.Int64
	t.OnCommit(func(context.Context, uint64) error {
		sinceCommit.Store(0)
		ledger.Report{Event: ledger.Committed, Task: t.Index(), Value: int64(os.Getpid())}.Print()
		return nil
	})
	return topo.SpoutFunc(func(context.Context) error {
		if a.pace == 0 {
			return topo.ErrDone
		}
		if position.Get() >= filledAt && sinceCommit.Add(1) > a.pace {
			return topo.ErrIdle
		}
		id := idAt(t.Index(), position.Get())
		t.Out.Parcel.Emit(Parcel{ID: id, Bin: binOf(id), At: time.UnixMilli(id)})
		t.Out.Receipt.Emit(Receipt{ID: id, Parcel: receiptFor(id), At: time.UnixMilli(id)})
		position.Set(position.Get() + 1)
		return nil
	}), nil
}

// brake returns what a handler calls first. A slow bolt starts fast, so that its queues grow long.
func (a *app) brake(t *topo.Task) func() {
	calls := 0
	return func() {
		if calls++; t.Component() == a.slow && calls > 100 {
			time.Sleep(5 * time.Millisecond)
		}
	}
}

// contentOf returns the bytes that stand for a number.
func contentOf(n uint32) []byte {
	content := make([]byte, 0, contentBytes)
	for len(content) < contentBytes {
		content = binary.LittleEndian.AppendUint32(content, n)
	}
	return content
}

type binKeeper struct {
	*BinsTask
	brake func()
}

func (a *app) NewBins(t *BinsTask) (BinsBolt, error) { return binKeeper{t, a.brake(t.Task)}, nil }

func (b binKeeper) OnParcel(_ context.Context, p Parcel) error {
	b.brake()
	content := b.State.Content.Current()
	*content = contentOf(crc32.ChecksumIEEE(*content) + uint32(p.ID))
	b.Out.Stock.Emit(Stock{Bin: p.Bin, Millis: p.ID, Checksum: crc32.ChecksumIEEE(*content)})
	if emptiesBin(p.ID) {
		b.State.Content.Delete(p.Bin)
		b.Timers.Quiet.Clear()
	} else {
		b.Timers.Quiet.Set(p.At.Add(quietMillis * time.Millisecond))
	}
	return nil
}

func (b binKeeper) FireQuiet(_ context.Context, bin int64, at time.Time) error {
	stock := Stock{Bin: bin, Millis: at.UnixMilli()}
	if content, ok := b.State.Content.Lookup(bin); ok {
		stock.Checksum = crc32.ChecksumIEEE(*content)
	}
	b.Out.Stock.Emit(stock)
	return nil
}

func (a *app) NewAudit(t *AuditTask) (AuditBolt, error) {
	brake := a.brake(t.Task)
	return AuditFunc(func(_ context.Context, s Stock) error {
		brake()
		trail := t.State.Trail.Current()
		*trail = 31**trail + s.Checksum
		t.Out.Stock.Emit(Stock{Bin: s.Bin, Millis: s.Millis, Checksum: *trail})
		return nil
	}), nil
}

// A row is a tuple of any of the streams that are saved.
type row struct {
	Stream     string
	Key, At, N int64
}

type saver struct{ sink *file.Sink[row] }

func (*app) NewSave(t *SaveTask) (SaveBolt, error) {
	sink, err := file.NewCSVSink[row](t.Task, outputFile)
	return saver{sink}, err
}

func (s saver) OnStock(ctx context.Context, t Stock) error {
	return s.sink.Write(ctx, row{"stock", t.Bin, t.Millis, int64(t.Checksum)})
}

func (s saver) OnTraffic(ctx context.Context, t Traffic) error {
	return s.sink.Write(ctx, row{"traffic", t.Bin, t.Start.UnixMilli(), t.Ids<<8 + t.Parcels})
}

func (s saver) OnDelivery(ctx context.Context, d Delivery) error {
	if d.Receipt == nil {
		return s.sink.Write(ctx, row{"lost", d.Parcel.Bin, d.Parcel.ID, 0})
	}
	return s.sink.Write(ctx, row{"delivery", d.Parcel.Bin, d.Parcel.ID, d.Receipt.ID})
}
