package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/runtime/stats"
)

// A bottleneck is a task that reaches all three of these.
const (
	minBusy          = 0.8
	minQueueFill     = 0.5
	minSenderBlocked = 0.1
)

// A skewed input has a task that reaches all three of these.
const (
	minSkewRatio      = 2  // to the mean of the other tasks; see skew for many tasks
	minSkewTuples     = 30 // in the window
	minSkewDeviations = 5  // above an even share, so that chance is ruled out
)

// A Kind is a kind of finding.
type Kind string

// The kinds.
const (
	Bottleneck Kind = "bottleneck"
	Skew       Kind = "skew"
	HeldTime   Kind = "held"
	LateTuples Kind = "late"
)

// A Finding points at tasks that limit the job, or may come to.
type Finding struct {
	Kind      Kind   `json:"kind"`
	Component string `json:"component"`
	Tasks     []int  `json:"tasks"`
	// Edges are the places of the edges concerned among those of the job.
	Edges []int  `json:"edges"`
	Text  string `json:"text"`
}

// findings lists the bottlenecks first.
func (s span) findings(rates Rates, best closest) []Finding {
	var bottlenecks, skews []Finding
	for c, component := range s.now.Components {
		if component.Spout || component.FusedTo != "" {
			continue
		}
		skewed := s.skews(component)
		f, found := s.bottleneck(c, rates)
		if found {
			f.Text += s.advice(f, skewed)
			bottlenecks = append(bottlenecks, f)
		}
		// A window's senders combine the tuples of a hot key, so their number says little of its load.
		if found || component.Operator != "window" {
			skews = append(skews, skewed...)
		}
	}
	return slices.Concat(bottlenecks, s.heldTime(best), s.lateTuples(), skews)
}

func (s span) bottleneck(c int, rates Rates) (f Finding, found bool) {
	component := s.now.Components[c]
	f = Finding{Kind: Bottleneck, Component: component.Name}
	var busy, blocked float64
	var full bool
	for i, t := range component.Tasks {
		// A sender may be waiting for some other receiver. The fill tells which,
		// but it is a glimpse, so either end of the span will do.
		fill := max(t.QueueFill, at(at(s.before.Components, c).Tasks, i).QueueFill)
		if share := rates.Tasks[t.ID].Busy; share >= minBusy {
			f.Tasks, busy, full = append(f.Tasks, t.ID), busy+share, full || fill >= minQueueFill
		}
	}
	var sender string
	for e, edge := range s.now.Edges {
		if edge.To != component.Name {
			continue
		}
		var share float64
		for _, t := range s.component(edge.From).Tasks {
			share = max(share, rates.Tasks[t.ID].Blocked)
		}
		if share >= minSenderBlocked {
			f.Edges = append(f.Edges, e)
		}
		if share > blocked {
			sender, blocked = edge.From, share
		}
	}
	if !full || blocked < minSenderBlocked {
		return Finding{}, false
	}
	subject := fmt.Sprintf("Task %d is", f.Tasks[0])
	if n := len(f.Tasks); n > 1 && n == len(component.Tasks) {
		subject = fmt.Sprintf("Its %d tasks are", n)
	} else if n > 1 {
		subject = fmt.Sprintf("%d of its tasks are", n)
	}
	f.Text = fmt.Sprintf("%s busy %.0f%% of the time, and %s is blocked for %.0f%%.", subject, 100*busy/float64(len(f.Tasks)), sender, 100*blocked)
	return f, true
}

func (s span) advice(f Finding, skews []Finding) string {
	var text string
	fused := s.fusedInto(f.Component)
	if len(fused) > 0 {
		text = " Its time includes the fused " + strings.Join(fused, ", ") + "."
	}
	spreads := func(e int) bool { return s.now.Edges[e].Grouping != "global" && s.now.Edges[e].Grouping != "all" }
	switch {
	case slices.ContainsFunc(skews, func(skew Finding) bool { return slices.Contains(f.Tasks, skew.Tasks[0]) }):
		return text + " Its keys are skewed, so more tasks may not help."
	case !slices.ContainsFunc(f.Edges, spreads):
		return text + " More tasks would not share its input."
	case s.component(f.Component).Operator != "" && len(fused) == 0:
		return text + " Give it more tasks."
	default:
		return text + " Give it more tasks, or make it faster."
	}
}

func (s span) component(name string) stats.Component {
	return s.now.Components[slices.IndexFunc(s.now.Components, func(c stats.Component) bool { return c.Name == name })]
}

// fusedInto names the bolts that run on the goroutines of head, at any depth.
func (s span) fusedInto(head string) (names []string) {
	for _, c := range s.now.Components {
		if c.FusedTo == head {
			names = append(append(names, c.Name), s.fusedInto(c.Name)...)
		}
	}
	return names
}

// skews judges each fields subscription of a bolt, with all of its senders together.
func (s span) skews(component stats.Component) (found []Finding) {
	unheard := func(t stats.Task) bool { return s.seconds(t.Worker) <= 0 }
	if len(component.Tasks) < 2 || slices.ContainsFunc(component.Tasks, unheard) {
		return nil
	}
	var inputs [][]int
	for e, edge := range s.now.Edges {
		if edge.To == component.Name && strings.HasPrefix(edge.Grouping, "fields(") {
			for len(inputs) <= edge.Input {
				inputs = append(inputs, nil)
			}
			inputs[edge.Input] = append(inputs[edge.Input], e)
		}
	}
	for _, edges := range inputs {
		if f, skewed := s.skew(component, edges); skewed {
			found = append(found, f)
		}
	}
	return found
}

func (s span) skew(component stats.Component, edges []int) (Finding, bool) {
	var hottest int
	var most, total float64
	for i, t := range component.Tasks {
		var tuples float64
		for _, e := range edges {
			tuples += s.handled(e, i)
		}
		// A worker's own stretch may be longer or shorter than the job's.
		tuples *= s.now.Time.Sub(s.before.Time).Seconds() / s.seconds(t.Worker)
		if total += tuples; tuples > most {
			hottest, most = t.ID, tuples
		}
	}
	tasks := float64(len(component.Tasks))
	even, others := total/tasks, (total-most)/(tasks-1)
	// The more tasks there are, the further the luckiest stands out with no hot key.
	ratio := max(minSkewRatio, math.Log(tasks))
	if most < minSkewTuples || most < ratio*others || most-even < minSkewDeviations*math.Sqrt(even) {
		return Finding{}, false
	}
	edge, cure := s.now.Edges[edges[0]], "Try a finer key, or partial_key."
	if component.Operator != "" {
		cure = "Try a finer key." // it must have all of a key's tuples
	}
	return Finding{
		Kind: Skew, Component: component.Name, Tasks: []int{hottest}, Edges: edges,
		Text: fmt.Sprintf("Task %d gets %.3g%% of %s by %s; an even share is %.3g%%. %s",
			hottest, 100*most/total, edge.Stream, edge.Grouping, 100/tasks, cure),
	}, true
}
