package checkpoint

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// A TimedComponent emits or takes a timed stream.
type TimedComponent struct {
	Lag time.Duration
	// Senders are the components that its timed inputs come from. A source has none.
	Senders []string
	IsFused bool
}

// A ResumedTime is where the event time of a component goes on from.
type ResumedTime struct {
	TaskTime // of all its tasks
	// Floor is the least time that it could emit.
	Floor Instant
	// Highest is the watermark that no tuple to come may be behind.
	Highest Instant
}

// ResumeTime returns the event time in c of each of today's timed components, by name.
// It refuses a bolt that could now emit behind a stored watermark, unless that may be dropped.
func ResumeTime(c *Checkpoint, m *Migration, to Schema, timed map[string]TimedComponent) (map[string]ResumedTime, error) {
	flow, names := timeFlow{}, slices.Sorted(maps.Keys(timed))
	for name, component := range timed {
		flow[name] = &timeNode{TimedComponent: component, stored: TaskTime{Watermark: beginningOfTime, Greatest: beginningOfTime}, highest: beginningOfTime}
	}
	for _, name := range names {
		for _, sender := range timed[name].Senders {
			flow[sender].receivers = append(flow[sender].receivers, name)
		}
	}
	if err := flow.load(c, m); err != nil {
		return nil, err
	}
	flow.markHolders(c.Entries(), m, to)
	for _, node := range flow {
		flow.ahead(node) // before any is set back, so that what was late at a source stays so
	}
	resumed := map[string]ResumedTime{}
	var problems []error
	for _, name := range names {
		node := flow[name]
		floor := flow.floor(node)
		resumed[name] = ResumedTime{node.stored, floor, node.highest}
		if node.setBack != nil {
			problems = append(problems, m.dropWatermark(name, *node.setBack))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return resumed, nil
}

// A setBack is the fall of a stored watermark to the least time that a sender could now emit.
type setBack struct {
	sender   string
	from, to Instant
}

// dropWatermark returns a refusal, unless the watermark may be set back.
func (m *Migration) dropWatermark(component string, s setBack) error {
	name := component + ".watermark"
	given, ok := m.drop.allow(name, component)
	if !ok {
		return fmt.Errorf("bolt %s could now emit tuples behind the watermark that is stored for %s (%v), since its own would be less (%v); "+
			"give it back the `watermark lag` and the subscriptions that it had, or let %[2]s go back to times that it has closed with %[5]s",
			s.sender, component, s.from, s.to, dropFlag(name))
	}
	m.changes = append(m.changes, change{fmt.Sprintf("the watermark of %s goes back from %v to %v, as %s allows", component, s.from, s.to, dropFlag(given)), true})
	return nil
}

// A timeFlow has the timed components by name.
type timeFlow map[string]*timeNode

type timeNode struct {
	TimedComponent
	receivers []string
	stored    TaskTime
	highest   Instant
	isLoaded  bool
	// holdsEvents says that it has stored tuples, windows or timers that wait for its watermark.
	holdsEvents bool
	setBack     *setBack // nil if its watermark stands
	// Each is nil until it has been worked out.
	floor, ahead *Instant
}

// load merges the sections of each component. Its tasks differ in their watermarks if one has a
// backlog. All go on from the least, but no sender may go back behind what any of them has acted on.
// A fused task has only one sender, whose own watermark sees to that.
func (f timeFlow) load(c *Checkpoint, m *Migration) error {
	for _, s := range c.Sections {
		if s.Kind != Connector || s.State != EventTime {
			continue
		}
		s, kept, err := m.Convert(s)
		if err != nil {
			return err
		}
		node := f[s.Component]
		if !kept || node == nil {
			continue
		}
		var own TaskTime
		if err := json.Unmarshal(s.Data, &own); err != nil {
			return fmt.Errorf("the event time of %s is %w: %w", s.Component, ErrDamaged, err)
		}
		node.highest = max(node.highest, *cmp.Or(own.Promised, &own.Watermark))
		if all := node.stored; node.isLoaded {
			own = TaskTime{Watermark: min(all.Watermark, own.Watermark), Greatest: max(all.Greatest, own.Greatest), Splits: append(all.Splits, own.Splits...)}
		}
		if node.stored, node.isLoaded = own, true; node.IsFused {
			node.highest = own.Watermark
		}
	}
	return nil
}

func (f timeFlow) markHolders(entries map[StateID]int, m *Migration, to Schema) {
	for _, component := range to.Components {
		if node := f[component.Name]; node != nil {
			node.holdsEvents = slices.ContainsFunc(component.States, func(s State) bool {
				stored, ok := m.Source(StateID{component.Name, s.Name})
				return ok && s.Role != "" && s.Role != RoleRenewals && entries[stored] > 0
			})
		}
	}
}

// floor returns the least time that a component could emit. It sets the component's watermark
// back to the floors of its senders, so that all that follows from a change is found at once.
func (f timeFlow) floor(node *timeNode) Instant {
	if len(node.Senders) == 0 {
		return f.ahead(node)
	}
	if node.floor == nil {
		sender := slices.MinFunc(node.Senders, func(a, b string) int { return cmp.Compare(f.floor(f[a]), f.floor(f[b])) })
		least := f.floor(f[sender])
		if least < node.highest {
			node.setBack = &setBack{sender, node.highest, least}
			node.highest, node.stored.Watermark = least, min(node.stored.Watermark, least)
		}
		if node.holdsEvents {
			least = node.stored.Watermark
		}
		node.floor = new(least.before(node.Lag))
	}
	return *node.floor
}

// ahead returns the greatest watermark that is stored downstream of a component.
func (f timeFlow) ahead(node *timeNode) Instant {
	if node.ahead == nil {
		greatest := beginningOfTime
		for _, receiver := range node.receivers {
			greatest = max(greatest, f[receiver].highest, f.ahead(f[receiver]))
		}
		node.ahead = &greatest
	}
	return *node.ahead
}
