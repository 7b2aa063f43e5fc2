//go:build unix

package fault

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/cluster"
	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const roleVariable = "FAULTTEST_ROLE"

// TestMain lets the test binary stand in for a worker or a server.
func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // until the test is gone
		os.Exit(3)
	}()
	if role == serverRole {
		runServer()
	}
	go reportMemory()
	flag.CommandLine = flag.NewFlagSet("depot", flag.ExitOnError)
	topo.Main(NewDepot(app{}), cluster.Flags(flag.CommandLine))
}

const (
	intakeTasks    = 2
	parcelsPerStep = 10
	stepPause      = 50 * time.Millisecond
	largeEvery     = 401
	largeBytes     = 3 << 19 // more than a NATS message holds
	floodBytes     = 64 << 10

	receiptsFile = "receipts.jsonl"
	totalsFile   = "totals.jsonl"
)

// A lever is a file by which the test steers the job.
type lever string

const (
	endInput lever = "end-input"
	stall    lever = "stall" // route stops, and intake floods it
	jam      lever = "jam"   // route fails
)

func (l lever) pulled() bool {
	_, err := os.Stat(string(l))
	return err == nil
}

var errJammed = errors.New("the belt is jammed")

// What a worker reports on standard output: a line with one of these and two numbers.
const (
	opened    = "opened" // the worker's slot
	closed    = "closed"
	committed = "committed"
	resumed   = "resumed" // an intake task, and its position
	paused    = "paused"  // the same, when it closes
	stalled   = "stalled"
	memory    = "memory" // the peak resident set, in KiB
)

func report(what string, a int, b int64) { fmt.Println(what, a, b) }

// reportMemory does not leave it to getrusage, whose peak includes that of the parent.
func reportMemory() {
	for last := 0; ; time.Sleep(200 * time.Millisecond) {
		status, err := os.ReadFile("/proc/self/status")
		if err != nil {
			return
		}
		_, line, _ := bytes.Cut(status, []byte("VmHWM:"))
		var peak int
		if _, err := fmt.Sscan(string(line), &peak); err == nil && peak > last {
			last = peak
			report(memory, peak, 0)
		}
	}
}

func parcelID(task int, position int64) int64 { return position*intakeTasks + int64(task) }
func weightFee(id int64) int64                { return id*7919%1000 + 1 }
func routeFee(id int64) int64                 { return id%13 + 1 }
func districtOf(id int64) string              { return fmt.Sprint("district ", id*id%211) }
func intakeName(task int) string              { return fmt.Sprint("intake ", task) }

const stampFee = 5

func newParcel(id int64, size int) Parcel {
	if id%largeEvery == 0 {
		size = largeBytes
	}
	word := fmt.Appendf(nil, "%08d", id)
	body := bytes.Repeat(word, size/len(word))
	return Parcel{ID: id, Body: body, Checksum: crc32.ChecksumIEEE(body)}
}

func (p Parcel) verify() error {
	if crc32.ChecksumIEEE(p.Body) != p.Checksum {
		return fmt.Errorf("parcel %d arrived damaged", p.ID)
	}
	return nil
}

type app struct{}

func (app) NewIntake(t *IntakeTask) (topo.Spout, error) {
	position := t.State.Position
	report(resumed, t.Index(), position.Get())
	t.OnClose(func() error {
		report(paused, t.Index(), position.Get())
		return nil
	})
	t.OnDrain(func(context.Context) error {
		t.Out.Total.Emit(Total{Name: intakeName(t.Index()), Value: position.Get()})
		return nil
	})
	return topo.SpoutFunc(func(context.Context) error {
		size := 16
		switch {
		case endInput.pulled():
			return topo.ErrDone
		case stall.pulled():
			size = floodBytes
		default:
			time.Sleep(stepPause)
		}
		for range parcelsPerStep {
			t.Out.Parcel.Emit(newParcel(parcelID(t.Index(), position.Get()), size))
			position.Set(position.Get() + 1)
		}
		return nil
	}), nil
}

func (app) NewWeigh(t *WeighTask) (WeighBolt, error) {
	return WeighFunc(func(_ context.Context, p Parcel) error {
		t.Out.Charge.Emit(Charge{ID: p.ID, Fee: weightFee(p.ID)})
		return p.verify()
	}), nil
}

func (app) NewStamp(t *StampTask) (StampBolt, error) {
	t.OnDrain(func(context.Context) error {
		t.Out.Total.Emit(Total{Name: "stamped", Value: t.State.Stamped.Get()})
		return nil
	})
	return StampFunc(func(_ context.Context, c Charge) error {
		t.State.Stamped.Set(t.State.Stamped.Get() + 1)
		t.Out.Charge.Emit(Charge{ID: c.ID, Fee: c.Fee + stampFee})
		return nil
	}), nil
}

func (app) NewRoute(t *RouteTask) (RouteBolt, error) {
	return RouteFunc(func(ctx context.Context, p Parcel) error {
		if t.Index() == 0 && jam.pulled() {
			return errJammed
		}
		if t.Index() == 0 && stall.pulled() {
			report(stalled, 0, 0)
			for stall.pulled() && ctx.Err() == nil {
				time.Sleep(stepPause)
			}
		}
		t.Out.Charge.Emit(Charge{ID: p.ID, Fee: routeFee(p.ID)})
		return p.verify()
	}), nil
}

func (app) NewMatch(t *MatchTask) (MatchBolt, error) {
	report(opened, t.Worker(), 0)
	t.OnCommit(func(context.Context, uint64) error {
		report(committed, 0, 0)
		return nil
	})
	t.OnClose(func() error {
		report(closed, 0, 0)
		return nil
	})
	t.OnDrain(func(context.Context) error {
		if n := t.State.Waiting.Len(); n > 0 {
			return fmt.Errorf("%d charges found no match", n)
		}
		return nil
	})
	return MatchFunc(func(_ context.Context, c Charge) error {
		other, ok := t.State.Waiting.Lookup(c.ID)
		if !ok {
			*t.State.Waiting.Current() = c.Fee
			return nil
		}
		t.Out.Receipt.Emit(Receipt{ID: c.ID, Fee: *other + c.Fee})
		t.Out.Sale.Emit(Sale{District: districtOf(c.ID), Fee: *other + c.Fee})
		t.State.Waiting.Delete(c.ID)
		return nil
	}), nil
}

func (app) NewDistricts(t *DistrictsTask) (DistrictsBolt, error) {
	t.OnDrain(func(context.Context) error {
		for district, revenue := range t.State.Revenue.All() {
			t.Out.Total.Emit(Total{Name: district, Value: *revenue})
		}
		return nil
	})
	return DistrictsFunc(func(_ context.Context, s Sale) error {
		*t.State.Revenue.Current() += s.Fee
		return nil
	}), nil
}

func (app) NewReceipts(t *ReceiptsTask) (ReceiptsBolt, error) {
	sink, err := file.NewJSONLinesSink[Receipt](t.Task, receiptsFile)
	return ReceiptsFunc(sink.Write), err
}

func (app) NewTotals(t *TotalsTask) (TotalsBolt, error) {
	sink, err := file.NewJSONLinesSink[Total](t.Task, totalsFile)
	return TotalsFunc(sink.Write), err
}
