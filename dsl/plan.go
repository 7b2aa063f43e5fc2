package dsl

// A plan holds the reasons behind the planner's decisions, for diagnostics.
// The decisions themselves go into the model, where the generator reads them.
type plan struct {
	// unfused says why each subscription that asked for fusion did not get it.
	unfused map[*Input]fusionObstacle
	// disorder has the bolts that do not see the splits of a spout in their order,
	// and so cannot be sources.
	disorder map[*Component]disorder
}

// planTopology decides how a topology runs. It never looks at the syntax, and
// blames nothing on the parts that errors have left out of the model.
func planTopology(top *Topology) plan {
	unfused := planFusion(top.Components)
	return plan{unfused: unfused, disorder: planTime(top.Components)}
}

// A disorder is the nearest input above a bolt at which the order of a spout's
// splits is lost: one that has a queue, or else one that is ordered by time.
type disorder struct {
	bolt *Component
	in   *Input
}

// planTime follows each chain from its head, to find where event time can start.
func planTime(components []*Component) map[*Component]disorder {
	lost := map[*Component]disorder{}
	downChains(components, func(c *Component) {
		if len(c.Inputs) == 0 {
			return
		}
		switch in := c.Inputs[0]; {
		case in.Grouping == 0 && len(c.Inputs) == 1: // it may have been meant as none
		case !c.Fused, in.Ordered && in.Stream != nil && in.Timed():
			lost[c] = disorder{c, in}
		case len(in.From) > 0 && lost[in.From[0]].bolt != nil:
			lost[c] = lost[in.From[0]]
		}
	})
	return lost
}

// downChains visits each component, a fused one after its sender.
func downChains(components []*Component, visit func(*Component)) {
	walk[*Component, *Component]{
		edges: func(c *Component) []*Component {
			if c.Fused {
				return c.Inputs[0].From
			}
			return nil
		},
		target: func(sender *Component) *Component { return sender },
		cycle:  func([]*Component) {},
		done:   visit,
	}.from(components)
}

// ChainHead returns the component in whose tasks c runs: itself, unless it is fused.
func (c *Component) ChainHead() *Component {
	for c.Fused {
		c = c.Inputs[0].From[0]
	}
	return c
}

// A fusionObstacle is what keeps a bolt out of its sender's chain, worded to
// follow "because".
type fusionObstacle string

const (
	noObstacle     fusionObstacle = ""
	severalInputs  fusionObstacle = "it has more than one subscription"
	severalSenders fusionObstacle = "it has more than one sender"
	ownParallelism fusionObstacle = "it sets its own parallelism"
	ownTick        fusionObstacle = "it has a tick"
)

// planFusion settles each grouping `none`: the bolt joins its sender's chain,
// or else the subscription becomes a shuffle.
func planFusion(components []*Component) (unfused map[*Input]fusionObstacle) {
	unfused = map[*Input]fusionObstacle{}
	for _, bolt := range components {
		for _, in := range bolt.Inputs {
			if in.Grouping != GroupingNone {
				continue
			}
			if obstacle := obstacleToFusing(bolt); obstacle == noObstacle {
				bolt.Fused = true
			} else {
				in.Grouping, unfused[in] = GroupingShuffle, obstacle
			}
		}
	}
	return unfused
}

// obstacleToFusing finds the first reason why a bolt needs tasks of its own. A
// fused bolt is only a call inside its sender's Emit.
func obstacleToFusing(bolt *Component) fusionObstacle {
	switch {
	case len(bolt.Inputs) > 1:
		return severalInputs
	case len(bolt.Inputs[0].From) > 1:
		return severalSenders
	case bolt.SetsParallelism:
		return ownParallelism
	case bolt.Tick != 0:
		return ownTick
	}
	return noObstacle
}
