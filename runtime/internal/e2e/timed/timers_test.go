package timed

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestATimerSetByATimerFiresInItsTurn(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		q := newQueue()
		j.start(NewTimers(timers{job: j, events: q.blocking, onEvent: only("a", setFirst(10*time.Second)), first: setSecond(5 * time.Second), second: alert}))
		// One watermark passes both timers, and the tuples between them.
		q.send(event("a", 0), event("b", 12), event("b", 15), event("b", 16), event("b", 100))
		j.handled.want("a@0", "first a@10", "b@12", "b@15", "second a@15", "b@16")
		j.downstream.want("alert a@15")
	})
}

func TestATimerSetForThePastFiresAtThePresentEventTime(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		q := newQueue()
		j.start(NewTimers(timers{job: j, events: q.blocking, onEvent: only("a", setSecond(-time.Hour)), second: setFirst(-time.Hour), first: alert}))
		q.send(event("a", 10), event("b", 10), event("b", 11))
		j.handled.want("a@10", "b@10", "second a@10", "first a@10")
		j.downstream.want("alert a@10")
	})
}

func TestATimerThatRepeatsFiresOnceMoreAtTheEndOfInput(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		again := setFirst(10 * time.Second)
		j.launch(NewTimers(timers{job: j, events: list([]Event{event("a", 0), event("b", 30)}), onEvent: only("a", again), first: again, open: j.noteDrain}))
		j.wantSuccess()
		j.handled.want("a@0", "first a@10", "first a@20", "b@30", "first a@30", "first a@40", "drain")
	})
}

// The greatest time is that of the sources, and not of what a task happened to get.
func TestATimerRepeatsAsOftenAtAnyParallelism(t *testing.T) {
	scenario(t, func(t *testing.T, j *job) {
		var events []Event
		for i := range 20 {
			events = append(events, event(fmt.Sprint("k", i), 0))
		}
		again := setFirst(10 * time.Second)
		j.launch(NewTimers(timers{job: j, events: list(append(events, event("last", 35))), onEvent: again, first: again}), topo.Parallelism("alarm", 4))
		j.wantSuccess()
		wantEqual(t, "firings", len(j.handled.with("first k")), 20*4)
	})
}

func TestTimersThatSetEachOtherEndWithTheInput(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.launch(NewTimers(timers{
			job: j, events: list([]Event{event("a", 0), event("b", 25)}),
			onEvent: only("a", setFirst(10*time.Second)), first: setSecond(10 * time.Second), second: setFirst(10 * time.Second),
		}))
		j.wantSuccess()
		j.handled.want("a@0", "first a@10", "second a@20", "b@25", "first a@30", "second a@40")
	})
}

func TestATimerThatWouldFireForEverEndsTheRun(t *testing.T) {
	for name, c := range map[string]struct {
		first, second reaction
		words         string
	}{
		"itself, to its own time": {first: setFirst(0), words: "set itself"},
		"itself, to earlier":      {first: setFirst(-time.Second), words: "set itself"},
		"in a circle":             {first: setSecond(0), second: setFirst(0), words: "set each other"},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(_ *testing.T, j *job) {
				q := newQueue()
				q.send(event("a", 0), event("b", 20))
				j.launch(NewTimers(timers{job: j, events: q.blocking, onEvent: setFirst(10 * time.Second), first: c.first, second: c.second}))
				j.wantFailure("alarm", "timer first", c.words, "2000-01-01T00:00:10Z", "a later time")
			})
		})
	}
}

func TestAnErrorOrPanicInATimerEndsTheRun(t *testing.T) {
	for name, fail := range map[string]reaction{
		"error": func(*AlarmTask, string, time.Time) error { return errors.New("out of paper") },
		"panic": func(*AlarmTask, string, time.Time) error { panic("out of paper") },
	} {
		for timer, set := range map[string]reaction{"first": setFirst(time.Second), "flush": setFlush(time.Minute)} {
			t.Run(name+" in "+timer, func(t *testing.T) {
				scenario(t, func(_ *testing.T, j *job) {
					q := newQueue()
					q.send(event("a", 0), event("b", 20))
					j.launch(NewTimers(timers{job: j, events: q.blocking, onEvent: set, first: fail, flush: fail}))
					j.wantFailure("alarm", "timer "+timer, "out of paper")
				})
			})
		}
	}
}

func TestSetReplacesAndClearRemoves(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		events := []Event{event("moved", 0), event("cleared", 1), event("moved", 2), event("cleared", 3)}
		j.launch(NewTimers(timers{job: j, events: list(events), onEvent: func(t *AlarmTask, key string, at time.Time) error {
			pending, ok := t.Timers.First.Get()
			if ok {
				j.handled.note("pending", key, pending)
			}
			if t.Timers.First.Set(at.Add(10 * time.Second)); ok && key == "cleared" {
				t.Timers.First.Clear()
			}
			return nil
		}}))
		j.wantSuccess()
		j.handled.want("moved@0", "cleared@1", "moved@2", "pending moved@10", "cleared@3", "pending cleared@11", "first moved@12")
	})
}

func TestEqualTimesGoTuplesFirstThenByTimerThenByKey(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		events := []Event{event("c", 0), event("a", 0), event("b", 0)}
		j.launch(NewTimers(timers{job: j, events: list(events), onEvent: both(setSecond(0), setFirst(0))}))
		j.wantSuccess()
		j.handled.want("c@0", "a@0", "b@0", "first a@0", "first b@0", "first c@0", "second a@0", "second b@0", "second c@0")
	})
}

func TestEventTimeAndWatermarkAsABoltSeesThem(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		q := newQueue()
		look := func(t *AlarmTask, _ string, _ time.Time) error {
			j.handled.add("now %s, watermark %s", show(t.EventTime()), show(t.Watermark()))
			return nil
		}
		j.start(NewTimers(timers{
			job: j, events: q.blocking, onEvent: only("a", both(look, both(setFirst(time.Second), setFlush(time.Minute)))), first: look, flush: look,
			open: func(t *AlarmTask) {
				_ = look(t, "", time.Time{})
				t.OnDrain(func(context.Context) error { return look(t, "", time.Time{}) })
			},
		}))
		j.handled.want("now none, watermark none")
		q.send(event("a", 10))
		settle()
		q.send(event("b", 20))
		pass(time.Minute)
		j.handled.want("a@10", "now 10, watermark 20", "first a@11", "now 11, watermark 20", "flush a@60", "now none, watermark 20")
		close(q)
		j.wantSuccess()
		j.handled.want("b@20", "now none, watermark 2262-04-11T23:47:16.854775807Z")
	})
}

func TestAClockTimerFiresByTheWallClock(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		q := newQueue()
		q.send(event("a", -year), event("b", -year+1))
		j.start(NewTimers(timers{job: j, events: q.blocking, onEvent: setFlush(2 * time.Minute), flush: setFlush(time.Minute)}))
		j.handled.take()
		pass(time.Until(at(118)))
		j.handled.want()
		pass(time.Second)
		j.handled.want("flush a@120")
		pass(time.Minute)
		j.handled.want("flush a@180")
	})
}

func TestAClockTimerThatFellDueWhileDownFiresAtTheStart(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.keepCheckpoints()
		q := newQueue()
		q.send(event("soon", 0), event("later", 0), event("mover", 1))
		topology := NewTimers(timers{job: j, events: q.blocking, onEvent: both(only("soon", setFlush(time.Minute)), only("later", setFlush(12*time.Minute)))})
		j.start(topology)
		j.stop()
		j.handled.want("soon@0", "later@0")

		pass(10 * time.Minute)
		j.start(topology, topo.Parallelism("alarm", 3))
		j.handled.want("flush soon@60")
		pass(2 * time.Minute)
		j.handled.want("flush later@720")
	})
}

func TestClockTimersPendingAtTheEndFireOnceBeforeOnDrain(t *testing.T) {
	scenario(t, func(t *testing.T, j *job) {
		j.launch(NewTimers(timers{
			job: j, events: list([]Event{event("a", 0)}), open: j.noteDrain,
			onEvent: both(setFlush(time.Hour), setFirst(24*time.Hour)), flush: setFlush(2 * time.Hour),
		}))
		j.wantSuccess()
		if took := time.Since(origin); took > time.Minute {
			t.Errorf("the run took %v", took)
		}
		j.handled.want("a@0", "first a@86400", "flush a@3600", "drain")
	})
}

// busyAlarm starts a run that has a held tuple, and a timer of each kind.
func (j *job) busyAlarm(q queue) *topo.Topology {
	q.send(event("a", 0), event("b", 5))
	topology := NewTimers(timers{
		job: j, events: q.blocking, open: j.noteDrain, onEvent: only("a", both(setFirst(10*time.Second), setFlush(time.Hour))), first: alert,
	})
	j.start(topology)
	j.handled.want("a@0")
	j.wantPending("alarm", 1, 2)
	return topology
}

func TestAStopWithoutCheckpointsEndsEventTime(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.busyAlarm(newQueue())
		j.stop()
		j.handled.want("b@5", "first a@10", "flush a@3600", "drain")
		j.downstream.want("alert a@10")
	})
}

func TestAStopWithCheckpointsLeavesEverythingOpen(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.keepCheckpoints()
		q := newQueue()
		topology := j.busyAlarm(q)
		j.stop()
		j.handled.want()

		j.start(topology)
		j.wantPending("alarm", 1, 2)
		j.wantWatermark("alarm", at(5))
		q.send(event("c", 5))
		close(q)
		j.wantSuccess()
		j.handled.want("b@5", "c@5", "first a@10", "flush a@3600", "drain")
		j.downstream.want("alert a@10")

		// A job that has finished fires nothing again.
		j.launch(topology)
		j.wantSuccess()
		j.handled.want()
	})
}
