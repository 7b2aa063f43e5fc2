package engine

import "time"

const (
	// linkDepth is the number of batches that a link may hold.
	linkDepth = 4
	// maxBatchBytes bounds the array of a batch, so that it stays in cache.
	maxBatchBytes = 64 << 10
	// maxBatchTuples bounds what waits for a bolt that was fast and turns slow.
	maxBatchTuples = 2048

	// Bounds on queued bytes. The smallest share applies.
	linkBytes         = 2 << 20
	receiverBytes     = 16 << 20 // one subscription of one task
	subscriptionBytes = 128 << 20

	// firstGrant is what a task has waiting before its speed is known.
	firstGrant = 16
	// horizon is the work that a task should have waiting. It is under a second
	// because a drain works through the queues of a chain one after another.
	horizon = 500 * time.Millisecond
)

// linkBudget returns the bytes that each link of a subscription may hold.
func linkBudget(senders, receivers int) int {
	return min(linkBytes, receiverBytes/senders, subscriptionBytes/senders/receivers)
}

// A pacer decides how many tuples a link may hold, from the time its receiver
// spends on them. That time includes waiting in Emit, so a slow bolt shortens
// every queue that leads to it.
type pacer struct {
	grant  int
	limit  int
	latest workload // the batch being read
	recent workload // several batches, so that rare slow tuples count
}

type workload struct {
	tuples int
	busy   time.Duration
}

// fits returns how many such tuples take the time d, up to limit.
func (w workload) fits(d time.Duration, limit int) int {
	return int(min(int64(d)*int64(w.tuples)/max(int64(w.busy), 1), int64(limit)))
}

func (p *pacer) record(tuples int, busy time.Duration) {
	p.latest.tuples += tuples
	p.latest.busy += busy
}

// next ends a batch and returns the new grant. The link shares its receiver
// with links-1 others.
func (p *pacer) next(links int) int {
	if p.recent.busy > 4*horizon || p.recent.tuples > 16*p.limit {
		p.recent.tuples /= 2
		p.recent.busy /= 2
	}
	p.recent.tuples += p.latest.tuples
	p.recent.busy += p.latest.busy

	share := horizon / time.Duration(links)
	p.grant = max(p.latest.fits(share, p.recent.fits(share, min(2*p.grant, p.limit))), 1)
	p.latest = workload{}
	return p.grant
}
