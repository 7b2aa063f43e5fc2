//go:build unix

package fault

import (
	"slices"
	"strings"
	"syscall"
	"time"
)

// A fault befalls a flowing job, at the slot or node with the given index. It
// leaves as many processes as it found.
type fault struct {
	name   string
	inject func(j *job, victim int)
}

var (
	killWorker    = fault{"kill a worker", (*job).killWorker}
	useStandby    = fault{"let a standby take over", (*job).useStandby}
	freeze        = fault{"freeze a worker", (*job).freeze}
	freezeReplace = fault{"freeze a worker until it is replaced", (*job).freezeAndReplace}
	killNode      = fault{"kill a node", (*job).killNode}
	cutBriefly    = fault{"cut a connection briefly", (*job).cutBriefly}
	cutForLong    = fault{"cut a connection past its lease", (*job).cutForLong}
	floodStalled  = fault{"flood a stalled bolt", (*job).floodStalled}
	handOver      = fault{"stop and replace a worker", (*job).handOver}

	allFaults = []fault{killWorker, useStandby, freeze, freezeReplace, killNode, cutBriefly, cutForLong, floodStalled, handOver}
)

// pastLease is longer than a lease lasts without renewal.
const pastLease = 7 * time.Second

func (j *job) suffer(f fault, victim int) {
	j.T.Helper()
	j.Note("TEST will %s (%d)", f.name, victim)
	start := time.Now()
	f.inject(j, victim)
	j.awaitFlow()
	j.T.Logf("%s (%d): over after %.1f s", f.name, victim, time.Since(start).Seconds())
}

func (j *job) killWorker(slot int) {
	j.active()[slot].End(syscall.SIGKILL)
	j.addWorker()
}

func (j *job) addStandby() *worker {
	w := j.addWorker()
	j.Await(w.Name()+" to stand by", func() bool { return strings.Contains(w.Stderr(), "standby") })
	return w
}

func (j *job) useStandby(slot int) {
	standby := j.addStandby()
	j.active()[slot].End(syscall.SIGKILL)
	j.Await("the standby's tasks", func() bool { return standby.open })
}

func (j *job) setFrozen(w *worker, frozen bool) {
	if j.Locked(func() { w.frozen = frozen }); frozen {
		w.Signal(syscall.SIGSTOP)
	} else {
		w.Signal(syscall.SIGCONT)
	}
}

func (j *job) awaitAllClosedBut(lost *worker) {
	j.Await("the workers to close their tasks", func() bool {
		holders := j.holders()
		return !slices.ContainsFunc(holders[:], func(w *worker) bool { return w != nil && w != lost })
	})
}

func (j *job) freeze(slot int) {
	w := j.active()[slot]
	j.setFrozen(w, true)
	time.Sleep(pastLease)
	j.awaitAllClosedBut(w)
	j.setFrozen(w, false)
}

// freezeAndReplace wakes a worker whose slot and files are another's by then.
func (j *job) freezeAndReplace(slot int) {
	w := j.active()[slot]
	j.setFrozen(w, true)
	j.addWorker()
	j.awaitFlow()
	j.setFrozen(w, false)
	j.Await(w.Name()+" to close its tasks", func() bool { return !w.open })
	j.awaitFlow()
	j.stopWorker(w)
}

func (j *job) stopWorker(w *worker) {
	if code := w.End(syscall.SIGTERM); code != 0 {
		j.T.Fatalf("%s exited with %d after SIGTERM", w.Name(), code)
	}
}

// killNode has the job go on with two nodes before the third comes back.
func (j *job) killNode(index int) {
	n := j.nodes[index]
	n.End(syscall.SIGKILL)
	j.awaitFlow()
	j.startNode(n)
	j.awaitNodes(n)
}

func (j *job) cut(w *worker, meanwhile func()) {
	for _, r := range w.relays {
		r.Cut()
	}
	meanwhile()
	for _, r := range w.relays {
		r.Restore()
	}
}

func (j *job) cutBriefly(slot int) {
	j.cut(j.active()[slot], func() { time.Sleep(300 * time.Millisecond) })
}

func (j *job) cutForLong(slot int) {
	j.cut(j.active()[slot], func() {
		time.Sleep(pastLease)
		j.awaitAllClosedBut(nil)
	})
}

func (j *job) floodStalled(int) {
	j.Locked(func() { j.stalls = 0 })
	j.pull(stall)
	j.Await("the bolt to stall", func() bool { return j.stalls > 0 })
	time.Sleep(pastLease)
	j.release(stall)
}

func (j *job) handOver(slot int) {
	j.stopWorker(j.active()[slot])
	j.addWorker()
}
