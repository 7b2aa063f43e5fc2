package dashboard

import (
	"sync"
	"time"

	"github.com/topoc-dev/topoc/runtime/dashboard/internal/analysis"
	"github.com/topoc-dev/topoc/runtime/stats"
)

// freshFor is how long a reading serves further requests.
const freshFor = 250 * time.Millisecond

// A reader shares readings between requests, since each one asks every worker.
type reader struct {
	read func() stats.Job

	mu      sync.Mutex
	history analysis.History
	latest  analysis.Report
	expires time.Time
}

// report returns a recent report, which the caller must not change.
func (r *reader) report() analysis.Report {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !time.Now().Before(r.expires) {
		r.latest = r.history.Add(r.read())
		r.expires = time.Now().Add(freshFor)
	}
	return r.latest
}
