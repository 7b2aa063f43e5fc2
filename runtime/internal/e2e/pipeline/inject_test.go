//go:build unix

package pipeline

import (
	"syscall"
	"time"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
)

// A fault befalls a job, one of whose workers has just been halted. It leaves every slot
// with a running process.
type fault struct {
	name   string
	inject func(j *job, halted *worker)
}

var (
	kill            = fault{"kill", (*job).killAndReplace}
	scaleUp         = fault{"kill and add tasks", func(j *job, w *worker) { j.killAndRescale(w, j.tasks%4+2) }}
	scaleDown       = fault{"kill and go down to one task", func(j *job, w *worker) { j.killAndRescale(w, 1) }}
	stopAndRescale  = fault{"stop and rescale", (*job).stopAndRescale}
	stayDown        = fault{"stay down past the transaction timeout", (*job).stayDown}
	freeze          = fault{"freeze until replaced", (*job).freezeAndReplace}
	addPartition    = fault{"add a partition", (*job).addPartition}
	restartBroker   = fault{"restart the broker", (*job).restartBroker}
	restartDatabase = fault{"restart the database", (*job).restartDatabase}

	cutBroker    = fault{"cut off the broker", func(j *job, w *worker) { disturb(w, j.brokerRelay, (*natstest.Relay).Cut) }}
	cutDatabase  = fault{"cut off the database", func(j *job, w *worker) { disturb(w, j.databaseRelay, (*natstest.Relay).Cut) }}
	muteBroker   = fault{"drop the broker's replies", func(j *job, w *worker) { disturb(w, j.brokerRelay, (*natstest.Relay).DropReplies) }}
	muteDatabase = fault{"drop the database's replies", func(j *job, w *worker) { disturb(w, j.databaseRelay, (*natstest.Relay).DropReplies) }}
)

// faultsOf has the faults that each setup allows.
var faultsOf = map[setup][]fault{
	alone:      {kill, kill, kill, scaleUp, scaleDown, stopAndRescale, stayDown, addPartition, cutBroker, cutDatabase, muteBroker, muteDatabase},
	ownServers: {kill, restartBroker, restartDatabase},
	clustered:  {kill, kill, freeze, freeze, stopAndRescale, addPartition, cutBroker, cutDatabase, muteBroker, muteDatabase},
}

func (j *job) suffer(f fault, m moment) {
	j.T.Helper()
	j.Note("TEST will %s, %s", f.name, m)
	start := time.Now()
	f.inject(j, j.halt(m))
	j.awaitFlow()
	j.T.Logf("%s, %s: over after %.1f s", f.name, m, time.Since(start).Seconds())
}

func (j *job) killAndReplace(w *worker) {
	j.kill(w)
	j.look()
	j.fillSlots()
}

func (j *job) killAndRescale(w *worker, tasks int) {
	j.tasks = tasks
	j.killAndReplace(w)
}

// stopAndRescale leaves every worker of a cluster some tasks.
func (j *job) stopAndRescale(w *worker) {
	w.Signal(syscall.SIGCONT)
	j.stop()
	j.look()
	j.tasks = j.slots + j.tasks%3
	j.fillSlots()
}

// stayDown waits for the broker to abort the transactions that the process has left open.
func (j *job) stayDown(w *worker) {
	j.kill(w)
	j.awaitEndOfTopic()
	j.fillSlots()
}

// freezeAndReplace wakes a worker whose batches another has committed by then.
func (j *job) freezeAndReplace(w *worker) {
	j.addWorker()
	j.awaitFlow()
	w.Signal(syscall.SIGCONT)
	j.Await(w.Name()+" to close its tasks", func() bool { return !w.isOpen })
	j.awaitFlow()
	j.kill(w)
}

// addPartition holds event time still until the job has found the partition. A new split
// starts at its task's watermark, so its first payments would otherwise be late.
func (j *job) addPartition(w *worker) {
	w.Signal(syscall.SIGCONT)
	j.feed.paused(func() {
		j.feed.step = 0
		j.Must(j.in.grow(j.topic.admin))
	})
	j.awaitFlow()
	j.feed.paused(func() { j.feed.step = timeStep })
}

func (j *job) restartBroker(w *worker) {
	j.feed.paused(func() {
		j.broker.Kill()
		w.Signal(syscall.SIGCONT)
		j.broker.Restart()
		if !child.Poll(func() bool { return j.in.isServed(j.topic.admin) }, j.T.Failed) {
			j.T.Fatal("the broker does not serve the input again")
		}
		j.in.connect()
	})
}

func (j *job) restartDatabase(w *worker) {
	j.database.Kill()
	w.Signal(syscall.SIGCONT)
	j.database.Restart()
	j.pool.Reset()
}

// disturb breaks the connections to a server for longer than the clients repeat a request
// by themselves, so that the sink has to find out what became of its commit.
func disturb(w *worker, relay *natstest.Relay, begin func(*natstest.Relay)) {
	begin(relay)
	w.Signal(syscall.SIGCONT)
	time.Sleep(2500 * time.Millisecond)
	relay.Restore()
}
