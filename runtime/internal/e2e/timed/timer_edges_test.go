package timed

import (
	"context"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestAClockTimerThatFiresEarlyAtTheEndMaySetAnEarlierTime(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.launch(NewTimers(timers{job: j, events: list([]Event{event("a", 0)}), onEvent: setFlush(time.Hour), flush: setFlush(time.Minute)}))
		j.wantSuccess()
		j.handled.want("a@0", "flush a@3600")
	})
}

func TestATimerPastTheLastYearFiresOnceAtTheEnd(t *testing.T) {
	scenario(t, func(t *testing.T, j *job) {
		never := func(t *AlarmTask, _ string, _ time.Time) error {
			t.Timers.First.Set(time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC))
			return nil
		}
		j.launch(NewTimers(timers{job: j, events: list([]Event{event("a", 0)}), onEvent: never, first: both(never, alert)}))
		j.wantSuccess()
		wantEqual(t, "firings", len(j.handled.with("first a")), 1)
	})
}

func TestATimerCannotSetItselfToItsOwnTimeFromAContinuation(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		q := newQueue()
		q.send(event("a", 0), event("b", 20))
		var background *topo.Async[struct{}]
		j.launch(NewTimers(timers{
			job: j, events: q.blocking, onEvent: setFirst(10 * time.Second),
			open: func(t *AlarmTask) { background = topo.NewAsync[struct{}](t.Task, 1) },
			first: func(t *AlarmTask, key string, at time.Time) error {
				background.Go(
					func(context.Context) (struct{}, error) { return struct{}{}, nil },
					func(context.Context, struct{}) error { return setFirst(0)(t, key, at) },
				)
				return nil
			},
		}))
		j.wantFailure("timer first", "set itself")
	})
}
