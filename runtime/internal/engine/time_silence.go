package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
	"github.com/topoc-dev/topoc/runtime/stats"
)

const (
	// plainPatience is how long others wait for a plain Next that emits nothing.
	plainPatience = 100 * time.Millisecond
	// silenceWarning is how long a split may hold the watermark unremarked.
	silenceWarning = time.Minute
	warningGap     = time.Hour
)

// silence is what the timekeeper has seen of a spout task from outside. That needs
// nothing of the task, whose Next may be blocked with the checkpoint lock.
type silence struct {
	// emitted is the spout's count, and heard when it was last at work.
	emitted uint64
	heard   time.Time
	isDeaf  bool // it has been silent past all patience

	summary [2]int64
	ticked  time.Time
}

// watchPlain notes whether a spout is at work: emitting, or waiting for something other than its input.
func (set *SplitSet) watchPlain(now time.Time) {
	t := set.spout.task
	inHandler := slices.ContainsFunc(t.chain.tasks, func(t *Task) bool { return t.meter.feed != nil && t.meter.feed.isEmitting() })
	emitted := t.outputs.emitted() + set.sources[0].clock.late.Load()
	if emitted != set.silence.emitted || set.silence.heard.IsZero() || inHandler || t.chain.isBlocked() || set.isWaiting() || t.chain.backlog.holdsSpout() {
		set.silence.emitted, set.silence.heard = emitted, now
	}
}

// isPlainSilent reports whether a plain Next is not to be waited for. With `idle` it
// becomes idle by itself, unless it blocks after it has emitted.
func (set *SplitSet) isPlainSilent(now time.Time) bool {
	patience := plainPatience
	for _, s := range set.sources {
		if s.Idle > 0 {
			patience = max(patience, s.Idle+min(quietTime, time.Duration(eventtime.End)-s.Idle))
		}
	}
	set.silence.isDeaf = set.isPlain() && now.Sub(set.silence.heard) >= patience
	return set.silence.isDeaf
}

func (set *SplitSet) isPlain() bool { return set.plain != nil && !set.plain.bySource[0].IsFinished() }

// isPlainAndHeard reports whether the task is waited for now, and may fall silent without a sign.
func (set *SplitSet) isPlainAndHeard() bool {
	return set.isPlain() && !set.silence.isDeaf && set.rank() != eventtime.End
}

// slowest describes the split that the source's watermark waits for.
func (s *sourceTime) slowest(now time.Time) (*eventtime.Split, stats.SlowestSplit) {
	own, set := s.splits.Slowest(), s.set
	if own == nil || set.done {
		return nil, stats.SlowestSplit{}
	}
	split := set.known[own]
	figures, since := stats.SlowestSplit{Known: true, CaughtUp: own.IsCaughtUp(), Idle: own.IsIdle(), IdleAfter: s.Idle}, split.silentSince
	if split != set.plain {
		figures.ID = checkpoint.RawText(split.id.ID).String()
	} else if heard := set.silence.heard; !figures.CaughtUp && !heard.IsZero() && now.Sub(heard) >= plainPatience {
		figures.CaughtUp, since = true, heard
	}
	if figures.CaughtUp && !since.IsZero() {
		figures.Silent = now.Sub(since)
	}
	return own, figures
}

// silenceWarnings returns what to log, once the mutex is free, and when to look again.
func (set *SplitSet) silenceWarnings(job jobSummary, now time.Time) (warnings []func(), wait time.Duration) {
	wait = silenceWarning
	for _, s := range set.sources {
		own, split := s.slowest(now)
		if split.Silent < silenceWarning {
			wait = min(wait, silenceWarning-split.Silent)
		}
		t := s.clock.task
		if s.Idle > 0 || split.Silent < silenceWarning || s.splits.WatermarkOf(own) > job[t.stage.time.source].Slowest ||
			own == s.warnedOf && now.Sub(s.warned) < warningGap {
			continue
		}
		s.warnedOf, s.warned = own, now
		name, watermark := cmp.Or(split.ID, "the task's own Next"), checkpoint.Instant(s.splits.WatermarkOf(own)).String()
		warnings = append(warnings, func() {
			t.Logger().Warn("a silent split holds event time back; `idle` on the source's `watermark` line would let time go on without it",
				"split", name, "silent", split.Silent.Round(time.Second), "watermark", watermark)
		})
	}
	return warnings, wait
}
