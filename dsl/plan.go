package dsl

// A plan holds the reasons behind the planner's decisions, for the warnings.
// The decisions themselves go into the model, where the generator reads them.
type plan struct {
	// unfused says why each subscription that asked for fusion did not get it.
	unfused map[*Input]fusionObstacle
}

// planTopology decides how a topology runs. It needs a model without errors,
// and never looks at the syntax.
func planTopology(top *Topology) plan {
	return plan{unfused: planFusion(top.Components)}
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
