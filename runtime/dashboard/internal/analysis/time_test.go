package analysis_test

import (
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/dashboard/internal/analysis"
	"github.com/topoc-dev/topoc/runtime/stats"
)

// The places of the sources in a timed reading.
const (
	orders = iota
	payments
)

// timedReading is of a healthy job, whose sources orders and payments meet in settle.
func timedReading(after time.Duration) stats.Job {
	now := start.Add(after)
	task := func(id int, lag time.Duration, split string) stats.Task {
		return stats.Task{ID: id, Out: 1000, Timed: true, Watermark: now.Add(-lag), Slowest: stats.SlowestSplit{Known: split != "", ID: split}}
	}
	return stats.Job{
		State: stats.Running, Started: start, Time: now, Workers: []stats.Worker{{Time: now}},
		Components: []stats.Component{
			{Name: "orders", Spout: true, Tasks: []stats.Task{task(1, time.Second, "a.log"), task(2, time.Second, "b.log")}},
			{Name: "payments", Spout: true, Tasks: []stats.Task{task(3, 10*time.Minute, "0")}},
			{Name: "settle", Tasks: []stats.Task{task(4, 10*time.Minute, "")}},
			{Name: "report", Tasks: []stats.Task{task(5, 10*time.Minute, "")}},
		},
		Edges: []stats.Edge{
			{From: "orders", To: "settle", Timed: true, Tuples: []uint64{0}},
			{From: "payments", To: "settle", Input: 1, Timed: true, Tuples: []uint64{0}},
			{From: "settle", To: "report", Timed: true, Tuples: []uint64{0}},
		},
	}
}

func TestHeldTime(t *testing.T) {
	const (
		holds  = ", and holds back the watermark of settle and report. "
		idle   = holds + "With idle on the watermark line of orders, time would go on without it."
		slowly = holds + "Look for errors in reading it, or for a bottleneck."
	)
	silence := func(t *stats.Task, d time.Duration) {
		t.Watermark, t.Slowest.CaughtUp, t.Slowest.Silent = start, true, d
	}
	for name, c := range map[string]struct {
		change func(job *stats.Job, a, b *stats.Task)
		want   string
	}{
		"a long lag": {func(*stats.Job, *stats.Task, *stats.Task) {}, ""},
		"silent": {func(_ *stats.Job, _, b *stats.Task) { silence(b, time.Hour) },
			`held orders [2] [0 2]: Split "b.log" of task 2 has been silent for 1h0m0s` + idle},
		"a silent Next that has never emitted": {func(_ *stats.Job, a, b *stats.Task) {
			silence(b, time.Hour)
			a.Watermark, b.Watermark, b.Slowest.ID = time.Time{}, time.Time{}, ""
		}, "held orders [2] [0 2]: Task 2 has been silent for 1h0m0s" + idle},
		"a short silence":  {func(_ *stats.Job, _, b *stats.Task) { silence(b, 59*time.Second) }, ""},
		"about to be idle": {func(_ *stats.Job, _, b *stats.Task) { silence(b, time.Hour); b.Slowest.IdleAfter = time.Hour }, ""},
		"kept from being idle": {func(_ *stats.Job, _, b *stats.Task) { silence(b, time.Hour); b.Slowest.IdleAfter = time.Minute },
			`held orders [2] [0 2]: Split "b.log" of task 2 has been silent for 1h0m0s` + holds + "It cannot become idle under backpressure, or while Next blocks after it has emitted."},
		"idle": {func(_ *stats.Job, _, b *stats.Task) { silence(b, time.Hour); b.Slowest.Idle = true }, ""},
		"silent, but not the slowest": {func(j *stats.Job, _, b *stats.Task) {
			silence(b, time.Hour)
			j.Components[payments].Tasks[0].Watermark = start.Add(-time.Hour)
		}, ""},
		"silent, on an edge that is not timed": {func(j *stats.Job, _, b *stats.Task) { silence(b, time.Hour); j.Edges[0].Timed = false }, ""},
		"finished":                             {func(_ *stats.Job, _, b *stats.Task) { *b = stats.Task{ID: 2, Timed: true, WatermarkFinal: true} }, ""},
		"more tasks than splits":               {func(_ *stats.Job, _, b *stats.Task) { *b = stats.Task{ID: 2, Timed: true} }, ""},
		"no split at all": {func(_ *stats.Job, a, b *stats.Task) {
			*a, *b = stats.Task{ID: 1, Timed: true}, stats.Task{ID: 2, Timed: true}
		}, "held orders [1] [0 2]: orders has no split to read" + idle},
		"never read": {func(_ *stats.Job, _, b *stats.Task) { b.Watermark = time.Time{} },
			`held orders [2] [0 2]: Split "b.log" of task 2 has given no tuple on time yet` + slowly},
		"just started": {func(j *stats.Job, _, b *stats.Task) { b.Watermark, j.Started = time.Time{}, j.Time.Add(-time.Second) }, ""},
		"a backfill": {func(_ *stats.Job, a, b *stats.Task) {
			a.Watermark, b.Watermark = start.AddDate(-1, 0, 0), start.AddDate(-2, 0, 0)
		}, ""},
		"behind the others": {func(_ *stats.Job, a, b *stats.Task) {
			a.Slowest.CaughtUp, b.Watermark = true, a.Watermark.Add(-30*time.Minute)
		}, `held orders [2] [0 2]: Split "b.log" of task 2 is 30m0s behind a task that has caught up` + slowly},
	} {
		job := timedReading(time.Hour)
		c.change(&job, &job.Components[orders].Tasks[0], &job.Components[orders].Tasks[1])
		if got := findings(job); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestFallingBehindTheClock(t *testing.T) {
	var h analysis.History
	expect := func(after, watermark time.Duration, caughtUp bool, want string) {
		t.Helper()
		job := timedReading(after)
		slow := &job.Components[payments].Tasks[0]
		slow.Watermark, slow.Slowest.CaughtUp = start.Add(watermark-24*time.Hour), caughtUp
		var got string
		for _, f := range h.Add(job).Findings {
			got, _, _ = strings.Cut(f.Text, ",")
		}
		if got != want {
			t.Errorf("after %v: got %q, want %q", after, got, want)
		}
	}
	expect(time.Minute, 0, false, "")
	expect(2*time.Minute, time.Hour, false, "")
	expect(3*time.Minute, time.Hour+20*time.Second, false, "")
	expect(4*time.Minute, time.Hour+40*time.Second, false, `Split "0" of task 3 has fallen 1m20s further behind the clock`)
	expect(5*time.Minute, time.Hour+time.Minute, true, "")
	expect(6*time.Minute, time.Hour+time.Minute, false, "")
}

func TestLateTuples(t *testing.T) {
	const advice = " of its tuples are late. Raise its lag, or look for a wrong time in its input."
	for name, c := range map[string]struct {
		late       uint64
		subscribed bool
		want       string
	}{
		"a few":        {late: 15},
		"skipped":      {late: 500, want: "late orders [2] []: 20%" + advice},
		"with a taker": {late: 500, subscribed: true, want: "late orders [2] [3]: 25%" + advice},
	} {
		job := timedReading(time.Hour)
		job.Components[orders].Tasks[1].Late = c.late
		if c.subscribed {
			job.Edges = append(job.Edges, stats.Edge{From: "orders", To: "report", Stream: "late(Order)", Tuples: []uint64{c.late}})
		}
		if got := findings(job); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}
