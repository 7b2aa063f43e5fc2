package link

// A Barrier stands between two tuples of a link, and needs no credit.
type Barrier struct {
	// Round counts from 1, and rises along each link.
	Round uint64
	// These mean nothing to a link.
	Checkpoint uint64
	Actions    uint8
}

type placedBarrier struct {
	Barrier
	position  uint64 // the number of the first tuple after it
	watermark int64  // of a timed link
}

// An Alignment pauses each link that has brought a barrier until all have, so
// that the receiver acts on it between the same tuples as the senders did.
// It belongs to the goroutine of the inbox.
type Alignment struct {
	round  uint64
	paused []*ReceiverState
}

// Round returns the latest round of which a barrier has arrived.
func (a *Alignment) Round() uint64 { return a.round }

// Arrive notes that r has brought a barrier, and returns how many links now
// have. A later round ends an earlier one, whose barriers then count for nothing.
func (a *Alignment) Arrive(r *ReceiverState, round uint64) (links int) {
	if round < a.round {
		return 0
	}
	if round > a.round {
		a.Release()
		a.round = round
	}
	r.Pause()
	a.paused = append(a.paused, r)
	return len(a.paused)
}

// Release lets the paused links go on.
func (a *Alignment) Release() {
	for _, r := range a.paused {
		r.Resume()
	}
	a.paused = a.paused[:0]
}
