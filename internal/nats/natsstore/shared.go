package natsstore

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// PutFile leaves the fence to the part that follows. A file that slips past it is never listed.
func (s *store) PutFile(ctx context.Context, id uint64, data []byte) (string, error) {
	return s.put(ctx, id, sharedKind, [][]byte{data})
}

func (s *store) File(ctx context.Context, id uint64, name string, buffer []byte) ([]byte, error) {
	if !isSharedObject(name) {
		return nil, fmt.Errorf("object %q: %w", name, fs.ErrNotExist)
	}
	return s.get(ctx, id, name, buffer)
}

// FileSize does not make sure of a loss, as get does, since no start depends on it.
func (b *Bucket) FileSize(ctx context.Context, name string) (int64, error) {
	info, err := b.objectInfo(ctx, name)
	return int64(info.Size), err
}

// PruneFiles is safe however long it is frozen before it acts. A later epoch lists only files
// of its own, which this spares, and those of a checkpoint that this epoch has kept or will write.
func (s *store) PruneFiles(ctx context.Context, before uint64, keep map[string]bool) error {
	return s.purge(ctx, func(name string, o owner) bool {
		return isSharedObject(name) && !keep[name] && (o.epoch < s.epoch || o.epoch == s.epoch && o.id < before)
	})
}

// purgeLostFiles purges the shared files that earlier epochs wrote and never listed.
func (s *store) purgeLostFiles(ctx context.Context) error {
	keep, err := checkpoint.FilesInUse(ctx, s)
	if err != nil {
		return err
	}
	return s.PruneFiles(ctx, 0, keep)
}
