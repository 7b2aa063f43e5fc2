package timed

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// eachQuietInput runs a test with each way in which a source with `idle` can have nothing to read.
func eachQuietInput(t *testing.T, test func(t *testing.T, app sources, send func(...Event))) {
	for name, feed := range map[string]func(*sources) func(...Event){
		"blocking Next": func(s *sources) func(...Event) { q := newQueue(); s.idling = q.blocking; return q.send },
		"ErrIdle":       func(s *sources) func(...Event) { q := newQueue(); s.idling = q.polling; return q.send },
		"fused source":  func(s *sources) func(...Event) { q := newQueue(); s.lines = q.blocking; return q.send },
		"connector": func(s *sources) func(...Event) {
			p := newTopic("p0")
			s.idling = p.read
			return func(events ...Event) { p.send("p0", events...) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, j *job) {
				app := sources{job: j, timeout: 30 * time.Second}
				send := feed(&app)
				test(t, app, send)
			})
		})
	}
}

func TestTheLastResultComesOnAQuietStream(t *testing.T) {
	eachQuietInput(t, func(_ *testing.T, s sources, send func(...Event)) {
		s.start(NewSources(s))
		send(event("a", 0))
		pass(55 * time.Second)
		s.handled.want()
		// It is idle after a minute, and from then on its time runs: through the lag, and on to the timer.
		pass(15 * time.Second)
		s.handled.want("a@0")
		pass(30 * time.Second)
		s.handled.want("due a@30")
	})
}

func TestAQuietStreamNeverGoesPastThePresent(t *testing.T) {
	eachQuietInput(t, func(_ *testing.T, s sources, send func(...Event)) {
		s.start(NewSources(s))
		send(event("a", 3*minute)) // by a clock that is fast
		pass(3 * time.Minute)
		s.handled.want()
		pass(time.Until(at(3*minute + 33)))
		s.handled.want("a@180")
		pass(3 * time.Second)
		s.handled.want("due a@210")

		send(Event{Key: "now", At: time.Now().Add(-5 * time.Second)})
		s.late.want()
	})
}

func TestAPausedReplayDoesNotJumpToToday(t *testing.T) {
	eachQuietInput(t, func(t *testing.T, s sources, send func(...Event)) {
		s.start(NewSources(s))
		send(event("a", -year))
		pass(3 * time.Minute)
		if got := s.task("watch").Watermark.Sub(at(-year)); got < time.Minute || got > 3*time.Minute {
			t.Fatalf("after a pause of 3 minutes, the watermark is %v past the last event", got)
		}
		send(event("a", -year+3*minute))
		s.late.want()
		s.wantPending("watch", 1, 0)
	})
}

func TestAnIdleSourceFollowsAnotherThatItMeets(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		quiet, busy := newQueue(), newQueue()
		j.start(NewSources(sources{job: j, idling: quiet.blocking, plain: busy.blocking}))
		quiet.send(event("q", -1000))
		busy.send(event("b", -900))
		pass(2 * time.Minute)
		// The other has no `idle`, so it stays active, and the wall clock plays no part.
		j.wantWatermark("idling", at(-905))
		j.handled.want("q@-1000")
		busy.send(event("b", -500))
		j.handled.want("b@-900")
	})
}

func TestLateTuplesDoNotKeepASplitActive(t *testing.T) {
	scenario(t, func(t *testing.T, j *job) {
		p := newTopic("p0")
		j.start(NewSources(sources{job: j, idling: p.read}))
		p.send("p0", event("a", 0))
		for range 8 {
			pass(10 * time.Second)
			p.send("p0", event("old", -hour))
		}
		j.handled.want("a@0")
		wantEqual(t, "late tuples", len(j.late.take()), 8)
	})
}

func TestUntilCaughtUpASplitIsIdleAtOnce(t *testing.T) {
	scenario(t, func(t *testing.T, j *job) {
		j.keepCheckpoints()
		p := newTopic("empty")
		p.send("behind", event("b", -950))
		p.send("busy", event("a", -806), event("a", -805), event("a", -800))
		j.launch(NewSources(sources{job: j, idling: p.read}), topo.UntilCaughtUp(), topo.Parallelism("idling", 2))
		j.wantSuccess()
		if took := time.Since(origin); took >= time.Minute {
			t.Errorf("the run took %v", took)
		}
		j.handled.want("b@-950", "a@-806")
	})
}

// flood returns more events than a queue holds, a millisecond apart.
func flood(from int) []Event {
	events := make([]Event, 30_000)
	for i := range events {
		events[i] = Event{Key: "flood", At: at(from).Add(time.Duration(i) * time.Millisecond)}
	}
	return events
}

// stall returns what holds up the first event of a flood for five times `idle`.
func stall() func(Event) {
	var once sync.Once
	return func(e Event) {
		if e.Key == "flood" {
			once.Do(func() { time.Sleep(5 * time.Minute) })
		}
	}
}

// ignoreFlood notes every other event.
func (j *job) ignoreFlood(_ *WatchTask, e Event) {
	if e.Key != "flood" {
		j.handled.note("", e.Key, e.At)
	}
}

// testStall has one partition caught up when the task is held up by the other. Its next
// event would be late if that had counted as idle time.
func testStall(t *testing.T, newApp func(*job) sources, during func(*job)) {
	t.Helper()
	for name, wait := range map[string]time.Duration{"an event during the stall": 0, "an event after it": 70 * time.Second} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(_ *testing.T, j *job) {
				app, p := newApp(j), newTopic("flooded", "quiet")
				app.idling, app.watch = p.read, j.ignoreFlood
				j.start(NewSources(app))
				p.send("quiet", event("q", -hour))
				settle()
				p.send("flooded", flood(-hour+minute)...)
				pass(4 * time.Minute)
				during(j)
				pass(wait)
				p.send("quiet", event("q", -hour+1))
				p.end()
				j.wantSuccess()
				j.late.want()
				j.handled.want("q@-3600", "q@-3599")
			})
		})
	}
}

func TestBackpressureIsNotIdleness(t *testing.T) {
	wantBlocked := func(j *job) {
		j.t.Helper()
		if blocked := j.task("idling").Blocked; blocked < 3*time.Minute {
			j.t.Fatalf("the spout has been blocked for only %v", blocked)
		}
	}
	t.Run("connector", func(t *testing.T) {
		testStall(t, func(j *job) sources { return sources{job: j, queued: stall()} }, wantBlocked)
	})
	t.Run("plain Next", func(t *testing.T) {
		scenario(t, func(_ *testing.T, j *job) {
			j.launch(NewSources(sources{job: j, idling: list(flood(-hour)), queued: stall(), watch: j.ignoreFlood}))
			pass(4 * time.Minute)
			wantBlocked(j)
			j.wantSuccess()
			j.late.want()
		})
	})
}

func TestASlowFusedBoltIsNotIdleness(t *testing.T) {
	t.Run("connector", func(t *testing.T) {
		testStall(t, func(j *job) sources { return sources{job: j, fused: stall()} }, (*job).wantRunning)
	})
	t.Run("plain Next", func(t *testing.T) {
		scenario(t, func(_ *testing.T, j *job) {
			j.launch(NewSources(sources{job: j, idling: list(flood(-hour)[:10]), fused: stall()}))
			j.wantSuccess()
			j.late.want()
		})
	})
	t.Run("the source itself", func(t *testing.T) {
		scenario(t, func(_ *testing.T, j *job) {
			j.launch(NewSources(sources{job: j, lines: list([]Event{event("a", -hour), event("b", -hour)}), parse: func(t *ParseTask) ParseFunc {
				return func(_ context.Context, l Line) error {
					time.Sleep(3 * time.Minute)
					t.Out.Event.Emit(Event(l))
					return nil
				}
			}}))
			j.wantSuccess()
			j.late.want()
			j.handled.want("a@-3600", "b@-3600")
		})
	})
}

func TestErrorsAreNotIdleness(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		p := newTopic("broken", "sound")
		j.start(NewSources(sources{job: j, idling: p.read}))
		p.send("broken", event("b", -hour))
		p.send("sound", event("s", -hour+minute))
		settle()
		p.setDown("broken")
		p.send("broken", event("b", -hour+1))
		pass(5 * time.Minute)
		j.wantWatermark("watch", at(-hour-5))
		p.setDown("")
		p.end()
		j.wantSuccess()
		j.late.want()
		j.handled.want("b@-3600", "b@-3599", "s@-3540")
	})
}

func TestDowntimeIsNotIdleness(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.keepCheckpoints()
		p := newTopic("busy", "quiet")
		topology := NewSources(sources{job: j, idling: p.read})
		j.start(topology)
		p.send("quiet", event("q", 0))
		p.send("busy", event("b", 0))
		j.stop()

		pass(time.Hour)
		p.send("busy", event("b", hour))
		j.start(topology)
		pass(50 * time.Second)
		j.wantWatermark("watch", at(-5))
		p.send("quiet", event("q", 1))
		p.end()
		j.wantSuccess()
		j.late.want()
		j.handled.want("b@0", "q@0", "q@1", "b@3600")
	})
}
