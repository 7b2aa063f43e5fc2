package remote

import (
	"fmt"

	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// An Outgoing describes a link to another worker.
type Outgoing[T any] struct {
	// ID is the same on both workers.
	ID       uint64
	Shape    *link.Shape
	Sender   *link.Sender
	Append   func(T, []byte) ([]byte, error)
	Reporter Reporter
	// Watermark is nil unless the link is timed.
	Watermark *link.WatermarkSlot
}

// Join makes out lead to the peer, whose goroutine then encodes the tuples.
func (o Outgoing[T]) Join(p *Peer, out *link.Outlet[T]) {
	in := new(link.Inlet[T])
	e := &encoder[T]{outgoing: outgoing{id: o.ID, shape: o.Shape, receiver: &in.ReceiverState}, peer: p, append: o.Append, reporter: o.Reporter}
	link.Join(o.Sender, out, o.Shape, &p.inbox, in, e)
	if o.Watermark != nil {
		o.Watermark.Carry(&out.SenderState, e)
	}
	e.setGrant(link.FirstGrant)
	p.outgoing[o.ID], p.ids[e.receiver] = &e.outgoing, o.ID
}

// JoinEncoding is Join for tuples that the sender would have to copy. Encoding
// them at once spares that: the bytes serve as the copy.
func (o Outgoing[T]) JoinEncoding(p *Peer) *EncodingOutlet[T] {
	e := &link.Padded[EncodingOutlet[T]](1)[0]
	e.append, e.reporter = o.Append, o.Reporter
	Outgoing[encodedTuple]{o.ID, o.Shape, o.Sender, encodedTuple.appendTo, o.Reporter, o.Watermark}.Join(p, &e.out)
	return e
}

// An encodedTuple lies in the arena of its batch.
type encodedTuple []byte

func (t encodedTuple) appendTo(b []byte) ([]byte, error) { return append(b, t...), nil }

// An EncodingOutlet is the sending end of a link. It belongs to the sending goroutine.
type EncodingOutlet[T any] struct {
	out      link.Outlet[encodedTuple]
	append   func(T, []byte) ([]byte, error)
	reporter Reporter
}

// SenderState returns the place for the link's barriers.
func (e *EncodingOutlet[T]) SenderState() *link.SenderState { return &e.out.SenderState }

// Push is [link.Outlet.Push], and keeps no part of t.
func (e *EncodingOutlet[T]) Push(t T) {
	arena := e.out.Arena()
	if arena == nil {
		return
	}
	defer func() {
		if value := recover(); value != nil {
			e.reporter.FailWithPanic(value)
		}
	}()
	grown, err := e.append(t, *arena)
	if err != nil {
		e.reporter.Fail(fmt.Errorf("serializing: %w", err))
		return
	}
	own := grown[len(*arena):]
	*arena = grown
	e.out.Push(own, len(own))
}

// An outgoing is the credit of a link to another worker. It belongs to the peer's goroutine.
type outgoing struct {
	id       uint64
	shape    *link.Shape
	receiver *link.ReceiverState // of the first stretch
	grant    int
	held     struct{ tuples, bytes int } // sent and not yet handled
}

func (o *outgoing) refill(c credit) {
	o.held.tuples -= c.tuples
	o.held.bytes -= c.bytes
	o.setGrant(c.grant)
	o.receiver.Resume()
}

// setGrant shortens the first stretch too, whose own pace is only that of encoding.
func (o *outgoing) setGrant(grant int) {
	o.grant = min(grant, o.shape.Tuples)
	o.receiver.LimitGrant(o.grant)
}

// hasCredit is always true with nothing in flight, so that any tuple can pass.
func (o *outgoing) hasCredit() bool {
	return o.held.tuples == 0 || o.held.tuples < o.grant && o.held.bytes < o.shape.Bytes
}

// An encoder is the consumer of the first stretch.
type encoder[T any] struct {
	outgoing
	peer     *Peer
	append   func(T, []byte) ([]byte, error)
	reporter Reporter
}

func (e *encoder[T]) OnWatermark(at, greatest int64) {
	e.peer.message = appendWatermark(e.peer.message, e.id, at, greatest)
}

func (e *encoder[T]) OnOrigin(origin string) {
	e.peer.message = appendOrigin(e.peer.message, e.id, origin)
}

// Consume writes one frame, or pauses the link if it has no credit.
func (e *encoder[T]) Consume(tuples []T, _ link.SenderID) (n int) {
	if !e.hasCredit() {
		e.receiver.Pause()
		return 0
	}
	defer func() { e.reporter.FailWithPanic(recover()) }()
	tuples = tuples[:min(len(tuples), e.grant-e.held.tuples, max(e.grant/e.shape.Batches, 1))]
	b, start := e.peer.message, len(e.peer.message)
	b = append(b, make([]byte, frameHeaderBytes)...)
	for full := len(b) + min(messageBytes, e.shape.BatchBytes); n < len(tuples) && (n == 0 || len(b) < full); n++ {
		var err error
		if b, err = e.append(tuples[n], b); err != nil {
			e.reporter.Fail(fmt.Errorf("serializing: %w", err))
			return 0
		}
	}
	putFrameHeader(b[start:], e.id, n)
	e.peer.message = b
	e.held.tuples += n
	e.held.bytes += len(b) - start - frameHeaderBytes
	return n
}
