package analysis

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/topoc-dev/topoc/runtime/stats"
)

const (
	// minSilence is how long a split must be silent, beyond its source's `idle`.
	minSilence = time.Minute
	// minDelay is how far a split must have fallen behind.
	minDelay = time.Minute
)

// A source has many late tuples if it reaches both of these in the window.
const (
	minLateTuples = 10
	minLateShare  = 0.01
)

// A sourceTask is a task of a source of timed streams.
type sourceTask struct {
	stats.Task
	source stats.Component
}

// closest has, by task id, each source task's best moment since it was last caught up.
// Distance from the clock alone says nothing, since a backfill or a long lag has much of it.
type closest map[int]moment

// A moment is a task's watermark at a time of its worker's clock.
type moment struct{ watermark, clock time.Time }

func momentOf(t stats.Task, job stats.Job) moment {
	return moment{t.Watermark, at(job.Workers, t.Worker).Time}
}

// lostSince returns how much more the clock has moved than the watermark.
func (m moment) lostSince(before moment) time.Duration {
	return m.clock.Sub(before.clock.Add(m.watermark.Sub(before.watermark)))
}

// after returns c as of a further reading.
func (c closest) after(job stats.Job) closest {
	next := closest{}
	for _, component := range job.Components {
		for _, t := range component.Tasks {
			if !t.Slowest.Known || t.Slowest.CaughtUp || t.Watermark.IsZero() {
				continue
			}
			next[t.ID] = momentOf(t, job)
			if best, ok := c[t.ID]; ok && next[t.ID].lostSince(best) > 0 {
				next[t.ID] = best
			}
		}
	}
	return next
}

// heldTime finds the source tasks that keep some bolt's watermark from moving as it could.
func (s span) heldTime(best closest) (found []Finding) {
	var holders []sourceTask
	held := map[int][]string{}
	for _, c := range s.now.Components {
		if t, ok := s.leastSourceOf(c.Name); ok {
			if held[t.ID] == nil {
				holders = append(holders, t)
			}
			held[t.ID] = append(held[t.ID], c.Name)
		}
	}
	for _, t := range holders {
		cause, cure := s.whyHeld(t, best)
		if cause == "" {
			continue
		}
		f := Finding{
			Kind: HeldTime, Component: t.source.Name, Tasks: []int{t.ID}, Edges: []int{},
			Text: fmt.Sprintf("%s, and holds back the watermark of %s. %s", cause, listed(held[t.ID]), cure),
		}
		for e, edge := range s.now.Edges {
			if edge.Timed && slices.Contains(held[t.ID], edge.To) && (edge.From == f.Component || slices.Contains(held[t.ID], edge.From)) {
				f.Edges = append(f.Edges, e)
			}
		}
		found = append(found, f)
	}
	return found
}

// leastSourceOf follows timed edges upstream from a bolt, to the task that its watermark waits for.
func (s span) leastSourceOf(bolt string) (least sourceTask, found bool) {
	for _, source := range s.sourcesOf(bolt) {
		hasSplit := slices.ContainsFunc(source.Tasks, func(t stats.Task) bool { return t.Slowest.Known })
		for _, t := range source.Tasks {
			// An idle split, and a task that has none, only follow the others.
			if !t.Timed || t.WatermarkFinal || t.Slowest.Idle || hasSplit && !t.Slowest.Known {
				continue
			}
			if order := t.Watermark.Compare(least.Watermark); !found || order < 0 || order == 0 && t.Slowest.Silent > least.Slowest.Silent {
				least, found = sourceTask{t, source}, true
			}
		}
	}
	return least, found
}

func (s span) sourcesOf(bolt string) (sources []stats.Component) {
	reached := []string{bolt}
	for i := 0; i < len(reached); i++ {
		isSource := i > 0
		for _, edge := range s.now.Edges {
			if edge.Timed && edge.To == reached[i] {
				if isSource = false; !slices.Contains(reached, edge.From) {
					reached = append(reached, edge.From)
				}
			}
		}
		if isSource {
			sources = append(sources, s.component(reached[i]))
		}
	}
	return sources
}

// whyHeld returns no cause for a task that is the slowest only because one must be.
func (s span) whyHeld(t sourceTask, best closest) (cause, cure string) {
	subject := fmt.Sprintf("Task %d", t.ID)
	if t.Slowest.ID != "" {
		subject = fmt.Sprintf("Split %q of task %d", t.Slowest.ID, t.ID)
	}
	const speedUp = "Look for errors in reading it, or for a bottleneck."
	idle := fmt.Sprintf("With idle on the watermark line of %s, time would go on without it.", t.source.Name)
	unheard := t.Watermark.IsZero() && s.now.Time.Sub(s.now.Started) >= minSilence
	from, tracked := best[t.ID]
	lost, lead := momentOf(t.Task, s.now).lostSince(from), t.leadOfOthers()
	switch {
	case !t.Slowest.Known && unheard:
		return t.source.Name + " has no split to read", idle
	case t.Slowest.CaughtUp && t.Slowest.Silent-t.Slowest.IdleAfter >= minSilence:
		if t.Slowest.IdleAfter > 0 {
			idle = "It cannot become idle under backpressure, or while Next blocks after it has emitted."
		}
		return fmt.Sprintf("%s has been silent for %v", subject, t.Slowest.Silent.Round(time.Second)), idle
	case !t.Slowest.Known || t.Slowest.CaughtUp:
		return "", ""
	case unheard:
		return subject + " has given no tuple on time yet", speedUp
	case lead >= minDelay:
		return fmt.Sprintf("%s is %v behind a task that has caught up", subject, lead.Round(time.Second)), speedUp
	case tracked && lost >= minDelay:
		return fmt.Sprintf("%s has fallen %v further behind the clock", subject, lost.Round(time.Second)), speedUp
	}
	return "", ""
}

// leadOfOthers compares t only with its own source's tasks, since those have the same lag.
func (t sourceTask) leadOfOthers() (lead time.Duration) {
	for _, other := range t.source.Tasks {
		if other.Slowest.CaughtUp && !t.Watermark.IsZero() {
			lead = max(lead, other.Watermark.Sub(t.Watermark))
		}
	}
	return lead
}

func listed(names []string) string {
	const most = 3
	switch n := len(names); {
	case n == 1:
		return names[0]
	case n > most+1:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), n-most)
	default:
		return strings.Join(names[:n-1], ", ") + " and " + names[n-1]
	}
}

// lateTuples judges each source, with all of its tasks together.
func (s span) lateTuples() (found []Finding) {
	for c, component := range s.now.Components {
		f := Finding{Kind: LateTuples, Component: component.Name, Edges: []int{}}
		var late, all float64
		for i, t := range component.Tasks {
			before := at(at(s.before.Components, c).Tasks, i)
			if own := growth(before.Late, t.Late); own > 0 {
				f.Tasks, late = append(f.Tasks, t.ID), late+own
			}
			all += growth(before.Out, t.Out)
		}
		for e, edge := range s.now.Edges {
			if edge.From == component.Name && strings.HasPrefix(edge.Stream, "late(") {
				f.Edges = append(f.Edges, e)
			}
		}
		// A late tuple counts as emitted only if it has a subscriber.
		if len(f.Edges) == 0 {
			all += late
		}
		if late >= minLateTuples && late >= minLateShare*all {
			f.Text = fmt.Sprintf("%.3g%% of its tuples are late. Raise its lag, or look for a wrong time in its input.", 100*late/max(all, late))
			found = append(found, f)
		}
	}
	return found
}
