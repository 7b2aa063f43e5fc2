package dsl

import (
	"fmt"
	"testing"
)

// unplanned checks some bolts, below two spouts, and stops before planning.
func unplanned(t *testing.T, bolts string) *checker {
	t.Helper()
	c := newChecker(source("topology t; stream S {}; spout s { out S }; spout other { out S }; " + bolts))
	c.checkModel(checkShared(nil, nil))
	if c.failed() {
		t.Fatalf("refused:\n%v", c.diags)
	}
	return c
}

// A route is how one subscription gets its tuples.
type route struct {
	Fused    bool
	Grouping Grouping
	Obstacle fusionObstacle
}

func routes(top *Topology, p plan) []route {
	var list []route
	for _, bolt := range top.Components {
		for _, in := range bolt.Inputs {
			list = append(list, route{bolt.Fused, in.Grouping, p.unfused[in]})
		}
	}
	return list
}

func TestPlanFusion(t *testing.T) {
	fused := route{Fused: true, Grouping: GroupingNone}
	shuffled := func(why fusionObstacle) route { return route{Grouping: GroupingShuffle, Obstacle: why} }
	for bolts, want := range map[string][]route{
		"bolt b { in S from s by none }":                           {fused},
		"bolt b { in S from s by none; retry 1; state n long }":    {fused},
		"bolt b { in S from s by shuffle }":                        {{Grouping: GroupingShuffle}},
		"bolt b { in S from s by none; tick 1s }":                  {shuffled(ownTick)},
		"bolt b { in S from s by none; parallelism 1 }":            {shuffled(ownParallelism)},
		"bolt b { in S from s, other by none }":                    {shuffled(severalSenders)},
		"bolt b { in S from s, other by none; tick 1s }":           {shuffled(severalSenders)},
		"bolt b { in S from s by all; in S from s by none as x }":  {{Grouping: GroupingAll}, shuffled(severalInputs)},
		"bolt b { in S from s by none; in S from s by none as x }": {shuffled(severalInputs), shuffled(severalInputs)},

		// A chain may be declared in any order, branch, start at a bolt, and carry failures.
		"bolt c { in S from b by none }; bolt b { in S from s by none; out S }":          {fused, fused},
		"bolt b { in S from s by none }; bolt c { in S from s by none }":                 {fused, fused},
		"bolt b { in S from s by none; tick 1s; out S }; bolt c { in S from b by none }": {shuffled(ownTick), fused},
		"bolt b { in S from s by none }; bolt c { in failed(S) by none }":                {fused, fused},
	} {
		top := unplanned(t, bolts).top
		equal(t, bolts, routes(top, planTopology(top)), want)
	}
}

func TestOnlyPlanningDecides(t *testing.T) {
	c := unplanned(t, "bolt b { in S from s by none }; bolt c { in S from s by none; tick 1s }")
	undecided := []route{{Grouping: GroupingNone}, {Grouping: GroupingNone}}
	equal(t, "after checking", routes(c.top, plan{}), undecided)

	// The planner would fuse b and not c, so these warnings can come only from the plan given.
	b := c.components.values["b"]
	c.warn(plan{unfused: map[*Input]fusionObstacle{b.Inputs[0]: severalSenders}})
	equal(t, "after warning", routes(c.top, plan{}), undecided)
	var warnings []string
	for _, d := range c.diags {
		warnings = append(warnings, d.Message)
	}
	equal(t, "warnings", warnings, []string{fmt.Sprint(`grouping none cannot fuse bolt "b", because `, severalSenders)})
}
