package transport

import (
	"bytes"
	"fmt"
)

// receive is the subscription's callback.
func (t *Transport) receive(data []byte) {
	t.delivering.Lock()
	defer t.delivering.Unlock()
	if t.alive.Err() != nil {
		return
	}
	if err := t.handle(data); err != nil {
		t.fail(err)
	}
}

func (t *Transport) handle(data []byte) error {
	in, err := decode(data, t.seed)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if uint64(in.from) >= uint64(len(t.peers)) || t.peers[in.from] == nil {
		return fmt.Errorf("%w: it claims to be from worker %d", ErrDamaged, in.from)
	}
	p := t.peers[in.from]
	fresh, unreported, err := p.accept(in)
	if err != nil {
		return err
	}
	// A piece costs less than half a window, so a sender that waits is always owed this much.
	if (unreported >= t.window/4 || in.flags.has(wantsReply)) && p.queued.CompareAndSwap(false, true) {
		t.due <- p
	}
	if !fresh {
		return nil
	}
	return t.assemble(p, in)
}

// accept records what a packet says of the link. It reports whether the packet
// has the next piece, and how much the peer has yet to hear acknowledged.
func (p *peer) accept(in packet) (fresh bool, unreported uint64, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := &p.state
	switch {
	case in.ack > s.reserved:
		return false, 0, fmt.Errorf("%w: worker %d acknowledges more than it was sent", ErrDamaged, p.worker)
	case in.position > s.received:
		return false, 0, fmt.Errorf("%w: messages from worker %d were lost", ErrBroken, p.worker)
	}
	if fresh = in.flags.has(hasPiece) && in.position == s.received; fresh {
		s.received += cost(in.piece)
	}
	s.heard, s.silence, s.acked = true, 0, max(s.acked, in.ack)
	s.hearsUs = s.hearsUs || in.flags.has(heardYou)
	s.left = s.left || in.flags.has(goodbye)
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
	return fresh, s.received - s.reported, nil
}

// assemble allocates only for bytes that have arrived, and copies nothing for a
// message of one piece.
func (t *Transport) assemble(p *peer, in packet) error {
	switch {
	case in.flags.has(firstPiece):
		p.pieces = nil // of a Send that gave up
	case p.pieces == nil:
		return fmt.Errorf("%w: worker %d continues a message that it did not begin", ErrDamaged, p.worker)
	}
	switch {
	case !in.flags.has(lastPiece):
		p.pieces = append(p.pieces, in.piece)
	case p.pieces == nil:
		t.config.Deliver(p.worker, in.piece)
	default:
		message := bytes.Join(append(p.pieces, in.piece), nil)
		p.pieces = nil
		t.config.Deliver(p.worker, message)
	}
	return nil
}
