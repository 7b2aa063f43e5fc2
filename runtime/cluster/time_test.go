package cluster_test

import (
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/nats/bucket"
	"github.com/topoc-dev/topoc/internal/nats/natsstore"
	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/cluster"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/desk"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const deskWorkers = 3

// runDeskWorker is the test binary as a worker. Its flags are those after "--".
func runDeskWorker() {
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // until the test is gone
		os.Exit(3)
	}()
	os.Args = append(os.Args[:1], flag.Args()...)
	flag.CommandLine = flag.NewFlagSet("desk", flag.ExitOnError)
	topo.Main(desk.NewDesk(desk.App{}), cluster.Flags(flag.CommandLine), topo.Logger(slog.New(slog.NewTextHandler(os.Stderr, nil))))
}

type deskWorker struct {
	*child.Process
	cmd *exec.Cmd
}

func startDeskWorker(t *testing.T, job *desk.Job, server *natstest.Node) deskWorker {
	t.Helper()
	test, _, _ := strings.Cut(t.Name(), "/")
	cmd := child.Command(t, "desk", "-test.run=^"+test+"$", "--", "-nats", server.URL(), "-workers", fmt.Sprint(deskWorkers), withCheckpoints)
	cmd.Dir = job.Dir
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	w := deskWorker{child.Start(t, cmd, child.Hooks{}), cmd}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("process %d:\n%s", cmd.Process.Pid, w.Stderr())
		}
	})
	return w
}

// holds reports whether the worker's latest epoch had it in a slot.
func (w deskWorker) holds(slot int) bool {
	log := w.Stderr()
	latest := strings.LastIndex(log, "msg=running")
	line, _, _ := strings.Cut(log[max(latest, 0):], "\n")
	return latest >= 0 && strings.Contains(line, fmt.Sprintf(" worker=%d ", slot))
}

func (w deskWorker) isRollingBack() bool {
	log := w.Stderr()
	return strings.LastIndex(log, "rolling back") > strings.LastIndex(log, "msg=running")
}

// pendingInBucket reads the checkpoint that the next epoch would restore.
func pendingInBucket(t *testing.T, server *natstest.Node) desk.Pending {
	t.Helper()
	js, err := jetstream.New(server.Connect())
	if err != nil {
		t.Fatal(err)
	}
	store, err := natsstore.Open(t.Context(), bucket.Maker{JS: js, Log: slog.New(slog.DiscardHandler)}, "desk", bucket.Site{})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := store.Export(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	return desk.PendingIn(t, dir)
}

func TestAKilledWorkerLosesNoHeldTupleOrTimer(t *testing.T) {
	if child.Role() != "" {
		runDeskWorker()
	}
	t.Parallel()
	// Worker 0 also sums up how far the sources have got.
	for _, slot := range []int{0, 2} {
		t.Run(fmt.Sprint("worker=", slot), func(t *testing.T) {
			server, job := serverFor(t), desk.NewJob(t, rand.New(rand.NewPCG(uint64(slot), 0)))
			var workers []deskWorker
			for range deskWorkers {
				workers = append(workers, startDeskWorker(t, job, server))
			}
			await := func(what string, condition func() bool) {
				t.Helper()
				if !child.Poll(condition, func() bool { return slices.ContainsFunc(workers, deskWorker.Exited) }) {
					t.Fatalf("gave up waiting for %s", what)
				}
			}
			var victim int
			await("checkpoints with prices", func() bool {
				victim = slices.IndexFunc(workers, func(w deskWorker) bool { return w.holds(slot) })
				return victim >= 0 && strings.Count(workers[victim].Stdout(), desk.Committed) >= 3
			})

			dead := workers[victim]
			workers = slices.Delete(workers, victim, victim+1)
			if err := dead.cmd.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			// No checkpoint completes after that, until the slot is filled.
			await("the rollback", func() bool { return workers[0].isRollingBack() && workers[1].isRollingBack() })
			if pending := pendingInBucket(t, server); pending.Held == 0 || pending.Timers == 0 {
				t.Fatalf("the checkpoint to restore lacks held tuples or timers: %+v", pending)
			}
			job.CheckKept()

			job.Hurry()
			for _, w := range append(workers, startDeskWorker(t, job, server)) {
				if hung := w.Wait(); hung || !w.cmd.ProcessState.Success() {
					t.Fatalf("process %d failed or hung: %v", w.cmd.Process.Pid, w.cmd.ProcessState)
				}
			}
			job.CheckOutput()
		})
	}
}
