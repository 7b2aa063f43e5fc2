package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/coordinator"
)

// A recovery is the checkpoint that a worker starts from. The controller owns it
// and lends it to one constructor at a time. Once tuples flow it is read-only.
type recovery struct {
	store     checkpoint.Store // nil without checkpoints
	restored  coordinator.Restored
	continued coordinator.Continued
	ended     map[TaskID]bool // the spout tasks whose input had ended

	lineage            string
	epoch              uint64
	mayHavePredecessor bool
	fromSavepoint      bool

	// The state of connectors waits here until their constructors claim it.
	connectors map[coordinator.StateName][]checkpoint.Section
	claimed    map[coordinator.StateName]bool
}

func newRecovery(at Placement) *recovery {
	r := &recovery{store: at.Store, lineage: at.Lineage, epoch: at.Epoch, mayHavePredecessor: at.Store != nil}
	if at.Epoch == 0 {
		r.lineage, r.epoch = rand.Text(), uint64(max(time.Now().UnixMilli(), 1)) // as a cluster numbers them
	}
	return r
}

func (r *recovery) claim(name coordinator.StateName) []checkpoint.Section {
	if r.connectors[name] != nil {
		r.claimed[name] = true
	}
	return r.connectors[name]
}

// endClaims follows the constructors, and returns what they have claimed.
func (r *recovery) endClaims() []coordinator.StateName {
	r.connectors = nil
	return slices.Collect(maps.Keys(r.claimed))
}

// restore fills the tasks' state from the latest checkpoint, if there is one.
func (r *recovery) restore(ctx context.Context, p *plan, tasks *taskSet) error {
	c, nextID, err := checkpoint.Latest(ctx, r.store, p.config.Logger)
	if r.restored.NextID = nextID; err != nil || c == nil {
		return err
	}
	if err := r.restoreFrom(ctx, c, p, tasks); err != nil {
		return fmt.Errorf("cannot start from checkpoint %d in %s: %w", c.ID, r.store, err)
	}
	if c.Finished {
		p.config.Logger.Info("the topology has finished already; only its last commit is repeated", "checkpoint", c.ID, "in", r.store.String())
	}
	return nil
}

func (r *recovery) restoreFrom(ctx context.Context, c *checkpoint.Checkpoint, p *plan, tasks *taskSet) error {
	migration, err := checkpoint.PlanMigration(c.Manifest, c.Entries(), c.Connectors(), p.schema(), nil)
	if err != nil {
		return err
	}
	tasksBefore := map[string]int{}
	for _, component := range c.Schema.Components {
		tasksBefore[migration.Component(component.Name)] = component.Tasks
	}
	r.restored.ID, r.restored.Finished = c.ID, c.Finished
	// Every start from a checkpoint that has no lineage must give it the same one.
	r.lineage = cmp.Or(c.Lineage, fmt.Sprintf("T%XC%X", uint64(c.Time.UnixNano()), c.ID))
	r.epoch, r.ended = max(r.epoch, c.Epoch+1), map[TaskID]bool{}
	r.connectors, r.claimed = map[coordinator.StateName][]checkpoint.Section{}, map[coordinator.StateName]bool{}
	values := map[checkpoint.StateID][]checkpoint.Section{}
	for _, stored := range c.Sections {
		if stored.Kind.IsKeyed() {
			continue
		}
		section, kept, err := migration.Convert(stored)
		if err != nil {
			return err
		} else if !kept {
			continue
		}
		name, s := coordinator.StateName{Component: section.Component, State: section.State}, p.byName[section.Component]
		switch {
		case section.Kind == checkpoint.Connector && section.State == checkpoint.EventTime: // left to restoreTime
		case section.Kind == checkpoint.Connector && s == nil:
			return name.Unclaimed()
		case section.Kind == checkpoint.Connector:
			if r.connectors[name] = append(r.connectors[name], section); len(r.connectors[name]) == 1 {
				r.restored.Connectors = append(r.restored.Connectors, name)
			}
		case section.Kind != checkpoint.Ended:
			values[section.StateID()] = append(values[section.StateID()], section)
		case s != nil && s.count == tasksBefore[s.Name] && s.isSpout():
			r.ended[tasks.of(s)[section.Task].id] = true
		}
	}
	if err := restoreTime(c, migration, p, tasks); err != nil {
		return err
	}
	r.continued, err = restoreStates(ctx, c, migration, values, p, tasks)
	return err
}

// warnOfUnsavedState runs after the constructors, which settle what state and
// hooks the tasks have.
func warnOfUnsavedState(p *plan, tasks *taskSet) {
	isStateless := func(t *Task) bool { return t.isLocal() && t.state.isEmpty() }
	gathers := func(t *Task) bool { return isStateless(t) && len(t.code.onDrain) > 0 && len(t.code.onCheckpoint) == 0 }
	for _, s := range p.stages {
		if s.isSpout() && slices.ContainsFunc(tasks.of(s), isStateless) {
			p.config.Logger.Warn("a spout has no state, so it cannot resume from a checkpoint: tuples may be repeated or lost", "component", s.Name)
		}
		if slices.ContainsFunc(tasks.of(s), gathers) {
			p.config.Logger.Warn("a task has OnDrain but neither state nor OnCheckpoint, so what it holds is lost on a stop or a crash", "component", s.Name)
		}
	}
}
