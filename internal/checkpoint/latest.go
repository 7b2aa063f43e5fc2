package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
)

// A discardAdviser is a [Store] that can tell a user how to give checkpoints up.
type discardAdviser interface {
	DiscardAdvice(ids []uint64) string
}

// Latest returns the checkpoint to start from, or nil if none was ever
// completed, and the id for the next one. It changes nothing in the store.
//
// It passes over damaged checkpoints with a warning, unless commit hooks may
// have acted on them. Then, or if no sound one is left, it fails.
func Latest(ctx context.Context, s Store, log *slog.Logger) (c *Checkpoint, nextID uint64, err error) {
	ids, err := s.Complete(ctx)
	if err != nil {
		return nil, 0, fmt.Errorf("cannot read the checkpoints in %s: %w", s, err)
	}
	if len(ids) == 0 {
		return nil, 1, nil
	}
	var damage []string
	commitHooks := false
	for i, id := range slices.Backward(ids) {
		m, err := LoadManifest(ctx, s, id)
		if err == nil {
			commitHooks = commitHooks || m.CommitHooks
			c, err = Load(ctx, s, m)
		}
		switch {
		case errors.Is(err, ErrDamaged):
			damage = append(damage, fmt.Sprintf("checkpoint %d: %v", id, err))
			continue
		case err != nil:
			return nil, 0, fmt.Errorf("cannot read checkpoint %d in %s: %w", id, s, err)
		case len(damage) > 0 && commitHooks:
			return nil, 0, unsafeFallback(s, id, ids[i+1:], damage)
		case len(damage) > 0:
			log.Warn("the latest checkpoint is damaged; falling back to an earlier one",
				"checkpoint", id, "in", s.String(), "damage", strings.Join(damage, "; "))
		}
		return c, ids[len(ids)-1] + 1, nil
	}
	return nil, 0, fmt.Errorf("every checkpoint in %s is %w (%s). Restore them from a backup, or move them all away to start again with empty state",
		s, ErrDamaged, strings.Join(damage, "; "))
}

func unsafeFallback(s Store, sound uint64, damaged []uint64, damage []string) error {
	discard := "discard what is damaged"
	if adviser, ok := s.(discardAdviser); ok {
		discard = adviser.DiscardAdvice(damaged)
	}
	return fmt.Errorf("the latest checkpoint in %s is %w (%s). Going back to checkpoint %d could lose or repeat data, because a task has a commit hook. Restore from a backup or, to go back all the same, %s",
		s, ErrDamaged, strings.Join(damage, "; "), sound, discard)
}
