package timed

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// counting returns an app that counts the events of each key in a state, and notes the count downstream.
// For the key "probe" it notes how many keys its task has.
func (j *job) counting(events input, state func(*AlarmTask) *topo.Keyed[string, int64]) timers {
	return timers{job: j, events: events, onEvent: func(t *AlarmTask, key string, _ time.Time) error {
		switch key {
		case "mover":
		case "probe":
			j.downstream.add("%d keys", state(t).Len())
		default:
			*state(t).Current()++
			j.downstream.add("%s=%d", key, *state(t).Current())
		}
		return nil
	}}
}

func seen(t *AlarmTask) *topo.Keyed[string, int64]   { return t.State.Seen }
func recent(t *AlarmTask) *topo.Keyed[string, int64] { return t.State.Recent }

func TestATTLIsExact(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		app := j.counting(list([]Event{event("a", 0), event("a", 100), event("a", 200), {"a", at(300).Add(1)}}), seen)
		app.open = func(t *AlarmTask) {
			t.OnDrain(func(context.Context) error {
				j.downstream.add("%d keys", t.State.Seen.Len())
				return nil
			})
		}
		j.launch(NewTimers(app))
		j.wantSuccess()
		j.downstream.want("a=1", "a=2", "a=3", "a=1", "0 keys")
	})
}

func TestOnlyCurrentRenewsAKey(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.launch(NewTimers(timers{
			job: j, events: list([]Event{event("looked", 0), event("timed", 0), event("looked", 90), event("timed", 150), event("looked", 150)}),
			onEvent: func(t *AlarmTask, key string, now time.Time) error {
				if now.Equal(origin) {
					*t.State.Seen.Current() = 1
					t.Timers.First.Set(at(60))
				} else if _, ok := t.State.Seen.Lookup(key); ok {
					j.downstream.note("found", key, now)
				}
				return nil
			},
			first: only("timed", func(t *AlarmTask, _ string, _ time.Time) error {
				*t.State.Seen.Current()++
				return nil
			}),
		}))
		j.wantSuccess()
		j.downstream.want("found looked@90", "found timed@150")
	})
}

func TestKeysExpireByEventTimeAfterARestore(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.keepCheckpoints()
		q := newQueue()
		topology := NewTimers(j.counting(q.blocking, seen))
		for i := range 10 {
			q.send(event(fmt.Sprint("k", i), 10*i))
		}
		q.send(event("mover", 95))
		j.start(topology, topo.Parallelism("alarm", 3))
		j.stop()
		j.downstream.take()

		pass(time.Hour) // which is no event time
		j.start(topology)
		// No tuple of these keys comes again, and each keeps its own time.
		q.send(event("probe", 100), event("probe", 101), event("probe", 150), event("probe", 191), event("mover", 192))
		j.downstream.want("10 keys", "9 keys", "5 keys", "0 keys")
	})
}

func TestKeysExpireByTheClockAfterARestore(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.keepCheckpoints()
		q, eventTime := newQueue(), 0
		handle := func(key string) {
			q.send(event(key, eventTime), event("mover", eventTime+1))
			eventTime++
			settle()
		}
		topology := NewTimers(j.counting(q.blocking, recent))
		j.start(topology, topo.Parallelism("alarm", 3))
		handle("gone")
		pass(time.Until(at(60)))
		handle("kept")
		j.stop()
		j.downstream.want("gone=1", "kept=1")

		pass(time.Until(at(120)))
		j.start(topology)
		handle("probe")
		pass(time.Until(at(159)))
		handle("probe")
		pass(time.Until(at(161)))
		handle("probe")
		handle("kept")
		j.downstream.want("1 keys", "1 keys", "0 keys", "kept=1")
	})
}

func TestAnEventTimerRenewsAKeyAtThePresentClock(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		q := newQueue()
		app := j.counting(q.blocking, recent)
		app.onEvent, app.first = both(app.onEvent, only("a", setFirst(10*time.Second))), app.onEvent
		// The movers go to another task, where they cannot make this one read the clock.
		j.start(NewTimers(app), topo.Parallelism("alarm", 8))
		q.send(event("a", 0), event("mover", 10))
		j.downstream.want("a=1")
		pass(time.Until(at(50)))
		q.send(event("mover", 11))
		j.downstream.want("a=2")
		pass(time.Until(at(140)))
		q.send(event("a", 12), event("mover", 13))
		j.downstream.want("a=3")
	})
}

func TestAContinuationRenewsAKeyAtItsOwnEventTime(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		q, release := newQueue(), make(chan struct{})
		var background *topo.Async[struct{}]
		app := j.counting(q.blocking, seen)
		count := app.onEvent
		app.open = func(t *AlarmTask) { background = topo.NewAsync[struct{}](t.Task, 2) }
		app.onEvent = func(t *AlarmTask, key string, now time.Time) error {
			if now.Equal(origin) {
				background.Go(
					func(context.Context) (struct{}, error) { return <-release, nil },
					func(context.Context, struct{}) error { return count(t, key, now) },
				)
				return nil
			}
			return count(t, key, now)
		}
		j.start(NewTimers(app))
		q.send(event("gone", 0), event("kept", 0), event("kept", 50), event("mover", 51))
		j.downstream.want("kept=1")
		close(release)
		j.downstream.wantInAnyOrder("gone=1", "kept=2")
		q.send(event("gone", 101), event("kept", 150), event("mover", 151))
		j.downstream.want("gone=1", "kept=3")
	})
}
