package dsl

import "slices"

// checkGraph checks the topology as a whole.
func (c *checker) checkGraph() {
	hasSpout := slices.ContainsFunc(c.allComponents, func(comp *component) bool { return comp.Spout })
	if !hasSpout && c.top.Name != "" && len(c.file.Skipped) == 0 {
		c.errorAt(c.top.Span, "topology %s has no spout", quoted(c.top.Name)).hint("tuples come from spouts, as in: spout lines { out Line }")
	}
	walk[*component, link]{
		edges:  func(comp *component) []link { return comp.links },
		target: func(l link) *component { return l.to },
		cycle:  c.reportCycle,
	}.from(c.allComponents)
}

func (c *checker) reportCycle(cycle []link) {
	last := cycle[len(cycle)-1]
	steps := []string{last.to.Name}
	for _, l := range cycle {
		steps = append(steps, l.to.Name)
	}
	c.errorf(last.at, "this subscription closes a cycle: %s", formatPath(steps)).
		hint("tuples must flow one way, or full queues would wait for each other; feed results back through a queue outside the topology, which a bolt writes and a spout reads")
}
