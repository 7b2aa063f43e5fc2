package timed

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/stats"
)

// timeFigures are those of a [stats.Task] that concern event time.
type timeFigures struct {
	Timed, Final bool
	Watermark    string
	Late         uint64
	Held, Timers int
	Slowest      stats.SlowestSplit
}

func (j *job) wantFigures(component string, want timeFigures) {
	j.t.Helper()
	task := j.task(component)
	task.Slowest.Silent = task.Slowest.Silent.Round(10 * time.Second)
	wantEqual(j.t, "the figures of "+component, timeFigures{task.Timed, task.WatermarkFinal, show(task.Watermark), task.Late, task.Held, task.Timers, task.Slowest}, want)
}

func TestTheFiguresFollowEventTime(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		p := newTopic("p0", "p1")
		p.send("p0", event("a", 10), event("b", 30), event("old", 0), event("c", 50))
		j.start(NewSources(sources{job: j, plain: p.read, timeout: time.Hour}))
		pass(20 * time.Second)
		j.wantFigures("plain", timeFigures{Timed: true, Watermark: "none", Late: 1, Slowest: stats.SlowestSplit{Known: true, ID: "p1", CaughtUp: true, Silent: 20 * time.Second}})
		j.wantFigures("watch", timeFigures{Timed: true, Watermark: "none", Held: 3})
		j.wantFigures("strict", timeFigures{Timed: true, Watermark: "none", Final: true})
		j.wantFigures("stragglers", timeFigures{Watermark: "none"})
		j.wantFigures("lines", timeFigures{Watermark: "none"})

		p.send("p1", event("d", 100))
		pass(10 * time.Second)
		j.wantFigures("plain", timeFigures{Timed: true, Watermark: "45", Late: 1, Slowest: stats.SlowestSplit{Known: true, ID: "p0", CaughtUp: true, Silent: 30 * time.Second}})
		j.wantFigures("watch", timeFigures{Timed: true, Watermark: "45", Held: 2, Timers: 2})

		p.setDown("p0")
		pass(10 * time.Second)
		j.wantFigures("plain", timeFigures{Timed: true, Watermark: "45", Late: 1, Slowest: stats.SlowestSplit{Known: true, ID: "p0"}})
	})
}

func TestTheFiguresOfAPlainNext(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		idling, plain := newQueue(), newQueue()
		idling.send(event("a", -100))
		plain.send(event("b", -50))
		j.start(NewSources(sources{job: j, idling: idling.polling, plain: plain.blocking}))
		pass(30 * time.Second)
		silent := stats.SlowestSplit{Known: true, CaughtUp: true, Silent: 30 * time.Second}
		j.wantFigures("plain", timeFigures{Timed: true, Watermark: "-55", Slowest: silent})
		silent.IdleAfter = time.Minute
		j.wantFigures("idling", timeFigures{Timed: true, Watermark: "-105", Slowest: silent})
		pass(40 * time.Second)
		silent.Idle, silent.Silent = true, 70*time.Second
		j.wantFigures("idling", timeFigures{Timed: true, Watermark: "-55", Slowest: silent})
	})
}

func TestTheFiguresAtTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := newJob(t, 1)
		j.launch(NewSources(sources{job: j, lines: list(disordered), timeout: time.Hour}))
		j.wantSuccess()
		j.wantFigures("parse", timeFigures{Timed: true, Watermark: "none", Final: true, Late: 1})
		j.wantFigures("watch", timeFigures{Timed: true, Watermark: "none", Final: true})
		timed := map[string]bool{}
		for _, edge := range j.monitor.Stats().Edges {
			timed[edge.Stream] = edge.Timed
		}
		wantEqual(t, "the streams that carry a watermark", timed, map[string]bool{"Event": true, "Line": false, "late(Event)": false})
	})
}
