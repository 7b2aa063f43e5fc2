//go:build unix

package fault

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/ledger"
)

const slots = 3

var withCheckpoints = []string{"-checkpoint-interval", "250ms"}

// A job is one run of the topology, on a cluster of its own.
type job struct {
	*child.Stage
	flags  []string
	nodes  []*node
	output *ledger.Output

	workers  []*worker // all that were ever started
	pausedAt [ledger.OrderTasks]int64
	redone   int64 // orders that were emitted again
	stalls   int
}

// A worker is a process that has relays of its own to the nodes.
type worker struct {
	*child.Actor
	relays []*natstest.Relay

	slot    int
	open    bool // it has tasks
	frozen  bool
	opens   int
	commits int
	peakKiB int
}

// startJob returns once the workers have their tasks.
func startJob(t *testing.T, serverConfig string, flags ...string) *job {
	if testing.Short() {
		t.Skip("it waits for leases to run out")
	}
	j := &job{Stage: child.NewStage(t), flags: flags}
	j.output = ledger.NewOutput(t, j.Dir)
	j.nodes = j.startNodes(serverConfig)
	for range slots {
		j.addWorker()
	}
	j.active()
	return j
}

func (j *job) addWorker() *worker {
	w := new(worker)
	var urls []string
	for _, n := range j.nodes {
		relay := natstest.Proxy(j.T, n.addr)
		w.relays, urls = append(w.relays, relay), append(urls, relay.URL())
	}
	args := append([]string{"-nats", strings.Join(urls, ","), "-workers", fmt.Sprint(slots)}, j.flags...)
	w.Actor = j.Start("worker", args, func(line string) bool { return j.hear(w, line) })
	j.workers = append(j.workers, w)
	return w
}

func (j *job) hear(w *worker, line string) (notable bool) {
	r, err := ledger.ParseReport(line)
	if err != nil {
		j.T.Error(err)
	}
	switch r.Event {
	case ledger.Opened:
		w.slot, w.open, w.commits = int(r.Value), true, 0
		w.opens++
	case ledger.Closed:
		w.open = false
	case ledger.Committed:
		w.commits++
	case ledger.Resumed:
		j.redone += max(j.pausedAt[r.Task]-r.Value, 0)
	case ledger.Paused:
		j.pausedAt[r.Task] = r.Value
	case stalled:
		j.stalls++
	case memory:
		w.peakKiB = int(r.Value)
	}
	return r.Event != ledger.Committed && r.Event != memory
}

// holders returns the worker of each slot, or nil for one that has none.
func (j *job) holders() (holders [slots]*worker) {
	for _, w := range j.workers {
		if w.open && !w.Exited() && !w.frozen {
			holders[w.slot] = w
		}
	}
	return holders
}

// active waits until every slot has a worker, and returns them.
func (j *job) active() (holders [slots]*worker) {
	j.T.Helper()
	j.Await("a worker in each slot", func() bool {
		holders = j.holders()
		return !slices.Contains(holders[:], nil)
	})
	return holders
}

// opens counts how often workers have run their constructors.
func (j *job) opens() (n int) {
	j.Locked(func() {
		for _, w := range j.workers {
			n += w.opens
		}
	})
	return n
}

// awaitFlow waits for new checkpoints on every worker, and for new output, which
// must take back nothing of the old.
func (j *job) awaitFlow() {
	j.T.Helper()
	j.Locked(func() {
		for _, w := range j.workers {
			w.commits = 0
		}
	})
	before := len(j.output.Read(ledger.EntriesFile))
	j.Await("checkpoints and output", func() bool {
		holders := j.holders()
		// The first commit may be one that a restore repeats.
		return !slices.ContainsFunc(holders[:], func(w *worker) bool { return w == nil || w.commits < 2 }) && len(j.output.Read(ledger.EntriesFile)) > before
	})
	j.Must(j.output.CheckKept())
	j.Note("TEST sees the job flowing")
}

func (j *job) pull(l lever) {
	j.Note("TEST pulls %s", l)
	j.Must(os.WriteFile(filepath.Join(j.Dir, string(l)), nil, 0o600))
}

func (j *job) release(l lever) {
	j.Note("TEST releases %s", l)
	j.Must(os.Remove(filepath.Join(j.Dir, string(l))))
}

// expectExit runs an action after which every worker must exit with the code,
// and have said all the words.
func (j *job) expectExit(action func(), code int, words ...string) {
	j.T.Helper()
	var living []*worker
	j.Locked(func() {
		for _, w := range j.workers {
			if w.MayExit = true; !w.Exited() {
				living = append(living, w)
			}
		}
	})
	action()
	for _, w := range living {
		got := w.ExitCode()
		if w.Killed {
			continue
		}
		if got != code || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(w.Stderr(), word) }) {
			j.T.Errorf("%s exited with %d, want %d and the words %q", w.Name(), got, code, words)
		}
	}
	j.checkMemory()
}

// finish ends the input, and checks the results.
func (j *job) finish() {
	j.T.Helper()
	j.expectExit(func() { j.pull(endInput) }, 0)
	j.Must(j.output.CheckKept())
	rows, _ := ledger.Expected(j.pausedAt)
	j.Must(j.output.Rows().Match(rows))
}
