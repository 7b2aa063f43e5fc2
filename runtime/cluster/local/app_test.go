//go:build unix

package local_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/cluster/internal/worker"
	"github.com/topoc-dev/topoc/runtime/cluster/local"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// strayLog marks the lines that bypass the job's logger. No run may have one.
const strayLog = "default_logger"

// TestMain lets the test binary stand in for a program with local.Flags, or a plain one.
func TestMain(m *testing.M) {
	program := child.Role()
	if program == "" {
		os.Exit(m.Run())
	}
	var a app
	flag.CommandLine = flag.NewFlagSet("tally", flag.ExitOnError)
	flag.Int64Var(&a.until, "until", 1000, "the end of the numbers")
	flag.BoolVar(&a.finish, "finish", false, "end the input there, rather than wait")
	flag.StringVar(&a.quirk, "quirk", "", "something unusual to do")
	flag.StringVar(&a.dieAt, "die-at", "", "where worker 0 and worker 1 are each killed once")
	options := []topo.Option{topo.Parallelism("add", 3)} // a task for each child of -workers 3
	if program != "plain" {
		options = append(options, local.Flags(flag.CommandLine))
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	slog.SetDefault(log.With(strayLog, true))
	options = append(options, topo.Logger(log))
	if program == "long leases" {
		runWithLongLeases(&a, options)
	}
	topo.Main(tally.NewTally(&a), options...)
}

// runWithLongLeases lets no lease expire, so that only the parent can free a dead child's slot.
func runWithLongLeases(a *app, options []topo.Option) {
	options = append(options, topo.Flags(flag.CommandLine))
	flag.Parse()
	ctx, _ := signal.NotifyContext(worker.WithLeaseTTL(context.Background(), time.Hour), syscall.SIGTERM)
	if err := tally.NewTally(a).Run(ctx, options...); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

type app struct {
	until  int64
	finish bool
	quirk  string
	dieAt  string
}

// pass kills this process at the place of -die-at, unless a worker with its number has died there.
func (a *app) pass(place string, t *topo.Task) {
	if place != a.dieAt || t.Worker() > 1 || os.Mkdir(filepath.Join(os.TempDir(), fmt.Sprint("died-", t.Worker())), 0o700) != nil {
		return
	}
	_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	select {}
}

func (a *app) NewNumbers(t *tally.NumbersTask) (topo.Spout, error) {
	fmt.Println("from", t.State.Position.Get())
	switch a.quirk {
	case "crash":
		os.Exit(7)
	case "commits":
		t.OnCommit(func(_ context.Context, id uint64) error {
			fmt.Println("commit", id)
			return nil
		})
	case "stdin":
		if _, err := fmt.Scan(&a.until); err != nil {
			return nil, err
		}
	case "args":
		fmt.Printf("args %q\n", os.Args[1:])
	case "env":
		environment, err := exec.Command("env").Output()
		if err != nil {
			return nil, err
		}
		fmt.Println("inherited", strings.Count(string(environment), "TOPOC_PARENT"))
	}
	var atEnd atomic.Bool
	if a.quirk != "no commit hook" {
		announceSaved(t.Task, &atEnd)
	}
	return topo.SpoutFunc(func(context.Context) error {
		n := t.State.Position.Get()
		if n < a.until {
			t.Out.Number.Emit(tally.Number{Key: n % 17, Value: n})
			t.State.Position.Set(n + 1)
			return nil
		}
		if atEnd.Store(true); a.finish {
			return topo.ErrDone
		}
		return topo.ErrIdle
	}), nil
}

func announceSaved(t *topo.Task, atEnd *atomic.Bool) {
	var savedBy atomic.Uint64 // the first checkpoint that holds all the numbers
	t.OnCheckpoint(func(_ context.Context, id uint64) error {
		if atEnd.Load() {
			savedBy.CompareAndSwap(0, id)
		}
		return nil
	})
	t.OnCommit(func(_ context.Context, id uint64) error {
		if first := savedBy.Load(); first != 0 && id >= first {
			fmt.Println("saved")
		}
		return nil
	})
}

func (a *app) NewAdd(t *tally.AddTask) (tally.AddBolt, error) {
	fmt.Println("task", os.Getpid(), os.Getenv("TOPOC_CHILD_INDEX"))
	a.pass("start", t.Task)
	if a.dieAt != "" {
		t.OnCheckpoint(func(context.Context, uint64) error { a.pass("checkpoint", t.Task); return nil })
		t.OnCommit(func(context.Context, uint64) error { a.pass("commit", t.Task); return nil })
		t.OnClose(func() error { a.pass("close", t.Task); return nil })
	}
	t.OnDrain(func(context.Context) error {
		for key, sum := range t.State.Sum.All() {
			t.Out.Sum.Emit(tally.Sum{Key: key, Value: *sum})
		}
		return nil
	})
	return tally.AddFunc(func(_ context.Context, n tally.Number) error {
		a.pass("tuple", t.Task)
		switch {
		case n.Value == 500 && a.quirk == "fail":
			return errors.New("five hundred is too many")
		case n.Value == 500 && a.quirk == "hang":
			fmt.Println("hanging")
			time.Sleep(time.Hour)
		}
		*t.State.Sum.Current() += n.Value
		return nil
	}), nil
}

func (*app) NewReport(t *tally.ReportTask) (tally.ReportBolt, error) {
	var total int64
	t.OnDrain(func(context.Context) error {
		fmt.Println("total", total)
		return nil
	})
	return tally.ReportFunc(func(_ context.Context, s tally.Sum) error {
		total += s.Value
		return nil
	}), nil
}
