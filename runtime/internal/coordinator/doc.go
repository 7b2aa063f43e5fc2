// Package coordinator decides when a run starts, takes checkpoints and ends.
//
// All three are barrier rounds. The [Coordinator], on worker 0, commands a
// [Barrier]. It leaves every spout, and a task acts on it when it has come on all
// of the task's links, and then passes it on. A worker reports once its
// [PendingAcks] show that all of its tasks have. A round starts only when the one
// before has passed every task or has been abandoned.
//
// The coordinator is a state machine: reports and a deadline go in, and commands
// come out. The package starts no goroutine and no timer.
package coordinator
