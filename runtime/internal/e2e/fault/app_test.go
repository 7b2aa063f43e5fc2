//go:build unix

package fault

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/cluster"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/ledger"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// TestMain lets the test binary stand in for a worker or a server.
func TestMain(m *testing.M) {
	role := child.Role()
	if role == "" {
		os.Exit(m.Run())
	}
	child.ExitWithTest()
	if role == serverRole {
		runServer()
	}
	go reportMemory()
	flag.CommandLine = flag.NewFlagSet("ledger", flag.ExitOnError)
	topo.Main(ledger.NewLedger(ledger.App{Input: steeredInput, BeforeShipping: obstruct}), cluster.Flags(flag.CommandLine))
}

const (
	ordersPerStep = 10
	stepPause     = 50 * time.Millisecond
	smallBytes    = 16
	largeEvery    = 401
	largeBytes    = 3 << 19 // more than a NATS message holds
	floodBytes    = 64 << 10
)

// A lever is a file by which the test steers the job.
type lever string

const (
	endInput lever = "end-input"
	stall    lever = "stall" // shipping stops, and orders floods it
	jam      lever = "jam"   // shipping fails
)

func (l lever) pulled() bool {
	_, err := os.Stat(string(l))
	return err == nil
}

var errJammed = errors.New("the belt is jammed")

// What a worker reports besides the ledger's events.
const (
	stalled ledger.Event = "stalled"
	memory  ledger.Event = "memory" // the value is the peak resident set, in KiB
)

// reportMemory does not leave it to getrusage, whose peak includes that of the parent.
func reportMemory() {
	for last := int64(0); ; time.Sleep(200 * time.Millisecond) {
		status, err := os.ReadFile("/proc/self/status")
		if err != nil {
			return
		}
		_, line, _ := bytes.Cut(status, []byte("VmHWM:"))
		var peak int64
		if _, err := fmt.Sscan(string(line), &peak); err == nil && peak > last {
			last = peak
			ledger.Report{Event: memory, Value: peak}.Print()
		}
	}
}

// steeredInput trickles until a lever ends it or turns it into a flood.
func steeredInput(t *ledger.OrdersTask, emit func(size int)) topo.SpoutFunc {
	return func(context.Context) error {
		size := smallBytes
		switch {
		case endInput.pulled():
			return topo.ErrDone
		case stall.pulled():
			size = floodBytes
		default:
			time.Sleep(stepPause)
		}
		for range ordersPerStep {
			// The tasks take turns at the large orders.
			if nth := t.State.Position.Get()*ledger.OrderTasks + int64(t.Index()); nth%largeEvery == 0 {
				emit(largeBytes)
			} else {
				emit(size)
			}
		}
		return nil
	}
}

// obstruct has the first task of shipping obey the levers.
func obstruct(ctx context.Context, t *ledger.ShippingTask, _ ledger.Order) error {
	if t.Index() == 0 && jam.pulled() {
		return errJammed
	}
	if t.Index() == 0 && stall.pulled() {
		ledger.Report{Event: stalled}.Print()
		for stall.pulled() && ctx.Err() == nil {
			time.Sleep(stepPause)
		}
	}
	return nil
}
