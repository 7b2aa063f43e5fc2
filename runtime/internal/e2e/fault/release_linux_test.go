package fault

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/cluster/local"
	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/connect/jetstream"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/ledger"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Release a4b5676 wrote testdata/release, which is never written again. Its topoc compiled
// ledger.topo, and its runtime ran a connectedLedger with slowed spouts three times: in one
// process ("folder"), with -workers 2 ("workers"), and as two workers on the server whose files
// are in "server" ("nats"). Each run was killed with SIGKILL when checkpoint 3 was complete, and
// before entries had committed it. So each has spouts in the middle of their input, values, keyed
// state, rows that are published and rows that are only staged.
const (
	// A checkpoint has a file's absolute path, and this one is the same in any folder.
	backlogPath    = "/proc/self/cwd/backlog.txt"
	backlogLines   = 500
	backlogWritten = 1_700_000_000
	ordersPerTask  = 100 // in the stream ORDERS
)

// A connectedLedger reads the ids of its orders from a stream and from a file.
type connectedLedger struct {
	ledger.App
	js natsjs.JetStream
}

func (a connectedLedger) NewOrders(t *ledger.OrdersTask) (topo.Spout, error) {
	position := t.State.Position
	t.OnDrain(func(context.Context) error {
		t.Out.Total.Emit(ledger.Total{Name: fmt.Sprint("orders ", t.Index()), Orders: position.Get()})
		return nil
	})
	return jetstream.Messages(t.Task, a.js, "ORDERS", func(m jetstream.Message) error {
		id, err := strconv.ParseInt(string(m.Data), 10, 64)
		t.Out.Order.Emit(ledger.Order{ID: id})
		position.Set(position.Get() + 1)
		return err
	}, jetstream.UntilEnd())
}

func (connectedLedger) NewBacklog(t *ledger.BacklogTask) (topo.Spout, error) {
	return file.Lines(t.Task, []string{backlogPath}, func(line string) {
		id, _ := strconv.ParseInt(line, 10, 64) // a wrong one shows in the results
		t.Out.Order.Emit(ledger.Order{ID: id})
	})
}

func TestJobsThatTheFirstReleaseLeftGoOnExactly(t *testing.T) {
	for _, left := range []string{"folder", "workers", "nats"} {
		t.Run(left, func(t *testing.T) {
			node := unpackRelease(t, left)
			js, err := natsjs.New(node.Connect())
			succeeds(t, err)
			app := connectedLedger{ledger.App{BeforeShipping: func(context.Context, *ledger.ShippingTask, ledger.Order) error { return nil }}, js}
			output := ledger.NewOutput(t, ".")
			succeeds(t, output.CheckKept())

			processes, args := 1, []string{"-checkpoint-dir=checkpoints"}
			if left == "nats" {
				processes, args = 2, []string{"-nats", node.URL(), "-workers=2", "-checkpoint-interval=1s"}
			}
			ended := make(chan error)
			for range processes {
				go func() { ended <- runWith(t, app, append(args, "-parallelism=accounts=2")) }()
			}
			for range processes {
				err = errors.Join(err, <-ended)
			}
			want, _ := ledger.Expected([ledger.OrderTasks]int64{ordersPerTask, ordersPerTask})
			succeeds(t, errors.Join(err, output.CheckKept(), output.Rows().Match(want)))

			manifest := newestInFolder
			if left == "nats" {
				manifest = func(t *testing.T) []byte { return newestInNATS(t, js) }
			}
			if got := hex.EncodeToString(manifest(t)); !strings.HasPrefix(got, refusedHeader) {
				t.Errorf("the release would not refuse a manifest that starts with %.40s as newer", got)
			}
		})
	}
}

// refusedHeader starts a manifest that the release was seen to refuse as newer, with no fallback
// to its own checkpoints beside it. newestInFolder and newestInNATS look where it does.
const refusedHeader = "746f706f632e6d6602000000173a07879c3f5bd8"

func newestInFolder(t *testing.T) []byte {
	paths, err := filepath.Glob("checkpoints/checkpoint-??????????/manifest")
	succeeds(t, err)
	manifest, err := os.ReadFile(slices.Max(append(paths, "")))
	succeeds(t, err)
	return manifest
}

func newestInNATS(t *testing.T, js natsjs.JetStream) []byte {
	list, err := js.KeyValue(t.Context(), "topoc-latest-ledger")
	succeeds(t, err)
	entry, err := list.Get(t.Context(), "latest")
	succeeds(t, err)
	var latest struct{ Checkpoints []struct{ Manifest string } }
	succeeds(t, json.Unmarshal(entry.Value(), &latest))
	objects, err := js.ObjectStore(t.Context(), "topoc-checkpoints-ledger")
	succeeds(t, err)
	manifest, err := objects.GetBytes(t.Context(), latest.Checkpoints[len(latest.Checkpoints)-1].Manifest)
	succeeds(t, err)
	return manifest
}

// unpackRelease makes a copy of a run's folder the working one, and starts the server.
func unpackRelease(t *testing.T, left string) *natstest.Node {
	dir := t.TempDir()
	succeeds(t, os.CopyFS(dir, os.DirFS("testdata/release")))
	t.Chdir(filepath.Join(dir, left))
	if staged, _ := filepath.Glob(".entries.jsonl.staged/*"); len(staged) != 1 {
		t.Fatalf("want one staged file, got %q", staged)
	}
	var backlog strings.Builder
	for id := range backlogLines {
		fmt.Fprintln(&backlog, id)
	}
	succeeds(t, os.WriteFile(backlogPath, []byte(backlog.String()), 0o666))
	succeeds(t, os.Chtimes(backlogPath, time.Time{}, time.Unix(backlogWritten, 0)))
	return natstest.Server(t, func(o *server.Options) { o.StoreDir = filepath.Join(dir, "server") })
}

func runWith(t *testing.T, app connectedLedger, args []string) error {
	const hangLimit = 3 * time.Minute
	flags := flag.NewFlagSet("ledger", flag.ContinueOnError)
	options := []topo.Option{topo.Flags(flags), local.Flags(flags), topo.Logger(slog.New(slog.NewTextHandler(t.Output(), nil)))}
	if err := flags.Parse(args); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(t.Context(), hangLimit)
	defer cancel()
	return ledger.NewLedger(app).Run(ctx, options...)
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
