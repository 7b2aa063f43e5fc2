package engine

import (
	"fmt"
	"sync"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
)

// A SplitSet is the splits of a spout task whose chain has sources of timed streams.
// Other chains have nil.
//
// It belongs to the holder of the spout's checkpoint lock, who changes the splits only
// under the mutex, so that the timekeeper and the figures can read them.
type SplitSet struct {
	spout   *spout
	sources []*sourceTime
	// outsideStep is above 0 while the chain runs code that Next has not led to.
	outsideStep  int
	hasConnector bool
	started      bool
	// For ordered inputs that have several senders in the chain.
	lastSender *string // the label of its emitter
	runs       uint64

	mu      sync.Mutex
	known   map[*eventtime.Split]*Split // by each of their parts
	current *Split                      // nil before the first, and once that has finished
	plain   *Split                      // the task itself, if it has ever counted as one
	done    bool                        // event time has ended
	stopped bool                        // Next is not called again
	idle    idleClock
	pace    backfillPace
	silence silence
}

// A Split is a file, a partition or the like, whose own order says what is late in it.
// Only Watermark, IsUnread and IsFarAhead may be called outside a step or the constructor.
type Split struct {
	set *SplitSet
	id  splitID
	// By source.
	bySource []*eventtime.Split
	origins  []string

	isCaughtUp bool
	// silentSince is when it was first caught up after its last on-time tuple.
	silentSince time.Time
}

// A splitID names a split within its source. That of a plain Next has no connector.
type splitID struct{ Connector, ID string }

func newSplitSet(c *chain) *SplitSet {
	set := &SplitSet{spout: c.head().spout, known: map[*eventtime.Split]*Split{}}
	for _, t := range c.tasks {
		if t.stage.isSource() {
			t.time.source = &sourceTime{
				clock: t.time, set: set, index: len(set.sources), Watermark: t.stage.Watermark,
				splits: eventtime.NewSource(t.time.lag, eventtime.Beginning), floor: eventtime.Beginning, least: eventtime.End, high: eventtime.Beginning,
			}
			set.sources = append(set.sources, t.time.source)
		}
	}
	if set.sources == nil {
		return nil
	}
	return set
}

// HasTimedSplits reports whether the task is a spout with a source of timed streams in its chain.
func (t *Task) HasTimedSplits() bool { return t.spout != nil && t.chain.splits != nil }

// TimedSplits is for a connector, which then tells which split each tuple is from. It
// returns nil if event time has no need of that.
func (t *Task) TimedSplits() *SplitSet {
	if !t.HasTimedSplits() {
		return nil
	}
	set := t.chain.splits
	if t.BeginStep(); !set.hasConnector && set.plain != nil {
		set.plain.SetFinished(true) // the connector was made in Next
	}
	set.hasConnector = true
	return set
}

// change runs under the mutex, and then sends the watermarks that have resulted.
func (set *SplitSet) change(change func()) {
	set.locked(func() {
		change()
		for _, s := range set.sources {
			s.prepare()
		}
	})
	if !set.started {
		return
	}
	for _, s := range set.sources {
		var watermark, greatest int64
		set.locked(func() { watermark, greatest = s.watermark(), s.splits.Newest() })
		s.clock.send(watermark, greatest) // which may run fused bolts
	}
}

// locked is for any goroutine.
func (set *SplitSet) locked(f func()) {
	set.mu.Lock()
	defer set.mu.Unlock()
	for _, s := range set.sources {
		s.settle()
	}
	f()
}

func (set *SplitSet) keeper() *timekeeper { return set.spout.task.workers.timekeeper }

// Add returns a split that is unfinished and not caught up.
func (set *SplitSet) Add(connector, id string) *Split {
	split := &Split{set: set, id: splitID{Connector: connector, ID: id}}
	set.change(func() {
		for _, s := range set.sources {
			newest, floor := eventtime.Beginning, eventtime.Beginning
			if stored, ok := s.restored[split.id]; ok {
				newest, floor = int64(stored.Newest), int64(stored.Floor)
			}
			own := s.splits.NewSplit(newest, floor)
			s.splits.Resume(own, s.startingPoint())
			split.bySource, set.known[own] = append(split.bySource, own), split
			// Origins sort as ties do: by the source's name, and then by the split's id.
			split.origins = append(split.origins, s.clock.task.stage.Name+"\x00"+id+"\x00"+connector+"\x00")
		}
	})
	set.keeper().nudge()
	return split
}

func (set *SplitSet) plainID() splitID {
	return splitID{ID: fmt.Sprintf("%04d", set.spout.task.index)}
}

// enterPlain makes the task itself the split of what it emits.
func (set *SplitSet) enterPlain() {
	if set.plain == nil {
		plain := set.Add("", set.plainID().ID)
		set.locked(func() { set.plain = plain })
	}
	set.plain.Enter()
}

// prepare follows the constructors, and comes before any task's first tuple.
func (set *SplitSet) prepare() {
	if set == nil {
		return
	}
	isPlain := !set.hasConnector
	for _, s := range set.sources {
		_, was := s.restored[set.plainID()]
		isPlain = isPlain || was
	}
	if isPlain {
		set.enterPlain()
	}
	for _, s := range set.sources {
		s.restored = nil
	}
}

// start sends the first watermarks.
func (set *SplitSet) start() {
	if set != nil {
		set.started = true
		set.change(set.restartIdleClock)
	}
}

// finish ends event time.
func (set *SplitSet) finish() {
	if set != nil && !set.done {
		set.change(func() { set.done, set.stopped = true, true })
		set.keeper().nudge()
	}
}

// leaveStep and rejoinStep bracket code that must not make a source emit.
func (set *SplitSet) leaveStep() {
	if set != nil {
		set.outsideStep++
		for _, s := range set.sources {
			s.doubt()
		}
	}
}

func (set *SplitSet) rejoinStep() {
	if set != nil {
		set.outsideStep--
	}
}

// Enter says that the tuples from now on are from s.
func (s *Split) Enter() {
	if set := s.set; set.current != s {
		set.change(func() {
			s.resume()
			set.current = s
		})
	}
}

func (s *Split) resume() {
	for _, source := range s.set.sources {
		source.splits.Resume(source.own(s), source.startingPoint())
	}
}

// SetCaughtUp says whether s has nothing to read now.
func (s *Split) SetCaughtUp(is bool) {
	set := s.set
	if is == s.isCaughtUp || s.bySource[0].IsFinished() {
		return
	}
	set.change(func() {
		if s.isCaughtUp = is; is && s.silentSince.IsZero() {
			s.silentSince = time.Now()
		}
		set.passIdleTime()
		for _, source := range set.sources {
			source.splits.SetCaughtUp(source.own(s), is)
		}
	})
	set.keeper().nudgeIfWatched(set)
}

// SetFinished says whether s has no more tuples. One that has some again starts
// at no less than the task's watermark.
func (s *Split) SetFinished(is bool) {
	set := s.set
	if is == s.bySource[0].IsFinished() {
		return
	}
	set.change(func() {
		if !is {
			s.resume()
			return
		}
		if s.isCaughtUp, s.silentSince = false, (time.Time{}); set.current == s {
			set.current = nil
		}
		for _, source := range set.sources {
			source.splits.Finish(source.own(s))
		}
	})
	set.keeper().nudge()
}

// Forget finishes s, and leaves its times out of checkpoints.
func (s *Split) Forget() {
	s.SetFinished(true)
	s.set.locked(func() {
		for _, own := range s.bySource {
			delete(s.set.known, own)
		}
	})
}

// Watermark returns the least that s has in any source of the chain.
func (s *Split) Watermark() (least int64) {
	s.set.locked(func() { least = s.watermark() })
	return least
}

func (s *Split) watermark() int64 {
	least := eventtime.End
	for _, source := range s.set.sources {
		least = min(least, source.splits.WatermarkOf(source.own(s)))
	}
	return least
}

// IsUnread reports whether some source of the chain has had no tuple from s.
func (s *Split) IsUnread() (is bool) {
	s.set.locked(func() {
		for _, source := range s.set.sources {
			newest, _ := source.splits.Times(source.own(s))
			is = is || newest == eventtime.Beginning
		}
	})
	return is
}
