package connect

import "github.com/topoc-dev/topoc/runtime/internal/engine"

// A throttle bounds what a [Filler] holds while its commits wait for checkpoints, which
// another task can hold up for any length of time.
type throttle struct {
	tuples int // in the open batch
	fullAt int // how many it had when it became full, or 0
	// uncommitted counts the full batches since the last commit. More than one means that
	// checkpoints are being abandoned.
	uncommitted int
}

// afterWrite lets a full batch double, so that a checkpoint of ordinary length delays no tuple.
func (th *throttle) afterWrite(t *engine.Task, sink Filler) {
	if th.tuples++; th.fullAt == 0 && sink.Full() {
		th.fullAt = th.tuples
		t.AskForCheckpoint()
	}
	if th.fullAt > 0 && th.tuples >= 2*th.fullAt || th.uncommitted > 1 {
		t.AwaitBarrier()
	}
}

func (th *throttle) afterPrepare() {
	if th.fullAt > 0 {
		th.uncommitted++
	}
	th.tuples, th.fullAt = 0, 0
}

func (th *throttle) afterCommit() { th.uncommitted = 0 }
