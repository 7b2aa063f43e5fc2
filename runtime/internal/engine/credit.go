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

// provenTuples returns the most that may wait for a task that has handled so
// many. Its first tuples prove little, because they only fill the queues
// downstream, so trust starts slowly and then grows fast.
func provenTuples(handled uint64) int {
	n := min(handled, 1<<20)
	return max(int(n*n/1024), firstGrant)
}

// A pacer decides how many tuples a link may hold, from the time its receiver
// spends on them. That time includes waiting in Emit, so a slow bolt shortens
// every queue that leads to it.
type pacer struct {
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

// next ends a batch, and returns the link's share of what may wait in the inbox.
func (p *pacer) next(in *inbox) int {
	if p.recent.busy > 4*horizon || p.recent.tuples > 16*p.limit {
		p.recent.tuples /= 2
		p.recent.busy /= 2
	}
	p.recent.tuples += p.latest.tuples
	p.recent.busy += p.latest.busy

	share := horizon / time.Duration(len(in.links))
	grant := p.latest.fits(share, p.recent.fits(share, p.proven(in)))
	p.latest = workload{}
	return max(grant, 1)
}

func (p *pacer) proven(in *inbox) int {
	return max(min(provenTuples(in.handled.own())/len(in.links), p.limit), 1)
}
