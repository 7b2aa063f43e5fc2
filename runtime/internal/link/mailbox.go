package link

import (
	"sync/atomic"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/invariants"
)

// A Signal is a set of reasons to interrupt a goroutine between two tuples.
type Signal uint32

const (
	// SignalAbort is never lowered.
	SignalAbort Signal = 1 << iota
	signalPoll
	// FirstOwnSignal and the bits above it mean what the mailbox's owner chooses.
	FirstOwnSignal
)

// A Mailbox is where a goroutine sleeps. Any goroutine may raise a signal.
type Mailbox struct {
	signals atomic.Uint32
	waking  atomic.Bool // a nil is in ready
	// ready has the links with something to read, and nil when a signal was raised.
	ready chan *ReceiverState
}

// Raise sets signals, and wakes the owner. It never blocks.
func (m *Mailbox) Raise(s Signal) {
	m.signals.Or(uint32(s))
	if m.waking.CompareAndSwap(false, true) {
		enqueue(m.ready, nil)
	}
}

func enqueue(ready chan<- *ReceiverState, r *ReceiverState) {
	if invariants.Enabled {
		invariants.Check(len(ready) < cap(ready), "a wake-up never blocks")
	}
	ready <- r
}

// Interrupted reports whether any signal is raised.
func (m *Mailbox) Interrupted() bool { return m.signals.Load() != 0 }

// IsRaised reports whether any of the signals is raised.
func (m *Mailbox) IsRaised(s Signal) bool { return Signal(m.signals.Load())&s != 0 }

// Take returns the raised signals and lowers them.
func (m *Mailbox) Take() Signal { return Signal(m.signals.And(uint32(SignalAbort))) }

// Lower lowers some signals, and returns those of them that were raised.
func (m *Mailbox) Lower(s Signal) Signal { return Signal(m.signals.And(^uint32(s))) & s }

// Sleep is for an owner without links. It waits for a signal or the alarm, and
// reports whether that was the alarm.
func (m *Mailbox) Sleep(alarm <-chan time.Time) bool {
	select {
	case r := <-m.ready:
		m.dequeued(r)
		return false
	case <-alarm:
		return true
	}
}

func (m *Mailbox) dequeued(r *ReceiverState) {
	flag := &m.waking
	if r != nil {
		flag = &r.sender.queued
	}
	if invariants.Enabled {
		invariants.Check(flag.Load(), "whatever is in the ready queue is flagged")
	}
	flag.Store(false)
}
