package dsl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/internal/words"
)

// A walk is a depth-first search of nodes N joined by edges E. It keeps its own
// stack, since a path may be as long as the source.
type walk[N comparable, E any] struct {
	edges  func(N) []E
	target func(E) N
	// cycle gets the edges of a cycle, in order. Of cycles that share a node,
	// it gets only the first.
	cycle func([]E)
	// done, if set, gets each node after all that it leads to, cycles aside.
	done func(N)
}

func (w walk[N, E]) from(roots []N) {
	type frame struct {
		node     N
		taken    int // how many of the node's edges have been followed
		reported int // the height of the highest frame up to this one that is in a cycle
	}
	const finished = -1
	height := map[N]int{} // on the stack, from 1
	for _, root := range roots {
		if height[root] != 0 {
			continue
		}
		stack := []frame{{node: root}}
		height[root] = 1
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			edges := w.edges(top.node)
			if top.taken == len(edges) {
				if height[top.node] = finished; w.done != nil {
					w.done(top.node)
				}
				stack = stack[:len(stack)-1]
				continue
			}
			next := w.target(edges[top.taken])
			top.taken++
			switch h := height[next]; {
			case h == 0:
				stack = append(stack, frame{node: next, reported: top.reported})
				height[next] = len(stack)
			case h > top.reported:
				var cycle []E
				for i := h - 1; i < len(stack); i++ {
					stack[i].reported = i + 1
					cycle = append(cycle, w.edges(stack[i].node)[stack[i].taken-1])
				}
				w.cycle(cycle)
			}
		}
	}
}

// formatPath joins steps with arrows, leaving out the middle of a long path.
func formatPath(steps []string) string {
	const ends = 10
	if n := len(steps); n > 2*ends+1 {
		steps = slices.Concat(steps[:ends], []string{fmt.Sprintf("(%d more)", n-2*ends)}, steps[n-ends:])
	}
	var clipped []string
	for _, step := range steps {
		clipped = append(clipped, words.Clip(step))
	}
	return strings.Join(clipped, " -> ")
}
