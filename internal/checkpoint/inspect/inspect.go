// Package inspect prints checkpoints as JSON, by the schema stored in them.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// maxSurveys is how often to start again when a running topology prunes
// checkpoints faster than they can be read.
const maxSurveys = 20

// Print writes one JSON document that lists the checkpoints of s, and holds the
// state of checkpoint id, or for 0 of the latest sound one. If that is damaged,
// it writes only the list, and returns an error.
func Print(ctx context.Context, w io.Writer, s checkpoint.Store, id uint64) error {
	for range maxSurveys {
		found, err := takeSurvey(ctx, s, id)
		if err != nil {
			return err
		}
		if found.chosen == nil && found.overtaken {
			continue
		}
		if err := writeDocument(w, found); err != nil || found.chosen != nil {
			return err
		}
		if id == 0 {
			return fmt.Errorf("every checkpoint in %s is damaged", s)
		}
		return fmt.Errorf("checkpoint %d in %s is damaged", id, s)
	}
	return fmt.Errorf("the checkpoints in %s are replaced faster than they can be read", s)
}

// A survey is what a store holds.
type survey struct {
	list      []summary // by ascending id
	chosen    *contents
	overtaken bool // some checkpoint was pruned before it could be read
}

type summary struct {
	id       uint64
	manifest *checkpoint.Manifest // nil if it is damaged
	damage   error
}

func takeSurvey(ctx context.Context, s checkpoint.Store, wanted uint64) (*survey, error) {
	ids, err := s.Complete(ctx)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot read the checkpoints in %s: %w", s, err)
	case len(ids) == 0:
		return nil, fmt.Errorf("there is no complete checkpoint in %s", s)
	case wanted != 0 && !slices.Contains(ids, wanted):
		return nil, fmt.Errorf("there is no checkpoint %d in %s, which has %v", wanted, s, ids)
	}
	found := &survey{}
	var chosen *checkpoint.Checkpoint
	for _, id := range slices.Backward(ids) {
		var c *checkpoint.Checkpoint
		entry := summary{id: id}
		m, err := checkpoint.LoadManifest(ctx, s, id)
		if err == nil {
			entry.manifest = &m
			c, err = checkpoint.Load(ctx, s, m)
		}
		isWanted := id == wanted || wanted == 0 && chosen == nil
		if err == nil && isWanted {
			c, err = c.Whole(ctx)
		} else if err == nil {
			err = c.Verify(ctx)
		}
		switch {
		case errors.Is(err, checkpoint.ErrDamaged):
			if now, err := s.Complete(ctx); err == nil && !slices.Contains(now, id) {
				found.overtaken = true
				continue
			}
			entry.damage = err
		case err != nil:
			return nil, fmt.Errorf("cannot read checkpoint %d in %s: %w", id, s, err)
		case isWanted:
			chosen = c
		}
		found.list = append(found.list, entry)
	}
	slices.Reverse(found.list)
	if chosen != nil {
		if found.chosen, err = index(chosen); err != nil {
			return nil, fmt.Errorf("cannot read checkpoint %d in %s: %w", chosen.ID, s, err)
		}
	}
	return found, nil
}
