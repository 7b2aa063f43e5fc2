package coordinator

import (
	"context"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// onCommitted stores that a checkpoint's commits are done everywhere, which a savepoint has to know.
func (c *Coordinator) onCommitted(ctx context.Context, r Report) {
	all, complete := c.commits.Add(r.Round, Ack{CommitHooks: r.CommitHooks})
	if !complete || !all.CommitHooks {
		return
	}
	err := c.config.Store.PutProgress(ctx, checkpoint.Progress{Lineage: c.config.Lineage, Epoch: c.config.Epoch, Committed: r.Round})
	if err != nil && ctx.Err() == nil {
		c.config.Log.Warn("a commit could not be recorded, so no savepoint will take its checkpoint", "checkpoint", r.Round, "error", err)
	}
}
