//go:build unix

package fault

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/ledger"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/natstest"
)

const slots = 3

var withCheckpoints = []string{"-checkpoint-interval", "250ms"}

// A job is one run of the topology, on a cluster of its own.
type job struct {
	*stage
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
	*process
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
	j := &job{stage: newStage(t), flags: flags}
	j.output = ledger.NewOutput(t, j.dir)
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
		relay := natstest.Proxy(j.t, n.addr)
		w.relays, urls = append(w.relays, relay), append(urls, relay.URL())
	}
	args := append([]string{"-nats", strings.Join(urls, ","), "-workers", fmt.Sprint(slots)}, j.flags...)
	w.process = j.start("worker", args, func(line string) { j.hear(w, line) })
	j.workers = append(j.workers, w)
	return w
}

func (j *job) hear(w *worker, line string) {
	r, err := ledger.ParseReport(line)
	if err != nil {
		j.t.Error(err)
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
	j.t.Helper()
	j.await("a worker in each slot", func() bool {
		holders = j.holders()
		return !slices.Contains(holders[:], nil)
	})
	return holders
}

// opens counts how often workers have run their constructors.
func (j *job) opens() (n int) {
	j.locked(func() {
		for _, w := range j.workers {
			n += w.opens
		}
	})
	return n
}

// awaitFlow waits for new checkpoints on every worker, and for new output, which
// must take back nothing of the old.
func (j *job) awaitFlow() {
	j.t.Helper()
	j.locked(func() {
		for _, w := range j.workers {
			w.commits = 0
		}
	})
	before := len(j.output.Read(ledger.EntriesFile))
	j.await("checkpoints and output", func() bool {
		holders := j.holders()
		// The first commit may be one that a restore repeats.
		return !slices.ContainsFunc(holders[:], func(w *worker) bool { return w == nil || w.commits < 2 }) && len(j.output.Read(ledger.EntriesFile)) > before
	})
	j.must(j.output.CheckKept())
	j.note("TEST sees the job flowing")
}

func (j *job) pull(l lever) {
	j.note("TEST pulls %s", l)
	j.must(os.WriteFile(filepath.Join(j.dir, string(l)), nil, 0o600))
}

func (j *job) release(l lever) {
	j.note("TEST releases %s", l)
	j.must(os.Remove(filepath.Join(j.dir, string(l))))
}

// expectExit runs an action after which every worker must exit with the code,
// and have said all the words.
func (j *job) expectExit(action func(), code int, words ...string) {
	j.t.Helper()
	var living []*worker
	j.locked(func() {
		for _, w := range j.workers {
			if w.mayExit = true; !w.Exited() {
				living = append(living, w)
			}
		}
	})
	action()
	for _, w := range living {
		got := w.exitCode()
		if w.killed {
			continue
		}
		if got != code || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(w.Stderr(), word) }) {
			j.t.Errorf("%s exited with %d, want %d and the words %q", w.name(), got, code, words)
		}
	}
	j.checkMemory()
}

// finish ends the input, and checks the results.
func (j *job) finish() {
	j.t.Helper()
	j.expectExit(func() { j.pull(endInput) }, 0)
	j.must(j.output.CheckKept())
	rows, _ := ledger.Expected(j.pausedAt)
	j.must(j.output.Rows().Match(rows))
}
