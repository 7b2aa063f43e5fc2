package remote

import (
	"sync"
	"sync/atomic"

	"github.com/topoc-dev/topoc/internal/wire"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// messageBytes is the size at which a message is sent without waiting for more.
const messageBytes = 64 << 10

const (
	signalPost = link.FirstOwnSignal << iota
	signalClose
)

// A Host is the worker that a [Peer] serves.
type Host interface {
	// Send passes a message to the other worker, or else aborts the run. It does not keep message.
	Send(message []byte)
	// OnControl takes what the other worker gave to [Peer.PostControl].
	OnControl(record []byte) error
	// CanFollow reports whether a barrier makes sense in this run.
	CanFollow(link.Barrier) bool
}

// A Reporter takes the failures of a link's serializer, and aborts the run.
type Reporter interface {
	Fail(error)
	// FailWithPanic takes the result of recover, which may be nil.
	FailWithPanic(value any)
}

// A Peer is another worker. Its goroutine is the receiver of every link that
// leads there: it encodes their tuples as their credit allows, and packs them
// into messages with barriers, watermarks, credit for the links from there, and control.
type Peer struct {
	// Fixed by Open.
	host     Host
	outgoing map[uint64]*outgoing // by link id
	incoming map[uint64]*frameQueue
	ids      map[*link.ReceiverState]uint64 // of the outgoing links

	// Owned by the goroutine of Run.
	inbox   link.Inbox
	message []byte

	// From other goroutines, for that one.
	mu      sync.Mutex
	posted  []byte // records
	granted []credit

	bytesSent, bytesReceived atomic.Uint64
}

// NewPeer returns a peer without links.
func NewPeer(host Host) *Peer {
	return &Peer{host: host, outgoing: map[uint64]*outgoing{}, incoming: map[uint64]*frameQueue{}, ids: map[*link.ReceiverState]uint64{}}
}

// Open readies the peer once it has all of its links.
func (p *Peer) Open(clock link.Clock) { p.inbox.Open(inboxOwner{p}, clock) }

// Run returns after Close, once all that was posted is sent, or after Abort.
func (p *Peer) Run() {
	defer p.inbox.Close()
	for {
		signals := p.inbox.Step()
		if signals&link.SignalAbort != 0 {
			return
		}
		if signals != 0 {
			p.collect()
		}
		if signals&signalClose != 0 {
			p.flush()
			return
		}
		if len(p.message) >= messageBytes {
			p.flush()
		}
	}
}

// Close makes Run return in order. It does not wait for that.
func (p *Peer) Close() { p.inbox.Raise(signalClose) }

// Abort makes Run return at once.
func (p *Peer) Abort() { p.inbox.Raise(link.SignalAbort) }

// Bytes returns the size of the messages so far.
func (p *Peer) Bytes() (sent, received uint64) { return p.bytesSent.Load(), p.bytesReceived.Load() }

// PostControl has a record sent to the other worker's [Host]. It never blocks.
func (p *Peer) PostControl(record []byte) {
	p.post(func(b []byte) []byte { return appendControl(b, record) })
}

func (p *Peer) post(appendRecord func([]byte) []byte) {
	p.mu.Lock()
	p.posted = appendRecord(p.posted)
	p.mu.Unlock()
	p.inbox.Raise(signalPost)
}

func (p *Peer) takeCredit(c credit) {
	p.mu.Lock()
	p.granted = append(p.granted, c)
	p.mu.Unlock()
	p.inbox.Raise(signalPost)
}

func (p *Peer) collect() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.message, p.posted = append(p.message, p.posted...), p.posted[:0]
	for _, c := range p.granted {
		p.outgoing[c.link].refill(c)
	}
	p.granted = p.granted[:0]
}

func (p *Peer) flush() {
	if len(p.message) > 0 {
		p.host.Send(p.message)
		p.bytesSent.Add(uint64(len(p.message)))
		p.message = wire.Reusable(p.message)
	}
}

type inboxOwner struct{ *Peer }

func (o inboxOwner) OnBarrier(r *link.ReceiverState, b link.Barrier) {
	o.message = appendBarrier(o.message, o.ids[r], b)
}

func (o inboxOwner) OnIdle() { o.flush() }
func (inboxOwner) OnWake()   {}
