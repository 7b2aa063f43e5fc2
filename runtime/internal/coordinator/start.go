package coordinator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// Restored describes the checkpoint that a run starts from.
type Restored struct {
	ID       uint64 // 0 on a first start
	NextID   uint64
	Finished bool
	// Name is for messages, as in "checkpoint 7 in state".
	Name string
	// Savepoint is the one that the lineage starts from, if any.
	Savepoint checkpoint.Savepoint
	// Connectors names the state that the topology does not declare. Some
	// constructor, on any worker, has to claim each, or it would be lost.
	Connectors []StateName
	Migration  *checkpoint.Migration // nil on a first start
}

// Continued is what the checkpoints of a run build on. It is zero on a first start.
type Continued struct {
	Manifest checkpoint.Manifest // the restored one
	// Files are those of its shared files that still count, by today's names.
	Files map[checkpoint.StateID][]checkpoint.File
}

// Accept follows all constructors. It refuses to lose the connectors' state that
// they have not claimed, or else logs what the start converts and drops.
func (r Restored) Accept(isClaimed func(StateName) bool, log *slog.Logger) error {
	if r.Migration == nil {
		return nil
	}
	var unclaimed []checkpoint.StateID
	for _, name := range r.Connectors {
		if !isClaimed(name) {
			unclaimed = append(unclaimed, checkpoint.StateID(name))
		}
	}
	return r.Migration.Accept(unclaimed, log)
}

// onReady lets tuples flow once every worker is ready, so that a start which is
// refused has had no effect.
func (c *Coordinator) onReady(ctx context.Context, r Report) error {
	restored := c.config.Restored
	if r.Savepoint != restored.Savepoint.ID {
		return errors.New("the workers do not start from the same savepoint; give each of them -from-savepoint, and a copy of its folder")
	}
	if r.Restored != restored.ID {
		return fmt.Errorf("workers restored different checkpoints, %d and %d", restored.ID, r.Restored)
	}
	for _, name := range r.Claimed {
		delete(c.unclaimed, name)
	}
	c.dropped = append(c.dropped, r.Dropped...)
	c.notices, c.hasHooks = append(c.notices, r.Notices...), c.hasHooks || r.CommitHooks
	if c.ready++; c.ready != c.config.Workers {
		return nil
	}
	isKept := func(name StateName) bool { return !c.unclaimed[name] && !slices.Contains(c.dropped, name) }
	if err := restored.Accept(isKept, c.config.Log); err != nil {
		return fmt.Errorf("cannot start from %s: %w", restored.Name, err)
	}
	if c.config.Establish != nil {
		continued, err := c.config.Establish(ctx, c.hasHooks)
		if err != nil {
			return err
		}
		c.catalog = checkpoint.NewCatalog(c.config.Store, c.config.Schema, continued.Manifest, continued.Files)
	}
	c.config.Broadcast(Command{Kind: CommandStart, Notices: c.notices})
	switch {
	case !restored.Finished:
		c.flow()
	case c.config.Store == nil:
		c.begin(closing, StopTicks|Close, 0)
	default:
		c.begin(lastCommit, StopTicks|Commit, c.committed)
	}
	return nil
}
