package link

import "time"

// A sink is the receiving goroutine of a test's links.
type sink struct {
	inbox     Inbox
	handle    func(n uint64, from SenderID)
	onBarrier func(*ReceiverState, Barrier)
	aborted   chan struct{}
	clock     Clock
}

func (s *sink) OnBarrier(r *ReceiverState, b Barrier) { s.onBarrier(r, b) }
func (*sink) OnIdle()                                 {}
func (*sink) OnWake()                                 {}

func (s *sink) Consume(tuples []uint64, from SenderID) int {
	for _, n := range tuples {
		s.handle(n, from)
	}
	return len(tuples)
}

// newSink returns a sink, and the outlets of that many links to it.
func newSink(links int, handle func(n uint64, from SenderID)) (*sink, []Outlet[uint64]) {
	s := &sink{handle: handle, aborted: make(chan struct{}), clock: Clock{time.Now()}}
	shape := Subscription{Senders: links, Receivers: 1, TupleBytes: 8}.Shape()
	outlets, inlets := Padded[Outlet[uint64]](links), Padded[Inlet[uint64]](links)
	for i := range links {
		sender := &Sender{ID: SenderID(i), Clock: s.clock, Aborted: s.aborted}
		Join(sender, &outlets[i], shape, &s.inbox, &inlets[i], s)
	}
	s.inbox.Open(s, s.clock)
	return s, outlets
}

// start reads on a goroutine, until stop is called.
func (s *sink) start() (stop func()) {
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		defer s.inbox.Close()
		for signals := Signal(0); signals&SignalAbort == 0; {
			signals = s.inbox.Step()
		}
	}()
	return func() {
		s.inbox.Raise(SignalAbort)
		close(s.aborted)
		<-stopped
	}
}

// readAll reads on the caller's goroutine, until it would have to sleep.
func (s *sink) readAll() {
	for len(s.inbox.ready) > 0 {
		s.inbox.Step()
	}
}
