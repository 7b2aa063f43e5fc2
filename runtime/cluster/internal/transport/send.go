package transport

import (
	"context"
	"fmt"
)

// Send publishes a message for a worker, after the handshake with it and as its
// window allows. It does not keep message. Calls for one worker must not overlap.
// If ctx ends the wait, no part of the message is delivered.
func (t *Transport) Send(ctx context.Context, worker int, message []byte) error {
	if worker < 0 || worker >= len(t.peers) || t.peers[worker] == nil {
		return fmt.Errorf("worker %d of %d cannot send to worker %d", t.config.Worker, len(t.peers), worker)
	}
	p := t.peers[worker]
	for out := (packet{flags: hasPiece | firstPiece}); ; out.flags = hasPiece {
		size := min(len(message), t.pieceSize())
		if out.piece, message = message[:size], message[size:]; len(message) == 0 {
			out.flags |= lastPiece
		}
		if err := t.sendPiece(ctx, p, out); err != nil || len(message) == 0 {
			return err
		}
	}
}

// pieceSize asks the connection each time, since it may have moved to another server.
func (t *Transport) pieceSize() int {
	size := min(maxPiece, int64(t.window/4))
	if limit := t.nc.MaxPayload(); limit > headerSize {
		size = min(size, limit-headerSize)
	}
	return int(size)
}

func (t *Transport) sendPiece(ctx context.Context, p *peer, out packet) error {
	needed := cost(out.piece)
	err := t.await(ctx, p, func(s linkState) bool { return s.hearsUs && s.reserved-s.acked+needed <= t.window })
	if err != nil {
		return err
	}
	if p.buffer, err = t.publish(p, out, p.buffer); err != nil {
		t.fail(fmt.Errorf("%w: sending to worker %d: %w", ErrBroken, p.worker, err))
		return context.Cause(t.alive)
	}
	p.markPublished()
	return nil
}

// publish encodes into buffer, and returns it for the next call.
func (t *Transport) publish(p *peer, out packet, buffer []byte) ([]byte, error) {
	out.from = uint32(t.config.Worker)
	p.stamp(&out)
	buffer = out.encode(buffer, p.seed)
	return buffer, t.nc.Publish(p.subject, buffer)
}
