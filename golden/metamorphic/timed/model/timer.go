package model

import (
	"cmp"
	"time"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

// A timer is a [plan.Clock].
type timer struct {
	*bolt
	pending map[plan.Key]time.Time
	// spent has the keys that have had their one firing past the end of the input.
	spent map[plan.Key]bool
}

func (t *timer) Set(at time.Time) {
	if t.meet(timerSpent, t.spent[t.key]) {
		return
	}
	if t.meet(timerSetToPast, at.Before(t.now)) {
		at = t.now
	}
	_, replaces := t.pending[t.key]
	t.meet(timerReplaced, replaces)
	t.meet(timerSetByTimer, t.firing)
	t.meet(timerSetByTimerToNow, t.firing && at.Equal(t.now))
	t.meet(timerSetPastTheEnd, t.isPastTheEnd(t.now))
	t.pending[t.key] = at
}

func (t *timer) Get() (time.Time, bool) {
	at, ok := t.pending[t.key]
	return at, ok
}

func (t *timer) Clear() {
	_, ok := t.pending[t.key]
	t.meet(timerCleared, ok)
	delete(t.pending, t.key)
}

// A firing is a pending time of one timer for one key.
type firing struct {
	at    time.Time
	timer int
	key   plan.Key
}

func (b *bolt) isPastTheEnd(at time.Time) bool { return at.After(b.greatest[b.sender]) }

// fireBefore fires the timers that are earlier than a tuple. Those of its own time follow it.
func (b *bolt) fireBefore(limit time.Time) {
	for {
		next, ok := b.nextFiring()
		b.meet(tieOfTupleAndTimer, ok && next.at.Equal(limit))
		if !ok || !next.at.Before(limit) {
			return
		}
		b.meet(tieOfTimers, b.firing && next.at.Equal(b.now))
		b.meet(timerAtTheEnd, next.at.Equal(b.greatest[b.sender]))
		t := b.timers[next.timer]
		delete(t.pending, next.key)
		t.spent[next.key] = b.isPastTheEnd(next.at)
		b.now, b.key, b.firing = next.at, next.key, true
		b.emit(b.task.Fire(next.timer, next.key, next.at).Emissions, place{})
	}
}

func (b *bolt) nextFiring() (next firing, ok bool) {
	for i, t := range b.timers {
		for key, at := range t.pending {
			if f := (firing{at, i, key}); !ok || b.compareFirings(f, next) < 0 {
				next, ok = f, true
			}
		}
	}
	return next, ok
}

func (b *bolt) compareFirings(f, g firing) int {
	if order := cmp.Or(f.at.Compare(g.at), cmp.Compare(f.timer, g.timer)); order != 0 {
		return order
	}
	return plan.Compare(b.sender.Key, plan.Tuple{Key: f.key}, plan.Tuple{Key: g.key})
}
