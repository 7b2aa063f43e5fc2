package timed

import (
	"context"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// A reaction is what a test has the bolt alarm do for a tuple or a timer.
type reaction func(t *AlarmTask, key string, at time.Time) error

// timers implements the topology of that name. It notes each call, and then runs its reaction, if any.
type timers struct {
	*job
	events                        input
	onEvent, first, second, flush reaction
	// open adds to the constructor of alarm.
	open func(t *AlarmTask)
}

func (a timers) NewEvents(t *EventsTask) (topo.Spout, error) {
	return a.events.open(t.Task, emitTo(t.Out.Event))
}

type alarm struct {
	timers
	task *AlarmTask
}

func (a timers) NewAlarm(t *AlarmTask) (AlarmBolt, error) {
	if a.open != nil {
		a.open(t)
	}
	return alarm{a, t}, nil
}

func (a alarm) react(what string, r reaction, key string, at time.Time) error {
	if a.handled.note(what, key, at); r == nil {
		return nil
	}
	return r(a.task, key, at)
}

func (a alarm) OnEvent(_ context.Context, e Event) error { return a.react("", a.onEvent, e.Key, e.At) }

func (a alarm) FireFirst(_ context.Context, key string, at time.Time) error {
	return a.react("first", a.first, key, at)
}

func (a alarm) FireSecond(_ context.Context, key string, at time.Time) error {
	return a.react("second", a.second, key, at)
}

func (a alarm) FireFlush(_ context.Context, key string, at time.Time) error {
	return a.react("flush", a.flush, key, at)
}

func (a timers) NewAlerts(*AlertsTask) (AlertsBolt, error) {
	return AlertsFunc(func(_ context.Context, alert Alert) error {
		a.downstream.note("alert", alert.Key, alert.At)
		return nil
	}), nil
}

func setFirst(after time.Duration) reaction {
	return func(t *AlarmTask, _ string, at time.Time) error {
		t.Timers.First.Set(at.Add(after))
		return nil
	}
}

func setSecond(after time.Duration) reaction {
	return func(t *AlarmTask, _ string, at time.Time) error {
		t.Timers.Second.Set(at.Add(after))
		return nil
	}
}

// setFlush counts from the wall clock's last whole minute, so that a test can say when it is due.
func setFlush(after time.Duration) reaction {
	return func(t *AlarmTask, _ string, _ time.Time) error {
		t.Timers.Flush.Set(time.Now().Truncate(time.Minute).Add(after))
		return nil
	}
}

func alert(t *AlarmTask, key string, at time.Time) error {
	t.Out.Alert.Emit(Alert{Key: key, At: at})
	return nil
}

func both(first, second reaction) reaction {
	return func(t *AlarmTask, key string, at time.Time) error {
		if err := first(t, key, at); err != nil {
			return err
		}
		return second(t, key, at)
	}
}

// only keeps a reaction to one key.
func only(key string, r reaction) reaction {
	return func(t *AlarmTask, current string, at time.Time) error {
		if current != key {
			return nil
		}
		return r(t, key, at)
	}
}

func (j *job) noteDrain(t *AlarmTask) {
	t.OnDrain(func(context.Context) error {
		j.handled.add("drain")
		return nil
	})
}
