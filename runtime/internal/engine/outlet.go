package engine

import (
	"math"
	"sync/atomic"
)

// A link carries the tuples of one subscription from one task to one task. It
// is an outlet, which the sender owns, and an inlet, which the receiver owns.
//
// The outlet sends a batch down the channel as soon as it starts to fill it,
// and publishes the number of tuples written. So the receiver can always read
// every emitted tuple, whatever the sender does next, and nothing is flushed.
// Tuples are numbered from the start of the link.

// A batch is a run of a link's tuples.
type batch[T any] struct {
	tuples []T
	start  uint64        // the number of tuples[0]
	end    atomic.Uint64 // unsealed until the sender has moved on
	bytes  int
	grant  int       // set by the receiver when it returns the batch
	next   *batch[T] // in the sender's list of spares

	encoded []byte // what the tuples point into, if each is an [encodedTuple]
}

const unsealed = math.MaxUint64

type placedMark struct {
	mark
	position uint64
}

// A port is the part of an outlet that does not depend on the tuple type.
type port struct {
	sent counter
	// asked is set by a receiver that wants to hear of the next tuple.
	asked atomic.Bool
	// queued keeps the link from being in the receiver's inbox twice.
	queued atomic.Bool
	// waiting is set while the sender waits for credit.
	waiting atomic.Bool
	mark    atomic.Pointer[placedMark]
	cursor  *cursor
	ready   chan<- *cursor
	grant   int // tuples that the link may hold
}

// notify puts the link in the receiver's inbox. It never blocks.
func (p *port) notify() {
	if !p.queued.Load() && p.queued.CompareAndSwap(false, true) {
		p.ready <- p.cursor
	}
}

// answer tells a receiver that asked of a new tuple.
func (p *port) answer() {
	p.asked.Store(false)
	p.notify()
}

// place puts m after the tuples sent so far. A mark that it replaces was abandoned.
func (p *port) place(m mark) {
	p.mark.Store(&placedMark{mark: m, position: p.sent.own()})
	p.notify()
}

type outlet[T any] struct {
	tuples []T    // of the open batch
	start  uint64 // of the open batch
	room   int    // bytes that the open batch still takes
	port

	*linkShape
	sender *Task
	open   *batch[T]
	spare  *batch[T]
	// The channels are made for the first tuple, since most links of a wide
	// subscription may never carry one.
	batches  chan *batch[T]
	returned chan *batch[T]
	held     struct{ batches, tuples, bytes int } // sealed and not yet returned

	serialize bool // the receiver stands for another worker
}

// push adds a tuple that holds size bytes outside its struct. It blocks while
// the link is full, and drops the tuple if the run aborts meanwhile.
func (o *outlet[T]) push(t T, size int) {
	if !o.put(t) {
		o.putInNextBatch(t)
	}
	if o.asked.Load() {
		o.answer()
	}
	o.charge(size)
}

// put publishes a tuple, if the open batch has room.
func (o *outlet[T]) put(t T) bool {
	i := o.sent.own() - o.start
	if i >= uint64(len(o.tuples)) {
		return false
	}
	o.tuples[i] = t
	o.sent.increment()
	return true
}

func (o *outlet[T]) isFull() bool { return o.sent.own()-o.start >= uint64(len(o.tuples)) }

func (o *outlet[T]) putInNextBatch(t T) {
	if o.nextBatch() {
		o.put(t)
	}
}

// charge counts the bytes that the latest tuple holds outside its struct.
func (o *outlet[T]) charge(size int) {
	if o.room -= size; o.room < 0 {
		o.tuples = nil
	}
}

// nextBatch seals the open batch, waits for credit, and opens another.
func (o *outlet[T]) nextBatch() bool {
	if o.batches == nil {
		o.batches, o.returned = make(chan *batch[T], o.depth), make(chan *batch[T], o.depth)
	}
	if o.open != nil {
		o.seal()
	}
	if !o.awaitCredit() {
		return false
	}
	b := o.spare
	if b == nil {
		b = new(batch[T])
	}
	o.spare = b.next
	if length := o.batchLength(); length <= cap(b.tuples) {
		b.tuples = b.tuples[:length]
	} else {
		b.tuples = make([]T, length, min(max(length, 4*cap(b.tuples)), o.maxGrant/o.depth))
	}
	b.start = o.sent.own()
	b.end.Store(unsealed)
	o.open, o.tuples, o.start, o.room = b, b.tuples, b.start, o.batchBytes
	o.batches <- b
	return true
}

func (o *outlet[T]) batchLength() int { return max(o.grant/o.depth, 1) }

func (o *outlet[T]) seal() {
	b, end := o.open, o.sent.own()
	tuples := int(end - b.start)
	b.bytes = o.batchBytes - o.room
	o.held.batches++
	o.held.tuples += tuples
	o.held.bytes += b.bytes
	o.open, o.tuples = nil, nil
	b.end.Store(end)
	o.notify()
}

func (o *outlet[T]) awaitCredit() bool {
	for len(o.returned) > 0 {
		o.reclaim(<-o.returned)
	}
	if o.hasCredit() {
		return true
	}
	o.waiting.Store(true)
	o.sender.blocked.start(o.sender.x.clock.now())
	defer func() {
		o.sender.blocked.stop(o.sender.x.clock.now())
		o.waiting.Store(false)
	}()
	for !o.hasCredit() {
		select {
		case b := <-o.returned:
			o.reclaim(b)
		case <-o.aborted:
			return false
		}
	}
	return true
}

// hasCredit is always true for an empty link, so that any tuple can pass.
func (o *outlet[T]) hasCredit() bool {
	return o.held.batches == 0 ||
		o.held.batches < o.depth && o.held.bytes < o.budget && o.held.tuples+o.batchLength() <= o.grant
}

func (o *outlet[T]) reclaim(b *batch[T]) {
	o.held.batches--
	o.held.tuples -= int(b.end.Load() - b.start)
	o.held.bytes -= b.bytes
	o.grant = b.grant
	if b.encoded = b.encoded[:0]; cap(b.encoded) > 2*o.batchBytes {
		b.encoded = nil // or a link would keep the room of its largest tuples
	}
	b.next, o.spare = o.spare, b
}
