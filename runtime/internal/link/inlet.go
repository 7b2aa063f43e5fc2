package link

// A Consumer takes the tuples of a link.
type Consumer[T any] interface {
	// Consume returns how many of the tuples it has dealt with. It gets the rest again.
	Consume(tuples []T, from SenderID) int
}

// An Inlet is the receiving end of an [Outlet]. It belongs to the goroutine of its inbox.
type Inlet[T any] struct {
	ReceiverState
	from        *Outlet[T]
	current     *batch[T]
	to          Consumer[T]
	senderID    SenderID
	hasPointers bool
}

// Join makes a link from o to in, which inbox reads for the consumer.
func Join[T any](sender *Sender, o *Outlet[T], shape *Shape, inbox *Inbox, in *Inlet[T], to Consumer[T]) {
	o.sender, o.shape, o.grant = sender, shape, FirstGrant
	in.from, in.to, in.senderID, in.hasPointers = o, to, sender.ID, shape.hasPointers
	inbox.Add(&o.SenderState, shape, &in.ReceiverState, in)
}

// Padded returns n ends of links that share no cache line with another allocation.
func Padded[End any](n int) []End { return make([]End, n+2)[1 : n+1] }

// Read stays within one batch.
func (in *Inlet[T]) Read(from, limit uint64) int {
	if in.current == nil {
		in.current = <-in.from.batches
	}
	b := in.current
	tuples := b.tuples[from-b.start : min(limit, b.end.Load())-b.start]
	n := in.to.Consume(tuples, in.senderID)
	if in.hasPointers {
		clear(tuples[:n])
	}
	return n
}

// Recycle returns the current batch if it is sealed and has been read.
func (in *Inlet[T]) Recycle(owner *Inbox) {
	b := in.current
	if b == nil || b.end.Load() != in.read {
		return
	}
	in.current = nil
	b.grant = in.NextGrant(owner)
	in.from.returned <- b
}
