package checkpoint

import (
	"cmp"
	"encoding/json"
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
// It refuses a bolt that could now emit behind a stored watermark.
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
	resumed := map[string]ResumedTime{}
	for _, name := range names {
		node := flow[name]
		resumed[name] = ResumedTime{node.stored, flow.floor(node), node.highest}
		for _, receiver := range node.receivers {
			if sent, stored := resumed[name].Floor, flow[receiver].highest; sent < stored {
				return nil, fmt.Errorf("bolt %s could now emit tuples behind the watermark that is stored for %s (%v), since its own would be less (%v); "+
					"give it back the `watermark lag` and the subscriptions that it had, or rename %[2]s without `was`, and drop any state that it has with %[5]s",
					name, receiver, stored, sent, dropFlag(receiver))
			}
		}
	}
	return resumed, nil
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

// floor returns the least time that a component could emit.
func (f timeFlow) floor(node *timeNode) Instant {
	switch {
	case node.floor != nil:
	case len(node.Senders) == 0:
		node.floor = new(f.ahead(node))
	case node.holdsEvents:
		node.floor = new(node.stored.Watermark.before(node.Lag))
	default:
		least := endOfTime
		for _, sender := range node.Senders {
			least = min(least, f.floor(f[sender]))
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
