package engine

import (
	"errors"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// A command goes from the coordinator to every worker.
type command struct {
	Kind    commandKind
	Mark    mark
	Stopped bool // for commandExit
}

type commandKind uint8

const (
	commandWave commandKind = iota
	commandAbandon
	commandCommit
	commandStop
	commandExit
)

// A report goes from a worker to the coordinator.
type report struct {
	Kind reportKind
	Wave uint64

	Restored uint64 // for reportStarted: the checkpoint
	Stopped  bool   // for reportInputEnded: before the end of some spout's input

	Part        checkpoint.Part // for reportSaved
	CommitHooks bool
}

type reportKind uint8

const (
	reportInputEnded reportKind = iota
	reportPassed
	reportSaved
	reportStarted
	reportStopAsked
)

// controlRoom is more than the reports that a worker sends, or the commands that
// it gets, before it hears from the other side. So neither ever waits.
const controlRoom = 16

func (x *execution) report(r report) {
	if x.worker != 0 {
		x.peers[0].post(control{Report: &r}.append)
		return
	}
	select {
	case x.reports <- r:
	case <-x.ctx.Done():
	}
}

func (x *execution) command(c command) {
	x.eachPeer(func(p *peer) { p.post(control{Command: &c}.append) })
	x.obey(c)
}

func (p *peer) receiveControl(c control) error {
	switch x := p.x; {
	case c.AskShare:
		p.post(control{Share: x.share()}.append)
	case c.Share != nil:
		p.takeShare(c.Share)
	case c.Report != nil && x.worker == 0 && offer(x.reports, *c.Report):
	case c.Command != nil && x.worker != 0 && x.canFollow(c.Command.Mark) && offer(x.commands, *c.Command):
	case !x.isAborted():
		return errors.New("an unexpected control record")
	}
	return nil
}

func offer[T any](c chan<- T, value T) bool {
	select {
	case c <- value:
		return true
	default:
		return false
	}
}

// follow obeys the coordinator of another worker until the run ends.
func (x *execution) follow() {
	for {
		select {
		case c := <-x.commands:
			if x.obey(c); c.Kind == commandExit {
				return
			}
		case <-x.ctx.Done():
			return
		}
	}
}

// obey carries out what the coordinator decided.
func (x *execution) obey(c command) {
	switch c.Kind {
	case commandWave:
		x.wave.Store(&c.Mark)
		for _, s := range x.spouts {
			s.raise(signalWave)
		}
		x.passed(c.Mark, snapshot{})
	case commandAbandon:
		x.abandoned.Store(c.Mark.Wave)
		for _, t := range x.local {
			if t.host == nil && t.spout == nil {
				t.mailbox.raise(signalAbandon)
			}
		}
	case commandCommit:
		x.committed.Store(c.Mark.Checkpoint)
		x.announceCommit()
	case commandStop:
		x.askStop()
	case commandExit:
		x.finished.Store(!c.Stopped)
	}
}
