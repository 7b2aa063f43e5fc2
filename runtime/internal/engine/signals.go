package engine

import "sync/atomic"

// A signal interrupts a task between two tuples, or two calls of Next.
type signal uint32

const (
	signalAbort signal = 1 << iota
	signalStop
	signalTick
	signalPoll
	signalWave
	signalCommit
	signalAbandon
	signalPost
)

// A mailbox is where a task's goroutine sleeps. It receives links that have
// something to read, and nil when a signal was raised.
type mailbox struct {
	signals atomic.Uint32
	waking  atomic.Bool // a nil is in ready
	// ready has room for each link and the nil, so a send never blocks.
	ready chan *cursor
}

func (m *mailbox) init(links int) { m.ready = make(chan *cursor, links+1) }

func (m *mailbox) raise(s signal) {
	m.signals.Or(uint32(s))
	if m.waking.CompareAndSwap(false, true) {
		m.ready <- nil
	}
}

func (m *mailbox) interrupted() bool { return m.signals.Load() != 0 }

// take returns the raised signals and lowers them, except an abort.
func (m *mailbox) take() signal { return signal(m.signals.And(uint32(signalAbort))) }

func (m *mailbox) raised(s signal) bool { return signal(m.signals.Load())&s != 0 }

// lower lowers some signals, and returns those of them that were raised.
func (m *mailbox) lower(s signal) signal { return signal(m.signals.And(^uint32(s))) & s }

// received does the bookkeeping for a value taken from ready.
func (m *mailbox) received(c *cursor) {
	if c == nil {
		m.waking.Store(false)
	} else {
		c.port.queued.Store(false)
	}
}
