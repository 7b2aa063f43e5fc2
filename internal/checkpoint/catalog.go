package checkpoint

import (
	"context"
	"errors"
	"maps"
	"slices"
)

// A Catalog has the shared files that a running job's next checkpoint builds on. It
// decides which to merge and which to remove. It belongs to the coordinator's goroutine.
type Catalog struct {
	store  Store
	schema Schema
	files  map[StateID][]File // oldest first

	latest, previous Manifest // complete checkpoints
	// sweeps is how many of the next prunes may find a file that neither lists.
	sweeps int

	merge *Merge // under way
}

// keptCheckpoints is how many a store has after a prune.
const keptCheckpoints = 2

// NewCatalog takes the restored checkpoint, if any, and by today's names the files that journals continue.
func NewCatalog(s Store, schema Schema, restored Manifest, files map[StateID][]File) *Catalog {
	c := &Catalog{store: s, schema: schema, files: map[StateID][]File{}, latest: restored, sweeps: keptCheckpoints}
	maps.Copy(c.files, files)
	return c
}

// Commit completes a checkpoint, given its parts in m and the updates of all workers.
// It returns the whole manifest. After an error the catalog is of no more use.
func (c *Catalog) Commit(ctx context.Context, m Manifest, updates []Update) (Manifest, error) {
	entries := map[StateID]int{}
	for _, u := range updates {
		entries[u.StateID] += u.Entries
		if len(u.Replaced) > 0 {
			c.files[u.StateID], c.sweeps = withoutRanges(c.files[u.StateID], u.Replaced), keptCheckpoints
			c.merge.overtake(u)
		}
		c.files[u.StateID] = append(c.files[u.StateID], u.Files...)
	}
	for _, id := range slices.SortedFunc(maps.Keys(c.files), StateID.compare) {
		if files := c.files[id]; len(files) > 0 {
			m.Files = append(m.Files, StateFiles{id.Component, id.State, entries[id], files})
		}
	}
	if err := Commit(ctx, c.store, m); err != nil {
		return m, err
	}
	c.previous, c.latest = c.latest, m
	return m, nil
}

func namesIn(manifests ...Manifest) map[string]bool {
	names := map[string]bool{}
	for _, m := range manifests {
		addNames(names, m.Files)
	}
	return names
}

// Prune follows Commit. It removes all checkpoints but the latest two, and then the files that neither lists.
func (c *Catalog) Prune(ctx context.Context) error {
	if err := c.store.Prune(ctx, c.latest.ID, c.previous.ID); err != nil || c.sweeps == 0 {
		return err
	}
	before, keep := c.latest.ID+1, namesIn(c.latest, c.previous)
	if c.merge != nil {
		// It may still read what tasks have replaced, and what it writes is not listed yet.
		before = c.merge.from.ID + 1
		addNames(keep, c.merge.from.Files)
	}
	err := c.store.PruneFiles(ctx, before, keep)
	if err == nil {
		c.sweeps--
	}
	return err
}

// Prune is [Catalog.Prune] for a store that no job is writing to.
func Prune(ctx context.Context, s Store, newest, previous uint64) error {
	if err := s.Prune(ctx, newest, previous); err != nil {
		return err
	}
	keep, err := FilesInUse(ctx, s)
	if err != nil {
		return err
	}
	return s.PruneFiles(ctx, newest+1, keep)
}

// FilesInUse returns the names of the shared files that the complete checkpoints list.
func FilesInUse(ctx context.Context, s Store) (map[string]bool, error) {
	ids, err := s.Complete(ctx)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for _, id := range ids {
		m, err := LoadManifest(ctx, s, id)
		if errors.Is(err, ErrDamaged) {
			var now []uint64
			if now, err = s.Complete(ctx); err == nil && !slices.Contains(now, id) {
				return FilesInUse(ctx, s) // a running job has pruned it, and its files may live on in a later one
			}
		}
		if err != nil {
			return nil, err
		}
		addNames(names, m.Files)
	}
	return names, nil
}
