// Package upgrade tells whether a source can start from a checkpoint. It applies the rules
// that a start does, those of package checkpoint, to the schema that the program would have.
package upgrade

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/codegen"
	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// Flags are those that the program would be started with.
type Flags struct {
	Parallelism map[string]int
	DropState   []string
}

// A Verdict is what a start would do. Each list has a line for each item.
type Verdict struct {
	// Refusals is empty if it can start. Otherwise Changes and Unknowns are.
	Refusals []string
	// Changes is what would be converted, renamed or dropped.
	Changes []string
	// Unknowns is what could still fail, and only a start can tell.
	Unknowns []string
}

// Check returns an error only for flags that do not fit the topology.
func Check(t *dsl.Topology, c *checkpoint.Checkpoint, flags Flags) (Verdict, error) {
	if err := checkParallelism(t, flags.Parallelism); err != nil {
		return Verdict{}, err
	}
	schema := codegen.Schema(t, flags.Parallelism)
	migration, err := checkpoint.PlanMigration(c.Manifest, c.Entries(), c.Connectors(), schema, flags.DropState)
	if err == nil {
		_, err = checkpoint.ResumeTime(c, migration, schema, codegen.TimedComponents(t))
	}
	if err != nil {
		return Verdict{Refusals: strings.Split(err.Error(), "\n")}, nil
	}
	return Verdict{Changes: migration.Changes(), Unknowns: unknowns(c, migration, schema)}, nil
}

// Choose returns the topology that a checkpoint is meant for: the only one, whatever
// its name, or else the one that has the name in the checkpoint.
func Choose(topologies []*dsl.Topology, c *checkpoint.Checkpoint) (*dsl.Topology, error) {
	if len(topologies) == 0 {
		return nil, errors.New("the sources have no topology, only shared declarations")
	}
	name := c.Schema.Topology
	if namesakes := slices.DeleteFunc(slices.Clone(topologies), func(t *dsl.Topology) bool { return t.Name != name }); len(namesakes) > 0 {
		topologies = namesakes
	}
	if len(topologies) == 1 {
		return topologies[0], nil
	}
	var found []string
	for _, t := range topologies {
		found = append(found, t.Name+" in "+t.Path)
	}
	return nil, fmt.Errorf("the checkpoint is of topology %s, and the sources have %s; name the file to check", name, strings.Join(found, ", "))
}
