package checkpoint

import "slices"

// matchQueues amends the matching of a component's states. The name of a queue is only that of its stream, which
// has no `was`, and a number for a further input of the same. So the senders come first, where they leave no doubt.
func (p *planner) matchQueues(m matching, from, to Component) {
	successors, predecessors := map[int][]int{}, map[int]int{}
	for i, stored := range from.States {
		if stored.Role != RoleQueued {
			continue
		}
		for j, now := range to.States {
			if now.Role == RoleQueued && p.couldSucceed(p.stored[StateID{from.Name, stored.Name}], p.wanted[StateID{to.Name, now.Name}]) {
				successors[i] = append(successors[i], j)
				predecessors[j]++
			}
		}
	}
	for i, candidates := range successors {
		if j := candidates[0]; len(candidates) == 1 && predecessors[j] == 1 {
			m.pairInstead(i, j)
		}
	}
}

// couldSucceed reports whether one of today's queues comes from a sender of a stored one, and has the same
// stream, or else a new one with all the fields of one that is gone.
func (p *planner) couldSucceed(from, to Layout) bool {
	stillSends := func(stored string) bool {
		now, ok := p.components[stored]
		return ok && slices.Contains(to.State.From, now)
	}
	switch {
	case !slices.ContainsFunc(from.State.From, stillSends), !slices.Equal(from.State.Key, to.State.Key): // the key tells failed and late tuples from others
		return false
	case from.State.Type == to.State.Type:
		return true
	case p.wantedTypes[from.State.Type] || p.storedTypes[to.State.Type]:
		return false
	}
	stream := newComparison(false, false).types(from.Value, to.Value)
	stream.settle()
	return !stream.fails
}

// typeNames has each named type as a [Field] spells it.
func typeNames(s Schema) map[string]bool {
	names := map[string]bool{}
	for _, t := range s.Types {
		names["."+t.Name] = true
	}
	return names
}
