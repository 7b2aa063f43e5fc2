package remote

import (
	"fmt"
	"sync"

	"github.com/topoc-dev/topoc/internal/wire"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// An Incoming describes a link from another worker.
type Incoming[T any] struct {
	// ID is the same on both workers.
	ID       uint64
	Shape    *link.Shape
	Sender   link.SenderID
	Decode   func(*T, *wire.Decoder)
	Reporter Reporter
	// Time is nil unless the link is timed.
	Time link.TimeListener
}

// Join has inbox read the peer's frames of the link, and decode them for the consumer.
func (i Incoming[T]) Join(p *Peer, inbox *link.Inbox, to link.Consumer[T]) {
	d := &decoder[T]{Incoming: i, peer: p, to: to}
	inbox.Add(&d.queue.sender, i.Shape, &d.receiver, d)
	p.incoming[i.ID] = &d.queue
	if i.Time != nil {
		d.queue.watermark = new(link.WatermarkSlot)
		d.queue.watermark.Carry(&d.queue.sender, i.Time)
	}
}

// A frameQueue takes frames from the goroutine that calls [Peer.Receive] to the
// receiving task's. Credit bounds it.
type frameQueue struct {
	sender    link.SenderState
	watermark *link.WatermarkSlot // of a timed link
	mu        sync.Mutex
	frames    []frame
}

func (q *frameQueue) push(f frame) {
	q.mu.Lock()
	q.frames = append(q.frames, f)
	q.mu.Unlock()
	q.sender.Publish(f.tuples)
}

func (q *frameQueue) pop() frame {
	q.mu.Lock()
	defer q.mu.Unlock()
	f := q.frames[0]
	q.frames[0], q.frames = frame{}, q.frames[1:]
	return f
}

// A decoder is the [link.Reader] of the last stretch. It belongs to the receiving task's goroutine.
type decoder[T any] struct {
	receiver link.ReceiverState
	queue    frameQueue
	Incoming[T]
	peer *Peer
	to   link.Consumer[T]

	wire    wire.Decoder
	buffer  []T
	unread  []T  // of the current frame
	reading bool // a frame
	owed    credit
	told    int // the grant that the sender has
}

// Read has no need of its limit: no barrier and no change of origin stands within a frame.
func (d *decoder[T]) Read(_, _ uint64) int {
	if !d.reading && !d.decodeFrame() {
		return 0
	}
	n := d.to.Consume(d.unread, d.Sender)
	clear(d.unread[:n])
	d.unread = d.unread[n:]
	return n
}

func (d *decoder[T]) decodeFrame() bool {
	f := d.queue.pop()
	if cap(d.buffer) < f.tuples {
		d.buffer = make([]T, f.tuples)
	}
	d.unread, d.reading = d.buffer[:f.tuples], true
	d.owed.tuples += f.tuples
	d.owed.bytes += len(f.data)
	wire.Adopt(&d.wire, f.data)
	for i := range d.unread {
		d.Decode(&d.unread[i], &d.wire)
	}
	err := d.wire.Finish()
	if err != nil {
		d.Reporter.Fail(fmt.Errorf("%w: %w", ErrDamagedMessage, err))
	}
	return err == nil
}

// Recycle saves credit up, since each costs a message. A sender that waits has
// used all of a bound, so it is owed more than is ever kept back.
func (d *decoder[T]) Recycle(owner *link.Inbox) {
	if !d.reading || len(d.unread) > 0 {
		return
	}
	d.reading = false
	grant := d.receiver.NextGrant(owner)
	if d.owed.tuples >= min(d.told, grant)/d.Shape.Batches || d.owed.bytes >= d.Shape.BatchBytes {
		d.owed.link, d.owed.grant, d.told = d.ID, grant, grant
		d.peer.post(d.owed.append)
		d.owed = credit{}
	}
}
