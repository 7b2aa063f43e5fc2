package engine

import (
	"fmt"
	"sync"

	"github.com/topoc-dev/topoc/internal/wire"
)

// A link between workers has three stretches: an ordinary link from the sender
// to the peer's goroutine, frames on the network, and a queue of frames that the
// receiving task decodes. The receiver's credit paces the first two.

// A remoteEnd is the credit of a link to another worker.
type remoteEnd struct {
	*linkShape
	id     uint64
	peer   *peer
	cursor *cursor
	grant  int
	held   struct{ tuples, bytes int } // sent and not yet handled
}

func (r *remoteEnd) refill(c credit) {
	r.held.tuples -= c.tuples
	r.held.bytes -= c.bytes
	r.setGrant(c.grant)
	if r.cursor.closed {
		r.cursor.closed = false
		r.cursor.port.notify()
	}
}

// setGrant shortens the first stretch too, whose own pace is only that of encoding.
func (r *remoteEnd) setGrant(grant int) {
	r.grant = min(grant, r.maxGrant)
	r.cursor.pacer.limit = r.grant
}

// An encoder is the consumer of a link to another worker.
type encoder[T any] struct {
	remoteEnd
	site
	append func(T, []byte) ([]byte, error)
}

// Consume writes one frame, or holds the link if it has no credit. A link with
// nothing in flight always has some, so any tuple can pass.
func (e *encoder[T]) Consume(tuples []T, _ TaskID) (n int) {
	if e.held.tuples >= e.grant || e.held.bytes >= e.budget && e.held.tuples > 0 {
		e.cursor.closed = true
		return 0
	}
	defer e.failOnPanic()
	tuples = tuples[:min(len(tuples), e.grant-e.held.tuples, max(e.grant/e.depth, 1))]
	b, start := e.peer.message, len(e.peer.message)
	b = append(b, make([]byte, frameHeaderBytes)...)
	for full := len(b) + min(messageBytes, e.batchBytes); n < len(tuples) && (n == 0 || len(b) < full); n++ {
		var err error
		if b, err = e.append(tuples[n], b); err != nil {
			e.fail(fmt.Errorf("serializing: %w", err))
			return 0
		}
	}
	putFrameHeader(b[start:], e.id, n)
	e.peer.message = b
	e.held.tuples += n
	e.held.bytes += len(b) - start - frameHeaderBytes
	return n
}

// A frameQueue holds the frames of a link from another worker. Credit bounds it.
type frameQueue struct {
	port   port
	mu     sync.Mutex
	frames []frame
}

func (q *frameQueue) push(f frame) {
	q.mu.Lock()
	q.frames = append(q.frames, f)
	q.mu.Unlock()
	q.port.sent.set(q.port.sent.own() + uint64(f.tuples))
	q.port.notify()
}

func (q *frameQueue) pop() frame {
	q.mu.Lock()
	defer q.mu.Unlock()
	f := q.frames[0]
	q.frames[0], q.frames = frame{}, q.frames[1:]
	return f
}

// A remoteInlet is the inlet of a link from another worker.
type remoteInlet[T any] struct {
	cursor
	queue  frameQueue
	id     uint64
	peer   *peer
	to     *subscriber[T]
	decode func(*T, *wire.Decoder)

	decoder wire.Decoder
	buffer  []T
	unread  []T  // of the current frame
	reading bool // a frame
	*linkShape
	owed credit
	told int // the grant that the sender has
}

// handle has no need of its limit: a mark never stands within a frame.
func (in *remoteInlet[T]) handle(uint64) {
	if !in.reading && !in.decodeFrame() {
		return
	}
	n := in.to.Consume(in.unread, in.sender)
	clear(in.unread[:n])
	in.unread = in.unread[n:]
	in.read += uint64(n)
}

func (in *remoteInlet[T]) decodeFrame() bool {
	f := in.queue.pop()
	if cap(in.buffer) < f.tuples {
		in.buffer = make([]T, f.tuples)
	}
	in.unread, in.reading = in.buffer[:f.tuples], true
	in.owed.tuples += f.tuples
	in.owed.bytes += len(f.data)
	wire.Adopt(&in.decoder, f.data)
	for i := range in.unread {
		in.decode(&in.unread[i], &in.decoder)
	}
	err := in.decoder.Finish()
	if err != nil {
		in.to.fail(fmt.Errorf("from worker %d: %w: %w", in.peer.worker, ErrDamagedMessage, err))
	}
	return err == nil
}

// recycle saves credit up, since each costs a message. A sender that waits has
// used all of a bound, so it is owed more than is ever kept back.
func (in *remoteInlet[T]) recycle(owner *inbox) {
	if !in.reading || len(in.unread) > 0 {
		return
	}
	in.reading = false
	grant := in.pacer.next(owner, in.read)
	if in.owed.tuples >= min(in.told, grant)/in.depth || in.owed.bytes >= in.batchBytes {
		in.owed.link, in.owed.grant, in.told = in.id, grant, grant
		in.peer.post(in.owed.append)
		in.owed = credit{}
	}
}
