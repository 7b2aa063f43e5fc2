package engine

import (
	"slices"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// runTasks returns when every task has closed.
func (x *execution) runTasks() {
	if x.Checkpointing() && x.network == nil {
		folder, err := checkpoint.OpenFolder(x.CheckpointDir())
		if err != nil {
			x.abort(err)
			return
		}
		defer func() { _ = folder.Close() }() // it only gives up the lock
		x.store = folder
	}
	if x.checkpointInterval != nil && x.store == nil {
		x.Logger.Warn("-checkpoint-interval has no effect without -checkpoint-dir: no checkpoint is taken")
	}
	defer x.running.Wait()
	x.eachPeer(func(p *peer) { x.background(p.run) })
	defer x.eachPeer(func(p *peer) { p.mailbox.raise(signalStop) })

	var nextID uint64
	if x.store != nil {
		var err error
		if nextID, err = x.restore(); err != nil {
			x.abort(err)
		}
	}
	if x.isAborted() || !x.construct() {
		return
	}
	x.start()
	if x.worker == 0 {
		(&coordinator{x: x, workers: len(x.peers), nextID: nextID}).run()
	} else {
		x.follow()
	}
}

func (x *execution) background(f func()) { x.running.Go(f) }

// construct runs the constructors by task id. If the run aborts meanwhile, it
// closes the tasks begun and returns false.
func (x *execution) construct() bool {
	for i, t := range x.local {
		// A goroutine of its own, so that a stuck constructor keeps no other task open.
		returned := make(chan struct{})
		x.background(func() {
			defer close(returned)
			t.construct()
		})
		select {
		case <-returned:
		case <-x.ctx.Done():
		}
		if x.isAborted() {
			x.closeUnstarted(x.local[:i])
			x.background(func() {
				<-returned
				t.close()
			})
			return false
		}
	}
	if x.store == nil {
		return true
	}
	if err := x.checkRecovery(); err != nil {
		x.abort(err)
		x.closeUnstarted(x.local)
		return false
	}
	return true
}

// closeUnstarted closes each goroutine's tasks as that goroutine would have.
func (x *execution) closeUnstarted(tasks []*Task) {
	byRoot := map[TaskID][]*Task{}
	for _, t := range tasks {
		root := t.stage.root().first + TaskID(t.index)
		byRoot[root] = append(byRoot[root], t)
	}
	for _, family := range byRoot {
		x.background(func() { closeAll(family) })
	}
}

func (x *execution) start() {
	for _, t := range x.local {
		t.flowing = true
		if t.spout != nil {
			t.spout.inSteps = x.store != nil || slices.ContainsFunc(t.family, func(t *Task) bool { return t.work != nil })
		}
		for _, e := range t.emitters {
			e.start()
		}
	}
	x.started = time.Now()
	x.flowing.Store(true)
	x.report(report{Kind: reportStarted, Restored: x.committed.Load()})
	if len(x.spouts) == 0 {
		x.report(report{Kind: reportInputEnded})
	}
	for _, t := range x.local {
		if t.host == nil {
			x.background(t.run)
		}
		if t.spout != nil && t.spout.inSteps {
			x.background(t.spout.standIn)
		}
	}
}
