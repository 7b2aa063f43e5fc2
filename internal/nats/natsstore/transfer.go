package natsstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// Import copies the latest checkpoint of a folder in, if it is newer than the
// bucket's. It comes after [Bucket.Fence] and before [Bucket.Store]. A folder that
// does not exist is empty. A damaged one is only reserved, if the savepoint is to replace it.
func (b *Bucket) Import(ctx context.Context, epoch uint64, dir string, savepoint checkpoint.SavepointRequest) error {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	folder, err := checkpoint.ReadFolder(dir)
	if err != nil {
		return err
	}
	err = b.ImportFrom(ctx, epoch, folder)
	if _, isDamaged := errors.AsType[*checkpoint.DamageError](err); !isDamaged {
		return err
	}
	if replaces, refusal := savepoint.Applies(ctx, folder); !replaces {
		return errors.Join(err, refusal)
	}
	return b.Reserve(ctx, epoch, folder)
}

// ImportFrom is [Bucket.Import] for a folder that is open already.
func (b *Bucket) ImportFrom(ctx context.Context, epoch uint64, folder *checkpoint.Folder) error {
	s := &store{b, epoch}
	p, err := s.withoutReservation(ctx)
	if err != nil {
		return err
	}
	held, err := s.compare(ctx, p, folder)
	if err != nil || held < newest(p.ids()) {
		return err
	}
	if err := copyProgress(ctx, folder, s); err != nil || held == newest(p.ids()) {
		return err
	}
	m, err := b.copyParts(ctx, folder, s, newest(p.ids()))
	if err != nil || m == nil {
		return err
	}
	return checkpoint.Commit(ctx, importer{s, stampOf(*m)}, *m)
}

// Reserve is [Bucket.ImportFrom] for a folder that is ahead of the bucket, and whose checkpoints are to be discarded
// and may be damaged. It lists the latest without its contents, so that the next one follows from it.
func (b *Bucket) Reserve(ctx context.Context, epoch uint64, folder *checkpoint.Folder) error {
	ids, err := folder.Complete(ctx)
	if err != nil || ids == nil {
		return err
	}
	m, err := checkpoint.LoadManifest(ctx, folder, newest(ids))
	if err != nil {
		m = checkpoint.Manifest{ID: newest(ids), Time: time.Now().UTC()}
	}
	_, err = b.update(ctx, func(p *pointer) error {
		if m.ID > newest(p.ids()) {
			p.Checkpoints, p.Shared = append(p.Checkpoints, entry{ID: m.ID}), stampOf(m)
		}
		return p.allows(epoch)
	})
	return err
}

// withoutReservation undoes [Bucket.Reserve], if the start from the savepoint was then refused or cut short.
func (s *store) withoutReservation(ctx context.Context) (pointer, error) {
	p, err := s.current(ctx)
	last := len(p.Checkpoints) - 1
	if err != nil || last < 0 || p.Checkpoints[last].Manifest != "" {
		return p, err
	}
	// The folder was ahead, so it had gone on from the bucket's latest.
	kept, shared := p.Checkpoints[:last], stamp{}
	if last > 0 {
		m, err := checkpoint.LoadManifest(ctx, s, kept[last-1].ID)
		if err != nil && !errors.Is(err, checkpoint.ErrDamaged) {
			return p, err
		}
		shared = stampOf(m)
	}
	return s.update(ctx, func(p *pointer) error {
		p.Checkpoints, p.Shared = kept, shared
		return p.allows(s.epoch)
	})
}

// An importer records in the commit itself that a folder has the checkpoint too.
type importer struct {
	*store
	shared stamp
}

func (i importer) Commit(ctx context.Context, id uint64, manifest []byte) error {
	return i.commit(ctx, id, manifest, i.shared)
}

// Export copies the bucket's latest checkpoint into a folder, if it is newer than
// the folder's. It fails with [ErrFenced] if a running epoch prunes that one meanwhile.
func (b *Bucket) Export(ctx context.Context, dir string) error {
	folder, err := checkpoint.OpenFolder(dir)
	if err != nil {
		return err
	}
	return errors.Join(b.exportTo(ctx, folder), folder.Close())
}

func (b *Bucket) exportTo(ctx context.Context, folder *checkpoint.Folder) error {
	p, err := b.update(ctx, func(*pointer) error { return nil })
	if err != nil {
		return fmt.Errorf("reading %s: %w", b, err)
	}
	s := &store{b, p.Epoch}
	held, err := s.compare(ctx, p, folder)
	if err != nil || held > newest(p.ids()) {
		return err
	}
	if held == newest(p.ids()) {
		return copyProgress(ctx, frozenList{s, p}, folder)
	}
	m, err := b.copyParts(ctx, frozenList{s, p}, folder, held)
	if err != nil || m == nil {
		return err
	}
	// In the other order, a crash would make the folder look unrelated.
	_, err = b.update(ctx, func(p *pointer) error {
		if m.ID > p.Shared.ID {
			p.Shared = stampOf(*m)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := checkpoint.Commit(ctx, folder, *m); err != nil {
		return err
	}
	return settle(ctx, frozenList{s, p}, folder, m.ID, held)
}

// settle follows the commit of a copy to a folder, whose latest checkpoint was held. It keeps
// that one to fall back to, unless a start from a savepoint has discarded it.
func settle(ctx context.Context, from checkpoint.Store, folder *checkpoint.Folder, id, held uint64) error {
	if copied, err := checkpoint.LoadManifest(ctx, folder, id); err == nil && copied.Savepoint.ID != "" {
		if before, _ := checkpoint.LoadManifest(ctx, folder, held); before.Savepoint != copied.Savepoint {
			held = 0
		}
	}
	if err := copyProgress(ctx, from, folder); err != nil {
		return err
	}
	return checkpoint.Prune(ctx, folder, id, held)
}

// A frozenList reads the checkpoints of one pointer, whichever epoch runs by then.
type frozenList struct {
	*store
	pointer pointer
}

func (f frozenList) Complete(context.Context) ([]uint64, error) { return f.pointer.ids(), nil }

func (f frozenList) Manifest(ctx context.Context, id uint64) ([]byte, error) {
	return f.manifestIn(ctx, f.pointer, id)
}

// copyParts writes the state of the latest sound checkpoint of one store to
// another, and reads it back. It returns the manifest to commit, or nil if that
// checkpoint is older than after.
func (b *Bucket) copyParts(ctx context.Context, from, to checkpoint.Store, after uint64) (*checkpoint.Manifest, error) {
	var copied *checkpoint.Manifest
	var failure error
	_, _, err := checkpoint.LatestUsable(ctx, from, b.log, func(c *checkpoint.Checkpoint, nextID uint64) error {
		if c.ID < after {
			return nil
		}
		id := c.ID
		if id+1 != nextID {
			// The ids of damaged checkpoints are taken, and later state must be able to go back.
			id, c.Time = nextID, time.Now().UTC()
		}
		if len(c.Files) > 0 { // which may take a while
			b.log.Info("copying a checkpoint", "checkpoint", c.ID, "bytes", c.Size(), "from", from.String(), "to", to.String())
		}
		m, err := checkpoint.Copy(ctx, c, to, id)
		if errors.Is(err, checkpoint.ErrDamaged) {
			if damage := c.Verify(ctx); damage != nil { // or else it is the copy that is damaged
				return damage
			}
		}
		if copied = &m; err != nil {
			failure = fmt.Errorf("copying checkpoint %d from %s to %s: %w", id, from, to, err)
		}
		return nil
	})
	return copied, cmp.Or(err, failure)
}

// clockSlack allows for the clocks of the machines that wrote checkpoints.
const clockSlack = time.Minute

// compare returns the id of the folder's newest checkpoint, or 0. It fails if
// neither side can have gone on from the other's latest.
func (s *store) compare(ctx context.Context, p pointer, folder *checkpoint.Folder) (uint64, error) {
	ids, err := folder.Complete(ctx)
	if err != nil {
		return 0, fmt.Errorf("cannot read the checkpoints in %s: %w", folder, err)
	}
	theirs, ours := newest(ids), newest(p.ids())
	if p.divergesFrom(ctx, folder, ids) {
		return 0, fmt.Errorf("%s has checkpoint %d and %s has checkpoint %d, and neither follows from the other. "+
			"To go on from NATS, use an empty folder; to go on from the folder, use another job name or delete the buckets %s and %s",
			folder, theirs, s, ours, s.pointerBucket(), s.objectBucket())
	}
	return theirs, nil
}

// divergesFrom reports whether neither p's checkpoints nor the folder's, which have
// these ids, can have gone on from the other's latest.
func (p *pointer) divergesFrom(ctx context.Context, folder *checkpoint.Folder, ids []uint64) bool {
	behind := min(newest(ids), newest(p.ids()))
	if behind == 0 {
		return false
	}
	return behind > p.Shared.ID || slices.ContainsFunc(ids, func(id uint64) bool {
		// A manifest that cannot be read tells nothing, and matters only if it is to be copied.
		m, err := checkpoint.LoadManifest(ctx, folder, id)
		return err == nil && p.Shared.contradicts(m)
	})
}

// contradicts reports whether m cannot be in the history of the stamped checkpoint.
func (s stamp) contradicts(m checkpoint.Manifest) bool {
	// A history changes its lineage only by a start from a savepoint, in a later epoch.
	switch isOther := s.Lineage != "" && m.Lineage != "" && m.Lineage != s.Lineage; {
	case isOther && m.ID < s.ID:
		return m.Epoch >= s.Epoch
	case isOther && m.ID > s.ID:
		return m.Epoch <= s.Epoch || m.Savepoint.ID == ""
	case m.ID < s.ID:
		return m.Time.After(s.Time.Add(clockSlack))
	case m.ID > s.ID:
		return m.Time.Before(s.Time.Add(-clockSlack))
	}
	return !m.Time.Equal(s.Time)
}
