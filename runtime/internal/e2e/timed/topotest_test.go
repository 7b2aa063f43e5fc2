package timed

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topotest"
)

func TestAdvanceReleasesTuplesAndTimers(t *testing.T) {
	j := newJob(t, 1)
	task := topotest.Start(t, NewTimers(timers{job: j, onEvent: setFirst(10 * time.Second), first: alert}), "alarm")
	must(t, topotest.Send(task, event("b", 5), event("a", 1), event("c", 5)))
	must(t, task.Advance(at(5)))
	wantEqual(t, "handled", j.handled.take(), []string{"a@1"})
	must(t, task.Advance(at(15)))
	wantEqual(t, "handled", j.handled.take(), []string{"b@5", "c@5", "first a@11"})
	wantEqual(t, "emitted", topotest.Emitted[Alert](task), []Alert{{"a", at(11)}})

	wantError(t, topotest.Send(task, event("d", 14)), "behind the watermark")
	wantError(t, topotest.Send(task, Event{Key: "d"}), "its time is not set")
	wantError(t, task.Advance(at(14)), "cannot go back")
	must(t, topotest.Send(task, event("d", 15)))
}

func TestAdvanceExpiresKeys(t *testing.T) {
	j := newJob(t, 1)
	app := j.counting(nil, seen)
	var state *topo.Keyed[string, int64]
	app.open = func(t *AlarmTask) { state = t.State.Seen }
	task := topotest.Start(t, NewTimers(app), "alarm")
	must(t, topotest.Send(task, event("a", 0)))
	must(t, task.Advance(at(100)))
	wantEqual(t, "keys", state.Len(), 1)
	must(t, task.Advance(at(101)))
	wantEqual(t, "keys", state.Len(), 0)
}

func TestAdvanceIsOnlyForTimedInputs(t *testing.T) {
	for _, component := range []string{"plain", "parse", "stragglers"} {
		task := topotest.Start(t, NewSources(sources{job: newJob(t, 1)}), component)
		wantError(t, task.Advance(at(0)), component, "has no timed input")
	}
}

func TestDrainEndsEventTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j, again := newJob(t, 1), setFirst(10*time.Second)
		task := topotest.Start(t, NewTimers(timers{job: j, onEvent: only("a", both(again, setFlush(time.Hour))), first: again, open: j.noteDrain}), "alarm")
		must(t, topotest.Send(task, event("b", 15), event("a", 0)))
		must(t, task.Drain())
		j.handled.want("a@0", "first a@10", "b@15", "first a@20", "flush a@3600", "drain")
	})
}

func TestATaskAloneFiresClockTimersAtItsNextCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := newJob(t, 1)
		task := topotest.Start(t, NewTimers(timers{job: j, onEvent: setFlush(time.Minute)}), "alarm")
		must(t, topotest.Send(task, event("a", 0)))
		must(t, task.Advance(at(1)))
		pass(2 * time.Minute)
		j.handled.want("a@0")
		must(t, task.Advance(at(1)))
		j.handled.want("flush a@60")
	})
}

func TestATaskAloneFailsForATupleThatIsTooEarly(t *testing.T) {
	task := topotest.Start(t, NewRelays(relays{relay: relayShifted(-time.Second)}), "relay")
	wantError(t, topotest.Send(task, event("a", 0)), "`watermark lag 1s`")
}

var (
	disordered = []Event{event("a", 10), event("b", 4), event("c", 5)}
	onTime     = []Event{event("a", 10), event("c", 5)}
	stragglers = []topo.Late[Event]{{Tuple: event("b", 4), Watermark: at(5)}}
)

func TestEmittedHasTheLateTuplesOfASourceAlone(t *testing.T) {
	topology := NewSources(sources{job: newJob(t, 1), plain: list(disordered)})
	spout, bolt := topotest.Start(t, topology, "plain"), topotest.Start(t, topology, "parse")
	for _, e := range disordered {
		must(t, spout.Next(t.Context()))
		must(t, topotest.Send(bolt, Line(e)))
	}
	for _, task := range []*topotest.Task{spout, bolt} {
		wantEqual(t, "on time", topotest.Emitted[Event](task), onTime)
		wantEqual(t, "late", topotest.Emitted[topo.Late[Event]](task), stragglers)
	}
}

func TestReplaceOnASourceAppliesItsLag(t *testing.T) {
	var lines []Line
	for _, e := range disordered {
		lines = append(lines, Line(e))
	}
	for name, replace := range map[string]topo.Option{
		"a spout":                     topotest.Replace("plain", disordered...),
		"a fused bolt":                topotest.Replace("parse", disordered...),
		"the spout of a fused source": topotest.Replace("lines", lines...),
	} {
		t.Run(name, func(t *testing.T) {
			topotest.EachMode(t, func(t *testing.T, mode topo.Option) {
				j := newJob(t, 1)
				var events []Event
				var late []topo.Late[Event]
				must(t, NewSources(sources{job: j}).Run(t.Context(), mode, replace, topotest.Collect(&events), topotest.Collect(&late)))
				wantEqual(t, "on time", events, onTime)
				wantEqual(t, "late", late, stragglers)
				wantEqual(t, "handled", j.handled.take(), []string{"c@5", "a@10"})
				wantEqual(t, "stragglers", j.late.take(), []string{"b@4 behind 5"})
			})
		})
	}
}

func TestReplaceOnASourceFollowsOnLate(t *testing.T) {
	err := NewSources(sources{job: newJob(t, 1)}).Run(t.Context(), topotest.Replace("strict", disordered...))
	wantError(t, err, "strict", "is late")
}

func TestReplaceOnAnotherBoltMakesNothingLate(t *testing.T) {
	topotest.EachMode(t, func(t *testing.T, mode topo.Option) {
		j := newJob(t, 1)
		must(t, NewRelays(relays{job: j}).Run(t.Context(), mode, topotest.Replace("relay", Copy{"a", at(day)}, Copy{"b", at(0)})))
		wantEqual(t, "handled", j.handled.take(), []string{"b@0", "a@86400"})
	})
}
