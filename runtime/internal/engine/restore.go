package engine

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// A restorer streams the declared states of a checkpoint into one worker's tasks.
type restorer struct {
	migration *checkpoint.Migration
	values    map[checkpoint.StateID][]checkpoint.Section // converted, by today's names
	// By stored names.
	keyed   map[checkpoint.StateID]*checkpoint.StoredState
	layouts map[checkpoint.StateID]checkpoint.Layout
	tasks   map[string]int

	continued map[checkpoint.StateID][]checkpoint.File
}

// restoreStates returns the files that the next checkpoint builds on, which every worker finds alike.
func restoreStates(
	ctx context.Context, c *checkpoint.Checkpoint, migration *checkpoint.Migration, values map[checkpoint.StateID][]checkpoint.Section, p *plan, tasks *taskSet,
) (_ map[checkpoint.StateID][]checkpoint.File, err error) {
	r := restorer{migration: migration, values: values, tasks: map[string]int{}, continued: map[checkpoint.StateID][]checkpoint.File{}}
	for _, component := range c.Schema.Components {
		r.tasks[component.Name] = component.Tasks
	}
	if r.layouts, err = c.Schema.Resolve(); err == nil {
		r.keyed, err = c.KeyedStates()
	}
	if err != nil {
		return nil, err
	}
	for _, s := range p.stages {
		for i, state := range s.States {
			if err := Protect(func() error { return r.restore(ctx, tasks.of(s), i) }); err != nil {
				return nil, fmt.Errorf("state %s of %s: %w", state.declaration().Name, s.Name, err)
			}
		}
	}
	return r.continued, nil
}

// restore fills the state at an index of a component's tasks.
func (r *restorer) restore(ctx context.Context, tasks []*Task, index int) error {
	share := shareOf(tasks[0], index)
	id := share.StateID
	source, _ := r.migration.Source(id)
	declared := r.layouts[source].State
	stored := storedState{
		sections: valuesOf(r.values[id]), tasks: r.tasks[source.Component],
		grouping: declared.Grouping, isBroadcast: declared.Broadcast, renamed: r.migration.Component,
		dropStale: sync.OnceValue(func() error {
			warning, err := r.migration.DropStale(id)
			if err == nil {
				tasks[0].plan.config.Logger.Warn(warning) // here, since no other worker may read them
			}
			return err
		}),
	}
	keyed, isAsStored := r.keyed[source], !r.migration.Rewrites(id)
	if keyed != nil && slices.ContainsFunc(tasks, (*Task).isLocal) {
		wanted := checkpoint.Ranges{checkpoint.AllHashes}
		if isAsStored && keyed.IsDealtByRange(len(tasks), share.Layout.State.Grouping) { // a conversion may change hashes
			wanted = localRanges(tasks)
		}
		stored.sections = r.converted(keyed.Read(ctx, wanted...))
	}
	if err := tasks[0].stage.States[index].restore(tasks, index, stored); err != nil {
		return err
	}
	if keyed == nil || !isAsStored {
		return nil
	}
	files := keyed.Files(len(tasks))
	if files == nil {
		return nil
	}
	r.continued[id] = files
	for _, t := range tasks {
		if t.isLocal() {
			j, err := keyed.Continue(shareOf(t, index), destinationOf(t))
			if t.state.journals[index] = j; err != nil {
				return err
			}
		}
	}
	return nil
}

func localRanges(tasks []*Task) (ranges checkpoint.Ranges) {
	for i, t := range tasks {
		if t.isLocal() {
			ranges = ranges.With(checkpoint.TaskRange(i, len(tasks)))
		}
	}
	return ranges
}

func valuesOf(sections []checkpoint.Section) iter.Seq2[checkpoint.Section, error] {
	return func(yield func(checkpoint.Section, error) bool) {
		for _, s := range sections {
			if !yield(s, nil) {
				return
			}
		}
	}
}

func (r *restorer) converted(sections iter.Seq2[checkpoint.Section, error]) iter.Seq2[checkpoint.Section, error] {
	return func(yield func(checkpoint.Section, error) bool) {
		for s, err := range sections {
			isKept := false
			if err == nil {
				s, isKept, err = r.migration.Convert(s)
			}
			if (isKept || err != nil) && !yield(s, err) {
				return
			}
		}
	}
}
