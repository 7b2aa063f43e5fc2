package transport

import (
	"sync"
	"sync/atomic"
)

// A peer is another worker, and the link to it in both directions.
type peer struct {
	worker  int
	subject string
	seed    uint64

	buffer []byte   // belongs to Send
	pieces [][]byte // of an unfinished message; belongs to receive
	queued atomic.Bool

	mu      sync.Mutex
	state   linkState
	changed chan struct{} // nil unless someone waits
}

type linkState struct {
	heard, hearsUs, left bool
	silence              int // heartbeats since the last packet

	// Positions towards the peer. A piece is reserved before it is published, since
	// its acknowledgement may come before Publish returns. A status tells only of
	// published ones, which it cannot overtake.
	reserved, published, acked uint64
	// Positions from the peer.
	received, reported uint64
}

func (p *peer) snapshot() linkState {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.state
}

// unless returns nil if the condition holds, or else a channel that is closed
// when the peer's next packet arrives.
func (p *peer) unless(condition func(linkState) bool) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if condition(p.state) {
		return nil
	}
	if p.changed == nil {
		p.changed = make(chan struct{})
	}
	return p.changed
}

// stamp fills in what every packet says of the link, and reserves its piece.
func (p *peer) stamp(out *packet) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := &p.state
	out.position, out.ack, s.reported = s.published, s.received, s.received
	if out.flags.has(hasPiece) {
		s.reserved += cost(out.piece)
	}
	if s.heard {
		out.flags |= heardYou
	}
	if !s.hearsUs {
		out.flags |= wantsReply
	}
}

func (p *peer) markPublished() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.state.published = p.state.reserved
}

// countSilence counts heartbeats and not time, so that a worker that was frozen
// does not blame the others.
func (p *peer) countSilence() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state.heard {
		p.state.silence++
	}
	return p.state.silence
}
