package natsstore

import (
	"context"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

func (s *store) Progress(ctx context.Context) (checkpoint.Progress, error) {
	p, err := s.current(ctx)
	return p.Progress, err
}

func (s *store) PutProgress(ctx context.Context, progress checkpoint.Progress) error {
	_, err := s.update(ctx, func(p *pointer) error {
		p.Progress = progress
		return p.allows(s.epoch)
	})
	return err
}

func (f frozenList) Progress(context.Context) (checkpoint.Progress, error) {
	return f.pointer.Progress, nil
}

// copyProgress is for a store whose checkpoints are no newer than those of from.
func copyProgress(ctx context.Context, from, to checkpoint.Store) error {
	theirs, err := from.Progress(ctx)
	if err != nil || theirs == (checkpoint.Progress{}) {
		return err
	}
	ours, err := to.Progress(ctx)
	if err != nil || theirs == ours || theirs.Epoch < ours.Epoch {
		return err
	}
	return to.PutProgress(ctx, theirs)
}
