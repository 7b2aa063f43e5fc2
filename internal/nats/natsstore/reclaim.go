package natsstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// Reclaim is [Bucket.Export] for the bucket of a folder's own workers, none of which
// runs any more. It writes nothing to the bucket, and allows for a server that has
// lost any part of it.
//
// When it refuses with a [checkpoint.DamageError], it still gives the folder the
// newest sound checkpoint, for a user who chooses to go back.
func (b *Bucket) Reclaim(ctx context.Context, folder *checkpoint.Folder) error {
	r, held, err := b.remainsAfter(ctx, folder)
	switch latest := newest(r.pointer.ids()); {
	case err != nil || held > latest:
		return err
	case held == latest:
		return copyProgress(ctx, r, folder)
	}
	id, err := r.copyTo(ctx, folder, held)
	if damage, ok := errors.AsType[*checkpoint.DamageError](err); ok && damage.Sound > held {
		r.pointer.Checkpoints = slices.DeleteFunc(r.pointer.Checkpoints, func(e entry) bool { return e.ID > damage.Sound })
		_, copyErr := r.copyTo(ctx, folder, held)
		return cmp.Or(copyErr, err)
	}
	if err != nil {
		return err
	}
	return settle(ctx, r, folder, id, held)
}

// Remains returns the checkpoints that [Bucket.Reclaim] would choose from, for reading only.
func (b *Bucket) Remains(ctx context.Context, folder *checkpoint.Folder) (checkpoint.Store, error) {
	r, _, err := b.remainsAfter(ctx, folder)
	return r, err
}

// remainsAfter also returns the id of the folder's latest checkpoint, if both are of one history.
func (b *Bucket) remainsAfter(ctx context.Context, folder *checkpoint.Folder) (r remains, held uint64, err error) {
	ids, err := folder.Complete(ctx)
	if err != nil {
		return r, 0, fmt.Errorf("cannot read the checkpoints in %s: %w", folder, err)
	}
	held = newest(ids)
	r, err = b.remainsFor(ctx, folder)
	if err == nil && r.knowsOrigin && r.pointer.divergesFrom(ctx, folder, ids) && !r.wasCopiedTo(ctx, folder, held) {
		err = fmt.Errorf("it has checkpoint %d and %s has checkpoint %d, and neither follows from the other", newest(r.pointer.ids()), folder, held)
	}
	return r, held, err
}

// remains are the checkpoints that were committed to a bucket, whether or not they
// are still there. Their one server is not stopping, so what it lacks is lost.
type remains struct {
	frozenList
	dir string
	// knowsOrigin says that enough of the list is left to tell what the folder lent.
	knowsOrigin bool
}

func (r remains) String() string { return r.dir }

func (r remains) Manifest(ctx context.Context, id uint64) ([]byte, error) {
	e, _ := r.pointer.find(id)
	return r.Part(ctx, id, e.Manifest)
}

func (r remains) Part(ctx context.Context, id uint64, name string) ([]byte, error) {
	return reader{r.store}.Part(ctx, id, name)
}

func (r remains) File(ctx context.Context, id uint64, name string, buffer []byte) ([]byte, error) {
	return reader{r.store}.File(ctx, id, name, buffer)
}

// copyTo returns the id that the copy has in the folder, or 0 if none was needed.
func (r remains) copyTo(ctx context.Context, folder *checkpoint.Folder, held uint64) (uint64, error) {
	m, err := r.copyParts(ctx, r, folder, held)
	if err != nil || m == nil {
		return 0, err
	}
	return m.ID, checkpoint.Commit(ctx, folder, *m)
}

// wasCopiedTo reports whether the folder's checkpoint is the work of an earlier
// Reclaim, which refused or was cut short.
func (r remains) wasCopiedTo(ctx context.Context, folder *checkpoint.Folder, id uint64) bool {
	if id == newest(r.pointer.ids())+1 { // the id of a copy that went back behind damage
		c, _, err := checkpoint.LatestUsable(ctx, r, slog.New(slog.DiscardHandler), func(c *checkpoint.Checkpoint, _ uint64) error { return c.Verify(ctx) })
		return err == nil && c != nil && c.ID < id-1
	}
	original, err := checkpoint.LoadManifest(ctx, r, id)
	if err != nil {
		return false
	}
	copied, err := checkpoint.LoadManifest(ctx, folder, id)
	return err == nil && copied.Time.Equal(original.Time)
}

// remainsFor completes the list of checkpoints, which may have lost its latest changes.
func (b *Bucket) remainsFor(ctx context.Context, folder *checkpoint.Folder) (remains, error) {
	log := b.log.With("in", folder.WorkersDir())
	committed, err := folder.WorkersCommit()
	if errors.Is(err, checkpoint.ErrDamaged) {
		log.Warn("the note of the last commit is damaged; going by the stored checkpoints", "damage", err)
	} else if err != nil {
		return remains{}, err
	}
	var p pointer
	err = b.request(ctx, func(ctx context.Context) (err error) {
		p, err = b.read(ctx)
		return err
	})
	if err != nil && !errors.Is(err, checkpoint.ErrDamaged) {
		return remains{}, fmt.Errorf("reading %s: %w", b, err)
	}
	unlisted, err := b.unlisted(ctx, p)
	if err != nil {
		return remains{}, fmt.Errorf("reading %s: %w", b, err)
	}
	listed := newest(p.ids())
	// Without a note, any of them may have been committed. To take one that was not is
	// safe too: a manifest is stored last, and only a moment before its commit.
	for _, e := range unlisted {
		if committed == 0 || e.ID <= committed {
			p.Checkpoints = append(p.Checkpoints, e)
		}
	}
	if committed > newest(p.ids()) {
		p.Checkpoints = append(p.Checkpoints, entry{ID: committed})
	}
	switch last := newest(p.ids()); {
	case last > listed:
		log.Warn("the list of checkpoints lacks the latest, because a file is damaged or the run ended during a commit", "listed", listed, "latest", last)
	case p.revision == 0:
		log.Warn("the workers left no checkpoints, because files are missing or their run ended as it began; going on from the folder's own")
	}
	return remains{frozenList{&store{b, p.Epoch}, p}, folder.WorkersDir(), listed > 0}, nil
}

// unlisted returns the stored manifests that can have followed p, by ascending id.
// Of those with one id, only that of the last epoch can have been committed.
func (b *Bucket) unlisted(ctx context.Context, p pointer) ([]entry, error) {
	subjects, err := b.subjects(ctx)
	var found []entry
	for _, subject := range subjects {
		name := b.nameIn(subject)
		o, ok := ownerOf(name)
		if ok && strings.Contains(name, manifestKind) && subject == b.metaSubject(name) && o.id > newest(p.ids()) && o.epoch >= p.Epoch {
			found = append(found, entry{ID: o.id, Epoch: o.epoch, Manifest: name})
		}
	}
	slices.SortFunc(found, func(a, b entry) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(b.Epoch, a.Epoch)) })
	return slices.CompactFunc(found, func(a, b entry) bool { return a.ID == b.ID }), err
}
