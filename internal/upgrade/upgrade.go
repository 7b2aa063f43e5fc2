// Package upgrade tells whether a source can start from a checkpoint. It applies the rules
// that a start does, those of package checkpoint, to the schema that the program would have.
package upgrade

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/codegen"
	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// maxOvertakes is how often a running job may remove a checkpoint while it is being read.
const maxOvertakes = 100

// Flags are those that the program would be started with.
type Flags struct {
	Parallelism map[string]int
	DropState   []string
	// OverNATS says that it would not go back past a damaged shared file, since each worker reads only its own.
	OverNATS bool
}

// A Verdict is what a start would do. Its lists have a line for each item.
type Verdict struct {
	Topology *dsl.Topology
	From     string // names the checkpoint
	// Refusals is empty if it can start.
	Refusals []string
	// Changes is what would be converted, renamed or dropped.
	Changes []string
	// Unknowns is what could still fail, and only a start can tell.
	Unknowns []string
	Warnings []string
}

// Check holds one of the topologies against the checkpoint that a start would take from the store.
// It only reads, and a job may be running there.
func Check(ctx context.Context, store checkpoint.Store, topologies []*dsl.Topology, flags Flags) (*Verdict, error) {
	for range maxOvertakes {
		before, _ := store.Complete(ctx) // the attempt reports an error
		a := attempt{store: store, topologies: topologies, flags: flags}
		err := a.run(ctx)
		if a.passedOver || errors.Is(err, checkpoint.ErrDamaged) {
			// What a job has pruned looks like damage, but only while the list changes.
			if after, _ := store.Complete(ctx); !slices.Equal(before, after) {
				continue
			}
		}
		return &a.Verdict, err
	}
	return nil, fmt.Errorf("the checkpoints in %s are replaced faster than they can be read", store)
}

type attempt struct {
	Verdict
	store      checkpoint.Store
	topologies []*dsl.Topology
	flags      Flags
	passedOver bool // a damaged checkpoint
}

func (a *attempt) run(ctx context.Context) error {
	var failure error
	c, nextID, err := checkpoint.LatestUsable(ctx, a.store, slog.New(slog.DiscardHandler), func(c *checkpoint.Checkpoint, _ uint64) error {
		if failure = a.judge(ctx, c); errors.Is(failure, checkpoint.ErrDamaged) && !a.flags.OverNATS {
			return failure
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case c == nil:
		return fmt.Errorf("there is no complete checkpoint in %s", a.store)
	case errors.Is(failure, checkpoint.ErrDamaged):
		return fmt.Errorf("cannot start from %s: %w", a.From, failure)
	}
	if a.passedOver = c.ID < nextID-1; a.passedOver {
		a.Warnings = append(a.Warnings, fmt.Sprintf("checkpoint %d is damaged, so a start would go back to %d; topoc inspect says what is wrong", nextID-1, c.ID))
	}
	return failure
}

// judge gives the verdict on one checkpoint.
func (a *attempt) judge(ctx context.Context, c *checkpoint.Checkpoint) (err error) {
	if a.Verdict = (Verdict{From: fmt.Sprintf("checkpoint %d in %s", c.ID, a.store)}); c.IsSavepoint {
		a.From = "the savepoint " + a.store.String()
	}
	if a.Topology, err = choose(a.topologies, c.Schema.Topology); err != nil {
		return err
	}
	if err := checkParallelism(a.Topology, a.flags.Parallelism); err != nil {
		return err
	}
	schema, timed := codegen.Schema(a.Topology, a.flags.Parallelism), codegen.TimedComponents(a.Topology)
	migration, err := c.Migration(schema, a.flags.DropState)
	if err == nil {
		_, err = checkpoint.ResumeTime(c, migration, schema, timed)
	}
	if err != nil {
		a.Refusals, a.Warnings = strings.Split(err.Error(), "\n"), forgottenParallelism(a.Topology, a.flags.Parallelism, c.Schema)
		return nil
	}
	carried := carriedStates(c, migration, schema)
	a.Changes, a.Unknowns = migration.Changes(), unknowns(c, migration, carried, timed)
	if a.Warnings = migration.IdleDrops(); c.Finished {
		a.Warnings = append(a.Warnings, "the job has finished, so a start would only repeat its last commit")
	}
	for _, state := range carried {
		if err := c.FindFiles(ctx, state.source); err != nil {
			return fmt.Errorf("state %s of %s: %w", state.State.Name, state.component, err)
		}
	}
	return nil
}

// choose returns the topology that has the stored name, or else the only one, since a topology may be renamed.
func choose(topologies []*dsl.Topology, name string) (*dsl.Topology, error) {
	if namesakes := slices.DeleteFunc(slices.Clone(topologies), func(t *dsl.Topology) bool { return t.Name != name }); len(namesakes) > 0 {
		topologies = namesakes
	}
	switch len(topologies) {
	case 0:
		return nil, errors.New("the sources have no topology, only shared declarations")
	case 1:
		return topologies[0], nil
	}
	var found []string
	for _, t := range topologies {
		found = append(found, t.Name+" in "+t.Path)
	}
	return nil, fmt.Errorf("the checkpoint is of topology %s, and the sources have %s; name the one file to check", name, strings.Join(found, ", "))
}
