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

// A DamageError is the refusal of [Latest] to pass over damaged checkpoints.
type DamageError struct {
	// Found says what is wrong with each.
	Found string
	// Sound is the newest checkpoint that is not damaged, or 0.
	Sound uint64

	store   Store
	damaged []uint64
}

func (e *DamageError) Unwrap() error { return ErrDamaged }

func (e *DamageError) Error() string {
	if e.Sound == 0 {
		return fmt.Sprintf("every checkpoint in %s is damaged (%s). Restore them from a backup, or move them all away to start again with empty state", e.store, e.Found)
	}
	discard := "discard what is damaged"
	if adviser, ok := e.store.(discardAdviser); ok {
		discard = adviser.DiscardAdvice(e.damaged)
	}
	return fmt.Sprintf("the latest checkpoint in %s is damaged (%s). Going back to checkpoint %d could lose or repeat data, because a task has a commit hook. Restore from a backup or, to go back all the same, %s",
		e.store, e.Found, e.Sound, discard)
}

// Latest returns the checkpoint to start from, or nil if none was ever
// completed, and the id for the next one. It changes nothing in the store.
//
// It passes over damaged checkpoints with a warning, unless commit hooks may
// have acted on them. Then, or if no sound one is left, it fails with a [DamageError].
// It reads no shared file.
func Latest(ctx context.Context, s Store, log *slog.Logger) (c *Checkpoint, nextID uint64, err error) {
	return LatestUsable(ctx, s, log, func(*Checkpoint, uint64) error { return nil })
}

// LatestUsable is like [Latest], but calls use for each checkpoint that it tries, and takes any damage which that finds for the checkpoint's.
func LatestUsable(ctx context.Context, s Store, log *slog.Logger, use func(c *Checkpoint, nextID uint64) error) (c *Checkpoint, nextID uint64, err error) {
	ids, err := s.Complete(ctx)
	if err != nil {
		return nil, 0, fmt.Errorf("cannot read the checkpoints in %s: %w", s, err)
	}
	if len(ids) == 0 {
		return nil, 1, nil
	}
	var damage []string
	var newer []Manifest
	commitHooks := false
	for i, id := range slices.Backward(ids) {
		m, err := LoadManifest(ctx, s, id)
		if err == nil {
			if newer = append(newer, m); m.Savepoint != newer[0].Savepoint {
				break // a start from a savepoint has discarded it, and crashed before removing it
			}
			commitHooks = commitHooks || m.CommitHooks
			if c, err = Load(ctx, s, m); err == nil {
				err = use(c, newest(ids)+1)
			}
		}
		switch {
		case errors.Is(err, ErrDamaged):
			damage = append(damage, fmt.Sprintf("checkpoint %d: %v", id, err))
			continue
		case err != nil:
			return nil, 0, fmt.Errorf("cannot read checkpoint %d in %s: %w", id, s, err)
		case len(damage) > 0 && commitHooks:
			return nil, 0, &DamageError{Found: strings.Join(damage, "; "), Sound: id, store: s, damaged: ids[i+1:]}
		case len(damage) > 0:
			log.Warn("the latest checkpoint is damaged; falling back to an earlier one",
				"checkpoint", id, "in", s.String(), "damage", strings.Join(damage, "; "))
		}
		return c, ids[len(ids)-1] + 1, nil
	}
	return nil, 0, &DamageError{Found: strings.Join(damage, "; "), store: s, damaged: ids}
}
