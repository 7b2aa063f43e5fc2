package link

import "time"

const (
	// FirstGrant is what a link may hold before its receiver's speed is known,
	// and the least that it may ever hold.
	FirstGrant = 1

	// usualGrant bounds what waits in a link for a bolt that turns slow. Only a
	// bolt that gets through more than that in a sprint, and has long done so,
	// gets more: it would otherwise spend its time being woken on another core,
	// far from its state.
	usualGrant = 4096
	sprint     = 4 * time.Millisecond

	// horizon is the work that a task should have waiting. It is under a second
	// because a drain works through the queues of a topology one after another.
	horizon = 500 * time.Millisecond

	// sharingLinks is the most links that divide what their task has proven. Many
	// more would each take too long to get a useful batch.
	sharingLinks = 16

	// A link that is read ahead may hold one in so many of the tuples that it has brought
	// since. A sender with much to get rid of is soon fast, and any other leaves it short.
	aheadPerGrant = 8
)

// provenTuples returns the most that may wait for a task that has handled so
// many. Its first tuples prove little: they only fill the queues downstream, and
// each may have become hundreds there. So a young task is trusted with a quarter
// as many again, which adds no more than that to the work that waits downstream.
func provenTuples(handled uint64) int {
	n := min(handled, 1<<20)
	return int(max(n/4, n*n/1024))
}

// A creditController decides how many tuples a link may hold, from the time its
// receiver spends on them. That time includes waiting in Emit, so a slow bolt
// shortens every queue that leads to it.
type creditController struct {
	limit   int
	granted Counter
	latest  workload // the batch being read
	recent  workload // several batches, so that rare slow tuples count
	ahead   int      // tuples that were put aside, while the inbox reads ahead
}

type workload struct {
	tuples int
	busy   time.Duration
}

// fits returns how many such tuples take the time d, up to limit.
func (w workload) fits(d time.Duration, limit int) int {
	return int(min(int64(d)*int64(w.tuples)/max(int64(w.busy), 1), int64(limit)))
}

func (c *creditController) record(tuples int, busy time.Duration) {
	c.latest.tuples += tuples
	c.latest.busy += busy
}

// next ends a batch of a link that has carried so many tuples, and returns its
// grant. Its task has that many links, and has handled that many tuples from all.
func (c *creditController) next(carried uint64, links int, handled uint64) int {
	if c.recent.busy > 4*horizon || c.recent.tuples > 1<<18 {
		c.recent.tuples /= 2
		c.recent.busy /= 2
	}
	c.recent.tuples += c.latest.tuples
	c.recent.busy += c.latest.busy

	proven := min(provenTuples(handled)/min(links, sharingLinks), c.limit)
	grant := min(proven, max(usualGrant, c.recent.fits(sprint, int(min(carried/16, 1<<20)))))
	share := horizon / time.Duration(links)
	grant = max(c.latest.fits(share, c.recent.fits(share, grant)), FirstGrant)
	if c.ahead > 0 {
		grant = max(min(c.ahead/aheadPerGrant, usualGrant, c.limit), FirstGrant)
	}
	c.latest = workload{}
	c.granted.Set(uint64(grant))
	return grant
}
