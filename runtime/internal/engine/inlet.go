package engine

// A cursor is the part of an inlet that does not depend on the tuple type.
type cursor struct {
	reader  reader
	port    *port
	sender  TaskID
	read    uint64  // tuples handled
	handled counter // read, for other goroutines
	pacer   pacer
	closed  bool // no tuple may be read for now

	// For [inbox.poll].
	watched     bool
	askedAtPoll bool // and not read since
	readAtPoll  uint64
	eager       int // times that the sender may still be asked before the next poll
}

// A reader is an inlet of any tuple type.
type reader interface {
	// handle consumes tuples of one batch, stopping before the one numbered
	// limit or when the task is interrupted.
	handle(limit uint64)
	// recycle returns the current batch if it is sealed and has been read.
	recycle(*inbox)
}

// unread reports whether the link has a tuple or a mark.
func (c *cursor) unread() bool {
	return c.port.sent.load() > c.read || c.port.mark.Load() != nil
}

type inlet[T any] struct {
	cursor
	from    *outlet[T]
	current *batch[T]
	to      consumer[T]
	// hasPointers says that read tuples must be cleared for the collector.
	hasPointers bool
}

// A consumer takes the tuples of a link.
type consumer[T any] interface {
	// Consume returns how many of the tuples it has dealt with.
	Consume(tuples []T, sender TaskID) int
}

func (in *inlet[T]) handle(limit uint64) {
	if in.current == nil {
		in.current = <-in.from.batches
	}
	b := in.current
	tuples := b.tuples[in.read-b.start : min(limit, b.end.Load())-b.start]
	n := in.to.Consume(tuples, in.sender)
	if in.hasPointers {
		clear(tuples[:n])
	}
	in.read += uint64(n)
}

func (in *inlet[T]) recycle(owner *inbox) {
	b := in.current
	if b == nil || b.end.Load() != in.read {
		return
	}
	in.current = nil
	b.grant = in.pacer.next(owner, in.read)
	in.from.returned <- b
}
