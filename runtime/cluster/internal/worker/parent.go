package worker

import (
	"context"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// A Parent has the checkpoint folder locked, and moves its state to and from NATS itself.
type Parent struct {
	// Abort does what [engine.Config.Abort] does.
	Abort <-chan error
	// NoteCommit is told of each complete checkpoint before any commit hook is.
	NoteCommit func(ctx context.Context, id uint64) error
}

// ParentAbort returns nil without a parent.
func (o Options) ParentAbort() <-chan error {
	if o.Parent == nil {
		return nil
	}
	return o.Parent.Abort
}

// openNotedStore is for worker 0. An epoch repeats the commit of the checkpoint that
// it restores, which the last epoch may have completed and not lived to note.
func (m *member) openNotedStore() (checkpoint.Store, error) {
	restored, err := m.checkpoints.Newest(m.ctx)
	if err == nil && restored != 0 {
		err = m.Parent.NoteCommit(m.ctx, restored)
	}
	if err != nil {
		return nil, err
	}
	store, err := m.checkpoints.Store(m.ctx, m.epoch)
	return notedStore{store, m.Parent}, err
}

// A notedStore tells a parent of its commits.
type notedStore struct {
	checkpoint.Store
	parent *Parent
}

func (s notedStore) Commit(ctx context.Context, id uint64, manifest []byte) error {
	if err := s.Store.Commit(ctx, id, manifest); err != nil {
		return err
	}
	return s.parent.NoteCommit(ctx, id)
}
