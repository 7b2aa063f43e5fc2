package engine

import (
	"fmt"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/stats"
)

// shortestTimeout is the least time that a checkpoint has to pass every task.
const shortestTimeout = 10 * time.Second

// The coordinator, on worker 0, starts the waves of a run: its checkpoints, and its end.
type coordinator struct {
	x       *execution
	workers int

	started   int
	stopAsked bool
	ended     int // workers whose spouts have all ended
	stopped   bool

	// Of the latest wave.
	wave      uint64
	waveBegan time.Time
	passed    int
	manifest  checkpoint.Manifest

	nextID  uint64
	timeout time.Duration
}

func (c *coordinator) run() {
	if c.await(func() bool { return c.started == c.workers }, nil) && c.runToTheEnd() {
		c.x.command(command{Kind: commandExit, Stopped: c.stopped && !c.x.alreadyFinished})
	}
}

// runToTheEnd returns false if the run aborts.
func (c *coordinator) runToTheEnd() bool {
	if c.x.store == nil {
		return c.await(c.inputEnded, nil) && c.runWave(doDrain|doClose, 0, nil)
	}
	// Every task hears of the last commit before any closes.
	return (c.x.alreadyFinished || c.checkpointToTheEnd()) &&
		c.runWave(doStopTicks|doCommit, c.x.committed.Load(), nil) && c.runWave(doClose, 0, nil)
}

func (c *coordinator) inputEnded() bool { return c.ended == c.workers }

// checkpointToTheEnd returns false if the run aborts.
func (c *coordinator) checkpointToTheEnd() bool {
	// The interval runs from the end of a checkpoint, so that tasks have time
	// for tuples however long one takes.
	for !c.await(c.inputEnded, time.After(c.x.interval())) {
		if c.x.isAborted() {
			return false
		}
		c.periodicCheckpoint()
	}
	if !c.stopped && !c.runWave(doStopTicks|doDrain, 0, nil) {
		return false
	}
	return c.runWave(doStopTicks|doSnapshot, c.takeID(), nil) && c.commit(!c.stopped)
}

func (c *coordinator) takeID() uint64 {
	c.nextID++
	return c.nextID - 1
}

// periodicCheckpoint gives each try twice the time that the last one took, so
// that a slow topology gets its checkpoints too.
func (c *coordinator) periodicCheckpoint() {
	id := c.takeID()
	timeout := max(c.timeout, shortestTimeout)
	passed := c.runWave(doSnapshot, id, time.After(timeout))
	c.timeout = 2 * time.Since(c.waveBegan)
	switch {
	case passed:
		c.commit(false)
	case !c.x.isAborted():
		c.x.Logger.Warn("a checkpoint did not reach every task in time, and is abandoned", "checkpoint", id, "timeout", timeout)
		c.x.updateCheckpointStats(func(s *stats.Checkpoints) { s.Abandoned++ })
		c.x.command(command{Kind: commandAbandon, Mark: mark{Wave: c.wave}})
	}
}

// runWave reports whether the wave passed every task.
func (c *coordinator) runWave(do action, id uint64, timeout <-chan time.Time) bool {
	c.wave++
	c.waveBegan, c.passed, c.manifest = time.Now(), 0, checkpoint.Manifest{ID: id}
	c.x.command(command{Kind: commandWave, Mark: mark{Wave: c.wave, Do: do, Checkpoint: id}})
	return c.await(func() bool { return c.passed == c.workers }, timeout)
}

// commit completes the checkpoint of the latest wave.
func (c *coordinator) commit(finished bool) bool {
	if !c.await(func() bool { return len(c.manifest.Parts) == c.workers }, nil) {
		return false
	}
	x, m := c.x, c.manifest
	m.Time, m.Finished, m.Schema = time.Now().UTC(), finished, x.schema()
	if err := checkpoint.Commit(x.ctx, x.store, m); err != nil {
		x.abort(fmt.Errorf("completing checkpoint %d: %w", m.ID, err))
		return false
	}
	x.updateCheckpointStats(func(s *stats.Checkpoints) {
		s.Completed++
		s.LastID, s.LastTime, s.LastDuration, s.LastBytes = m.ID, time.Now(), time.Since(c.waveBegan), 0
		for _, part := range m.Parts {
			s.LastBytes += part.Size
		}
	})
	previous := x.committed.Load()
	x.command(command{Kind: commandCommit, Mark: mark{Checkpoint: m.ID}})
	if err := x.store.Prune(x.ctx, m.ID, previous); err != nil && !x.isAborted() {
		c.x.Logger.Warn("old checkpoints could not be removed", "error", err)
	}
	return true
}

// await takes in reports until done, and returns false if the run aborts or the
// timeout comes first.
func (c *coordinator) await(done func() bool, timeout <-chan time.Time) bool {
	for !done() {
		select {
		case r := <-c.x.reports:
			c.note(r)
		case <-timeout:
			return false
		case <-c.x.ctx.Done():
			return false
		}
	}
	return !c.x.isAborted()
}

func (c *coordinator) note(r report) {
	switch {
	case r.Kind == reportInputEnded:
		c.ended++
		c.stopped = c.stopped || r.Stopped
	case r.Kind == reportStarted:
		c.started++
		if restored := c.x.committed.Load(); r.Restored != restored {
			c.x.abort(fmt.Errorf("workers restored different checkpoints, %d and %d", restored, r.Restored))
		}
	case r.Kind == reportStopAsked && !c.stopAsked:
		c.stopAsked = true
		c.x.command(command{Kind: commandStop})
	case r.Wave != c.wave:
	case r.Kind == reportPassed:
		c.passed++
	case r.Kind == reportSaved:
		c.manifest.Parts = append(c.manifest.Parts, r.Part)
		c.manifest.CommitHooks = c.manifest.CommitHooks || r.CommitHooks
	}
}
