package coordinator

import (
	"context"
	"fmt"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// commit completes the checkpoint of the latest round.
func (c *Coordinator) commit(ctx context.Context) error {
	m := checkpoint.Manifest{
		ID: c.round.Checkpoint, Time: c.config.Now().UTC(), Finished: c.phase == lastCheckpoint && !c.stopped,
		Lineage: c.config.Lineage, Epoch: c.config.Epoch, Savepoint: c.config.Restored.Savepoint,
		CommitHooks: c.round.commitHooks, Schema: c.config.Schema, Parts: c.round.parts,
	}
	m, err := c.catalog.Commit(ctx, m, c.round.updates)
	if err != nil {
		return fmt.Errorf("completing checkpoint %d: %w", m.ID, err)
	}
	now, f := c.config.Now(), &c.figures
	f.Completed++
	f.LastID, f.LastTime, f.LastDuration, f.LastBytes = m.ID, now, now.Sub(c.round.began), m.Size()
	c.config.Publish(*f)

	c.committed = m.ID
	c.config.Broadcast(Command{Kind: CommandCommit, Barrier: c.round.Barrier})
	if err := c.catalog.Prune(ctx); err != nil && ctx.Err() == nil {
		c.config.Log.Warn("old checkpoints could not be removed", "error", err)
	}
	if c.phase == checkpointing {
		if merge := c.catalog.StartMerge(); merge != nil {
			c.config.StartMerge(merge)
		}
	}
	return nil
}

// OnMerged takes the result of a merge. If that has failed, perhaps on a damaged
// file, the tasks still have the state, and the next checkpoint takes it from them.
func (c *Coordinator) OnMerged(err error) {
	wasBehind := c.catalog.IsBehind()
	if c.catalog.EndMerge(err == nil); err != nil {
		c.config.Log.Warn("the files of earlier checkpoints could not be merged, so all state is saved anew", "error", err)
		c.config.Broadcast(Command{Kind: CommandRewrite})
	}
	if wasBehind && c.phase == flowing {
		c.flow()
	}
}
