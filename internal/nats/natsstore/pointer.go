package natsstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

const (
	pointerKey    = "latest"
	layoutVersion = 1
)

// A pointer is the one value that changes.
type pointer struct {
	Version int    `json:"version"`
	Epoch   uint64 `json:"epoch"` // the only one that may write
	// Open says that the epoch's first checkpoint is settled, imported or not.
	Open        bool    `json:"open"`
	Checkpoints []entry `json:"checkpoints"` // by ascending id
	// Shared is the newest checkpoint that came from a folder or went to one.
	Shared stamp `json:"shared,omitzero"`
	// Progress is the job's, as [checkpoint.Store] has it.
	Progress checkpoint.Progress `json:"progress,omitzero"`

	revision uint64 // 0 if it was never written
}

// An entry is a complete checkpoint. Its objects have its id and epoch in their names.
type entry struct {
	ID       uint64 `json:"id"`
	Epoch    uint64 `json:"epoch"`
	Manifest string `json:"manifest"`
}

// A stamp tells a checkpoint from one with the same id in another history.
type stamp struct {
	ID      uint64    `json:"id"`
	Time    time.Time `json:"time"`
	Lineage string    `json:"lineage,omitempty"`
	Epoch   uint64    `json:"epoch,omitempty"`
}

func stampOf(m checkpoint.Manifest) stamp { return stamp{m.ID, m.Time, m.Lineage, m.Epoch} }

func (p *pointer) allows(epoch uint64) error {
	switch {
	case p.Epoch > epoch:
		return fmt.Errorf("%w (epoch %d, and this is %d)", ErrFenced, p.Epoch, epoch)
	case p.Epoch < epoch:
		return errStale
	}
	return nil
}

func (p *pointer) ids() []uint64 {
	var ids []uint64
	for _, e := range p.Checkpoints {
		ids = append(ids, e.ID)
	}
	return ids
}

func (p *pointer) find(id uint64) (entry, bool) {
	if i := slices.Index(p.ids(), id); i >= 0 {
		return p.Checkpoints[i], true
	}
	return entry{}, false
}

// newest returns the last of some ascending ids, or 0.
func newest(ids []uint64) uint64 {
	if len(ids) == 0 {
		return 0
	}
	return ids[len(ids)-1]
}

// read never goes back behind a revision that this process has seen.
func (b *Bucket) read(ctx context.Context) (pointer, error) {
	seen := b.seen.Load()
	stored, err := b.pointers.Get(ctx, pointerKey)
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound) && seen == 0:
		return pointer{Version: layoutVersion}, nil
	case errors.Is(err, jetstream.ErrKeyNotFound), err == nil && stored.Revision() < seen:
		return pointer{}, errWentBack
	case err != nil:
		return pointer{}, err
	}
	b.saw(stored.Revision())
	p := pointer{revision: stored.Revision()}
	err = json.Unmarshal(stored.Value(), &p)
	switch {
	case p.Version > layoutVersion:
		return pointer{}, fmt.Errorf("it has layout %d, and this version of topoc reads only layout %d: use a newer one", p.Version, layoutVersion)
	case err != nil || p.Version != layoutVersion || !slices.IsSorted(p.ids()):
		return pointer{}, fmt.Errorf("its list of checkpoints is %w. %s", checkpoint.ErrDamaged, b.resetAdvice())
	}
	return p, nil
}

func (b *Bucket) saw(revision uint64) {
	for seen := b.seen.Load(); seen < revision && !b.seen.CompareAndSwap(seen, revision); {
		seen = b.seen.Load()
	}
}

func (b *Bucket) resetAdvice() string {
	return fmt.Sprintf("Restore the buckets %s and %s from a backup, or delete both to start again", b.pointerBucket(), b.objectBucket())
}

// update changes the pointer by compare-and-set, so success proves that change saw
// the latest value. After a lost reply, change is given the result of its own work.
func (b *Bucket) update(ctx context.Context, change func(*pointer) error) (p pointer, err error) {
	err = b.request(ctx, func(ctx context.Context) (err error) {
		if p, err = b.read(ctx); err != nil {
			return err
		}
		if p.revision == 0 {
			if err := b.checkUnused(ctx); err != nil {
				return err
			}
		}
		if err := change(&p); err != nil {
			return err
		}
		return b.write(ctx, p)
	})
	return p, err
}

func (b *Bucket) write(ctx context.Context, p pointer) error {
	value, err := json.Marshal(p)
	if err != nil {
		return err
	}
	if p.revision == 0 {
		p.revision, err = b.pointers.Create(ctx, pointerKey, value)
	} else {
		p.revision, err = b.pointers.Update(ctx, pointerKey, value, p.revision)
	}
	if err == nil {
		b.saw(p.revision)
	}
	return err
}

// checkUnused keeps a job whose pointer is gone from starting with empty state.
func (b *Bucket) checkUnused(ctx context.Context) error {
	info, err := b.objects.Info(ctx)
	if err != nil || info.State.Msgs == 0 {
		return err
	}
	// The pointer is written before any object, so it may just have come.
	if p, err := b.read(ctx); err != nil {
		return err
	} else if p.revision != 0 {
		return errStale
	}
	return fmt.Errorf("it is %w: it holds checkpoints, but their list is missing. %s", checkpoint.ErrDamaged, b.resetAdvice())
}
