package eventtime

import "time"

// A Summary is how far some tasks of sources have got.
type Summary struct {
	// Slowest is the least watermark of their unfinished splits, or End.
	Slowest int64
	// SlowestActive is the least newest time of those that are not idle, or End.
	SlowestActive int64
	// Newest is the greatest newest time of any split.
	Newest int64
	// Rank is the least watermark that is worth waiting for, or End.
	Rank int64
}

var (
	// Nobody is the summary of no tasks.
	Nobody = Summary{Slowest: End, SlowestActive: End, Newest: Beginning, Rank: End}
	// Unheard is that of tasks which have not reported yet, and may be anywhere.
	Unheard = Summary{Slowest: Beginning, SlowestActive: Beginning, Newest: Beginning, Rank: Beginning}
)

// With returns the summary of the tasks of both.
func (s Summary) With(other Summary) Summary {
	return Summary{min(s.Slowest, other.Slowest), min(s.SlowestActive, other.SlowestActive), max(s.Newest, other.Newest), min(s.Rank, other.Rank)}
}

// A Pacemaker works out the newest time that a source's idle splits are to take.
type Pacemaker struct {
	// While no split is active, time goes on from base, where it was at since.
	running bool
	base    int64
	since   time.Time
}

// Newest is given the summary of all sources that the source meets, itself included.
// With byClock, time goes on while none of their splits is active.
func (p *Pacemaker) Newest(met Summary, now time.Time, byClock bool) int64 {
	if met.SlowestActive != End {
		p.running = false
		return met.SlowestActive
	}
	newest := After(p.base, max(now.Sub(p.since), 0))
	if !p.running || !byClock || met.Newest > newest {
		p.running, p.base, p.since, newest = true, met.Newest, now, met.Newest
	}
	return min(newest, Nearest(now))
}

// A Trail remembers a task's watermark at its last few marks, which it sets every
// [MarkTuples] tuples. So it tells how many tuples the task is ahead of a time.
type Trail struct {
	marks [trailMarks]int64
	count int
}

const (
	// MarkTuples spreads the cost of a mark.
	MarkTuples = 8192
	trailMarks = 5
)

// Mark adds the latest watermark.
func (t *Trail) Mark(watermark int64) {
	t.marks[t.count%trailMarks] = watermark
	t.count++
}

// Far returns the time that the task has been past for so long that it should
// wait for whoever has not reached it.
func (t *Trail) Far() int64 { return t.since(trailMarks) }

// Near returns the time that the others must reach before a task that waits goes on.
func (t *Trail) Near() int64 { return t.since(trailMarks/2 + 1) }

func (t *Trail) since(marks int) int64 {
	if t.count < marks {
		return Beginning
	}
	least := End
	for i := t.count - marks; i < t.count; i++ {
		least = min(least, t.marks[i%trailMarks])
	}
	return least
}
