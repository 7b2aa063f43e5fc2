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
		Lineage: c.config.Lineage, Epoch: c.config.Epoch,
		CommitHooks: c.round.commitHooks, Schema: c.config.Schema, Parts: c.round.parts,
	}
	if err := checkpoint.Commit(ctx, c.config.Store, m); err != nil {
		return fmt.Errorf("completing checkpoint %d: %w", m.ID, err)
	}
	now, f := c.config.Now(), &c.figures
	f.Completed++
	f.LastID, f.LastTime, f.LastDuration, f.LastBytes = m.ID, now, now.Sub(c.round.began), 0
	for _, part := range m.Parts {
		f.LastBytes += part.Size
	}
	c.config.Publish(*f)

	previous := c.committed
	c.committed = m.ID
	c.config.Broadcast(Command{Kind: CommandCommit, Barrier: c.round.Barrier})
	if err := c.config.Store.Prune(ctx, m.ID, previous); err != nil && ctx.Err() == nil {
		c.config.Log.Warn("old checkpoints could not be removed", "error", err)
	}
	return nil
}
