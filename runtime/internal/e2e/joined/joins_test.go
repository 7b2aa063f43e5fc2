package joined

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

const hour = 3600

func TestAPairComesAsSoonAsBothAreThere(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.start(j.joins())
		j.send(ask(1, "a", 3), reply(2, "a", 0), reply(3, "a", 9), reply(4, "b", 3))
		j.want("inner")
		j.send(reply(5, "a", 1), reply(6, "a", 8))
		j.want("inner", "1+5@3s", "1+6@8s")
		j.finish()
		j.want("inner")
	})
}

func TestATupleWithNoPartnerComesOnceNoneCan(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.start(j.joins())
		j.send(ask(1, "a", 0), ask(2, "b", 0), reply(3, "c", 5), watermark(at(4)))
		j.want("later")
		j.send(reply(4, "b", 4))
		j.want("later", "2+4@4s")
		j.wantStored("join", "later", 3) // the last reply's partners would be late
		j.send(watermark(at(4).Add(1)))
		j.want("later", "1+0@4s", "0+3@5s")
		j.wantStored("join", "later", 0)

		j.send(reply(5, "a", 5))
		j.want("later", "0+5@5s")
	})
}

func TestACalendarJoinClosesAtLocalMidnight(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.start(j.joins())
		j.send(ask(1, "a", hour-1), ask(2, "a", hour), ask(3, "b", hour), reply(4, "a", 24*hour-1), reply(5, "b", 24*hour))
		j.want("daily", "1+0@59m59.999999999s", "2+4@23h59m59s")
		j.send(watermark(at(24 * hour)))
		j.want("daily", "3+0@23h59m59.999999999s")
		j.wantStored("join", "daily", 1)
	})
}

func TestATuplePairsWithItselfInASelfJoin(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.start(j.joins())
		j.send(ask(1, "a", 2), ask(2, "a", 0), ask(3, "a", 3))
		j.want("self", "1+1@2s", "2+2@0s", "3+3@3s", "2+1@2s", "1+3@3s")
	})
}

func TestJoinsAtBothEndsOfTime(t *testing.T) {
	const first, last = "@1678-01-01T00:00:00Z", "@2261-12-31T23:59:59.999999999Z"
	earliest, latest := time.Date(1678, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2262, 1, 1, 0, 0, 0, -1, time.UTC)
	scenario(t, func(_ *testing.T, j *job) {
		for _, events := range [][]event{{{"ask", "a", 1, earliest}, {"reply", "b", 2, earliest}}, {{"ask", "b", 3, latest}, {"reply", "a", 4, latest}}} {
			j.start(j.joins())
			j.send(events...)
			j.stop()
		}
		j.start(j.joins())
		j.finish()
		j.want("",
			"later 1+0@1678-01-01T00:00:04Z", "later 0+2"+first, "later 3+0"+last, "later 0+4"+last,
			"earlier 1+0"+first, "earlier 3+0"+last,
			"ever 1+0@1970-04-12T00:00:00Z", "ever 0+2@1970-04-12T00:00:00Z", "ever 3+0"+last, "ever 0+4"+last,
			"boxed 1+0@1678-01-01T00:00:09.999999999Z", "boxed 0+2@1678-01-01T00:00:09.999999999Z", "boxed 3+0"+last, "boxed 0+4"+last,
			"daily 1+0@1678-01-01T23:06:31.999999999Z", "daily 3+0"+last, // Berlin's clocks were 53m28s ahead
			"self 1+1"+first, "self 3+3"+last,
			"rejected 1+0"+first, "rejected 3+0"+last,
		)
	})
}

// A definition is a join of joins.topo.
type definition struct {
	name         string
	lower, upper time.Duration
	// end returns that of a tumbling window.
	end                           func(time.Time) time.Time
	loneAsks, loneReplies, isSelf bool
}

var definitions = []definition{
	{name: "inner", lower: -2 * time.Second, upper: 5 * time.Second},
	{name: "later", lower: time.Second, upper: 4 * time.Second, loneAsks: true, loneReplies: true},
	{name: "earlier", lower: -6 * time.Second, upper: -time.Second, loneAsks: true},
	{name: "self", upper: 2 * time.Second, isSelf: true},
	{name: "rejected", loneAsks: true},
	{name: "boxed", loneAsks: true, loneReplies: true, end: func(t time.Time) time.Time { return t.Truncate(10 * time.Second).Add(10 * time.Second) }},
	{name: "daily", loneAsks: true, end: func(t time.Time) time.Time {
		if t.Before(at(hour)) {
			return at(hour)
		}
		return at(24 * hour)
	}},
}

func (d definition) pairs(a, b event) bool {
	if d.end != nil {
		return a.key == b.key && d.end(a.at).Equal(d.end(b.at))
	}
	return a.key == b.key && d.lower <= b.at.Sub(a.at) && b.at.Sub(a.at) <= d.upper
}

func (d definition) results(asks, replies []event) (rows []string) {
	add := func(a, b int64, at time.Time) {
		rows = append(rows, fmt.Sprintf("%s %d+%d@%s", d.name, a, b, show(at)))
	}
	loneAt := func(e event, reach time.Duration) time.Time {
		if d.end != nil {
			return d.end(e.at).Add(-1)
		}
		return e.at.Add(max(reach, 0))
	}
	if d.isSelf {
		replies = asks
	}
	for _, a := range asks {
		before := len(rows)
		for _, b := range replies {
			if d.pairs(a, b) {
				add(a.id, b.id, a.at.Add(max(b.at.Sub(a.at), 0)))
			}
		}
		if d.loneAsks && len(rows) == before {
			add(a.id, 0, loneAt(a, d.upper))
		}
	}
	for _, b := range replies {
		if d.loneReplies && !slices.ContainsFunc(asks, func(a event) bool { return d.pairs(a, b) }) {
			add(0, b.id, loneAt(b, -d.lower))
		}
	}
	return rows
}

func TestJoinsFollowTheirDefinitionsThroughRestartsAndRescales(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		const runs, eventsOfARun = 8, 40
		rng := rand.New(rand.NewPCG(1, 2))
		byKind := map[string][]event{}
		for run := range runs {
			var options []topo.Option
			for _, d := range definitions {
				options = append(options, topo.Parallelism(d.name, 1+rng.IntN(4)))
			}
			j.start(j.joins(), options...)
			for i := range eventsOfARun {
				n := run*eventsOfARun + i
				e := event{[]string{"ask", "reply"}[rng.IntN(2)], fmt.Sprint(rng.IntN(12)), int64(1 + n), at(hour - 20 + n/5 - rng.IntN(lag+1))}
				byKind[e.kind] = append(byKind[e.kind], e)
				j.send(e)
			}
			j.stop()
		}
		j.start(j.joins())
		j.send(watermark(at(24 * hour)))
		var want []string
		for _, d := range definitions {
			want = append(want, d.results(byKind["ask"], byKind["reply"])...)
			j.wantStored("join", d.name, 0)
		}
		// The join ever has paired all that it can, and waits for the rest.
		want = append(want, definition{name: "ever", lower: -time.Hour, upper: time.Hour}.results(byKind["ask"], byKind["reply"])...)
		j.want("", want...)
	})
}
