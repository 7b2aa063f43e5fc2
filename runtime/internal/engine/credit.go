package engine

import "time"

const (
	// The number of batches that a link may hold. One with few bytes to spend
	// has fewer and larger batches, since each costs a wake-up.
	deepLink, shallowLink = 4, 2
	// maxBatchBytes bounds the array of a batch, so that it stays in cache.
	maxBatchBytes  = 256 << 10
	maxBatchTuples = 16384

	// usualGrant bounds what waits in a link for a bolt that turns slow. Only a
	// bolt that gets through more than that in a sprint, and has long done so,
	// gets more: it would otherwise spend its time being woken on another core,
	// far from its state.
	usualGrant = 4096
	sprint     = 4 * time.Millisecond

	// Bounds on queued bytes. The smallest share applies.
	linkBytes         = 2 << 20
	receiverBytes     = 16 << 20 // one subscription of one task
	subscriptionBytes = 192 << 20

	// firstGrant is what a task has waiting before its speed is known.
	firstGrant = 16
	// horizon is the work that a task should have waiting. It is under a second
	// because a drain works through the queues of a chain one after another.
	horizon = 500 * time.Millisecond
)

// A linkShape is what the links of one subscription have in common.
type linkShape struct {
	budget     int // bytes
	depth      int // batches
	batchBytes int
	maxGrant   int
	aborted    <-chan struct{}
}

func newLinkShape(senders, receivers, tupleBytes int, aborted <-chan struct{}) *linkShape {
	s := &linkShape{depth: deepLink, aborted: aborted}
	s.budget = min(linkBytes, receiverBytes/senders, subscriptionBytes/senders/receivers)
	if s.budget < 64<<10 {
		s.depth = shallowLink
	}
	s.batchBytes = s.budget / s.depth
	s.maxGrant = s.depth * min(max(min(s.batchBytes, maxBatchBytes)/max(tupleBytes, 1), 1), maxBatchTuples)
	return s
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
	limit   int
	granted counter
	latest  workload // the batch being read
	recent  workload // several batches, so that rare slow tuples count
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

// next ends a batch of a link that has carried so many tuples, and returns the
// link's share of what may wait in the inbox.
func (p *pacer) next(in *inbox, carried uint64) int {
	if p.recent.busy > 4*horizon || p.recent.tuples > 1<<18 {
		p.recent.tuples /= 2
		p.recent.busy /= 2
	}
	p.recent.tuples += p.latest.tuples
	p.recent.busy += p.latest.busy

	share := horizon / time.Duration(len(in.links))
	grant := min(p.proven(in), max(usualGrant, p.recent.fits(sprint, int(min(carried/16, 1<<20)))))
	grant = p.latest.fits(share, p.recent.fits(share, grant))
	p.latest = workload{}
	p.granted.set(uint64(max(grant, 1)))
	return max(grant, 1)
}

func (p *pacer) proven(in *inbox) int {
	return max(min(provenTuples(in.handled.own())/min(len(in.links), firstGrant), p.limit), 1)
}
