package main

import (
	"fmt"
	"math"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/nexmark"
)

const (
	byDataStream = "Flink DataStream"
	bySQL        = "Flink SQL"
)

// A computation gives a query's result for n events, and the time that it took.
type computation func(n int64) (nexmark.Result, time.Duration, error)

func byItsLoop(q nexmark.Query) computation {
	return func(n int64) (nexmark.Result, time.Duration, error) {
		start := time.Now()
		result := q.Loop(n)
		return result, time.Since(start), nil
	}
}

func byItsTopology(q nexmark.Query) computation {
	return func(n int64) (nexmark.Result, time.Duration, error) {
		start := time.Now()
		result, _, err := q.Topoc(n)
		return result, time.Since(start), err
	}
}

// agreed has a query's results, by the number of events.
type agreed map[int64]nexmark.Result

// check accepts the first result for n events, and after that only the same.
func (a agreed) check(n int64, got nexmark.Result) error {
	if want, ok := a[n]; ok {
		return got.Check(want)
	}
	a[n] = got
	return nil
}

func (a agreed) job(compute computation) job {
	return func(n int64) (time.Duration, error) {
		result, took, err := compute(n)
		if err != nil {
			return 0, err
		}
		return took, a.check(n, result)
	}
}

// nexmarkSpeed returns the measure of one query. Flink SQL is slow enough to need a number of events of its own.
func nexmarkSpeed(q nexmark.Query, sqlEvents int64) func(*env) (table, error) {
	return func(e *env) (table, error) {
		events, results := sized[int64](e, 20_000_000, 20_000), agreed{}
		t := table{
			about: fmt.Sprintf("Nexmark %s: %s. A run has %d events, or %d in SQL, and must give the loop's rows and checksum.",
				q.Name, q.About, events, sqlEvents),
			unit: "M events/s",
			contenders: []contender{
				fixedSpeed(byLoop, events, results.job(byItsLoop(q))), // first, so that its results are the agreed ones
				fixedSpeed(byTopoc, events, results.job(byItsTopology(q))),
				e.jvmQuery(flink, byDataStream, q.Name, q, events),
				e.jvmQuery(flink, bySQL, q.Name+"-sql", q, sqlEvents),
			},
			ratios: []ratio{
				{over: byTopoc, under: byLoop},
				{byTopoc, byDataStream, atLeast(1).meaning("ahead")},
				{over: byTopoc, under: bySQL},
			},
		}
		if q.Name == nexmark.Q5.Name {
			t.contenders = append(t.contenders, e.jvmQuery(jet, byJet, q.Name, q, events))
			t.ratios = append(t.ratios, overJet)
		}
		if q.Name == nexmark.Q7.Name {
			const filtered = "topoc, filtered"
			t.about += " The DataStream job drops each bid that does not lead in its task, ahead of the window. So does \"" + filtered + "\"."
			t.contenders = append(t.contenders, fixedSpeed(filtered, events, results.job(byItsTopology(nexmark.Q7Filtered))))
			t.ratios = append(t.ratios, ratio{over: filtered, under: byDataStream})
		}
		return t, nil
	}
}

// nexmarkMean runs nothing. A ratio of two geometric means is the geometric mean of the queries' ratios.
func nexmarkMean(e *env) (table, error) {
	t := table{
		about: "The geometric mean of the five queries' speeds, round by round.",
		unit:  "M events/s",
		ratios: []ratio{
			{byTopoc, byLoop, atLeast(1.2).thenAimFor(1.8)},
			{byTopoc, byDataStream, atLeast(2.3).thenAimFor(3.5)},
			{byTopoc, bySQL, atLeast(20).thenAimFor(35)},
		},
	}
	for _, name := range []string{byLoop, byTopoc, byDataStream, bySQL} {
		round := 0
		t.contenders = append(t.contenders, contender{name: name, run: func() (float64, error) {
			product := 1.0
			for _, q := range nexmark.Queries {
				r := e.taken["nexmark-"+q.Name][name]
				switch {
				case r == nil:
					return 0, skip("it needs nexmark-" + q.Name)
				case r.skipped != "":
					return 0, r.skipped
				}
				product *= r.figures[round]
			}
			round++
			return math.Pow(product, 1/float64(len(nexmark.Queries))), nil
		}})
	}
	return t, nil
}
