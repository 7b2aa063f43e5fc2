package engine

import (
	"fmt"
	"sync"
)

// messageBytes is the size at which a message is sent without waiting for more.
const messageBytes = 64 << 10

// A peer is another worker. Its goroutine is the receiver of every link that
// leads there: it encodes their tuples as their credit allows, and packs them
// into messages with marks, credit for the links from there, and control.
type peer struct {
	x       *execution
	worker  int
	mailbox mailbox
	inbox   inbox
	message []byte

	// By link id. They do not change once the tasks are connected.
	outgoing map[uint64]*remoteEnd
	incoming map[uint64]*frameQueue
	ends     map[*cursor]*remoteEnd

	mu      sync.Mutex
	posted  []byte // records from other goroutines
	granted []credit
}

func newPeer(x *execution, worker int) *peer {
	return &peer{
		x: x, worker: worker,
		outgoing: map[uint64]*remoteEnd{}, incoming: map[uint64]*frameQueue{}, ends: map[*cursor]*remoteEnd{},
	}
}

// post has a record sent. It never blocks.
func (p *peer) post(appendRecord func([]byte) []byte) {
	p.mu.Lock()
	p.posted = appendRecord(p.posted)
	p.mu.Unlock()
	p.mailbox.raise(signalPost)
}

// run returns after a stop, once all that was posted is sent, or after an abort.
func (p *peer) run() {
	p.inbox.onIdle = p.flush
	p.inbox.onMark = func(c *cursor, m mark) {
		p.message = appendMark(p.message, p.ends[c].id, m)
		c.port.notify()
	}
	defer p.inbox.stop()
	for {
		signals := p.inbox.step()
		if signals&signalAbort != 0 {
			return
		}
		if signals != 0 {
			p.collect()
		}
		if signals&signalStop != 0 {
			p.flush()
			return
		}
		if len(p.message) >= messageBytes {
			p.flush()
		}
	}
}

func (p *peer) collect() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.message, p.posted = append(p.message, p.posted...), p.posted[:0]
	for _, c := range p.granted {
		p.outgoing[c.link].refill(c)
	}
	p.granted = p.granted[:0]
}

func (p *peer) flush() {
	if len(p.message) == 0 || p.x.isAborted() {
		return
	}
	if err := p.x.network.Send(p.x.ctx, p.worker, p.message); err != nil {
		p.x.abort(fmt.Errorf("sending to worker %d: %w", p.worker, err))
	}
	p.message = reusable(p.message)
}

func (p *peer) takeCredit(c credit) {
	p.mu.Lock()
	p.granted = append(p.granted, c)
	p.mu.Unlock()
	p.mailbox.raise(signalPost)
}

func (x *execution) eachPeer(f func(*peer)) {
	for _, p := range x.peers {
		if p != nil {
			f(p)
		}
	}
}
