package checkpoint

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
)

// sharedDirName is the directory of a folder's shared files.
const sharedDirName = "topoc.shared"

var sharedName = regexp.MustCompile(`^state-([0-9]+)-[0-9a-f]{16}$`)

func (f *Folder) sharedPath(name string) string { return filepath.Join(f.dir, sharedDirName, name) }

// PutFile implements [Store].
func (f *Folder) PutFile(ctx context.Context, id uint64, data []byte) (string, error) {
	name := fmt.Sprintf("state-%010d-%x", id, uniqueSuffix())
	return name, f.change(ctx, func() error {
		if !f.hasSharedDir.Load() {
			if err := f.makeDir(f.sharedPath("")); err != nil {
				return err
			}
			f.hasSharedDir.Store(true)
		}
		if err := f.writeFile(ctx, f.sharedPath(name), data); err != nil {
			return err
		}
		return f.files.SyncDir(f.sharedPath(""))
	})
}

func uniqueSuffix() (unique [8]byte) {
	_, _ = rand.Read(unique[:]) // never fails
	return unique
}

// File implements [Store].
func (f *Folder) File(ctx context.Context, _ uint64, name string, buffer []byte) ([]byte, error) {
	if !sharedName.MatchString(name) {
		return nil, fmt.Errorf("shared file %q: %w", name, fs.ErrNotExist)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return f.files.ReadFile(f.sharedPath(name), buffer)
}

// FileSize implements [Store].
func (f *Folder) FileSize(_ context.Context, name string) (int64, error) {
	if !sharedName.MatchString(name) {
		return 0, fmt.Errorf("shared file %q: %w", name, fs.ErrNotExist)
	}
	info, err := f.files.Stat(f.sharedPath(name))
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// PruneFiles implements [Store].
func (f *Folder) PruneFiles(ctx context.Context, before uint64, keep map[string]bool) error {
	return f.change(ctx, func() error {
		entries, err := f.files.ReadDir(f.sharedPath(""))
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		for _, entry := range entries {
			match := sharedName.FindStringSubmatch(entry.Name())
			if match == nil || keep[entry.Name()] || !entry.Type().IsRegular() {
				continue
			}
			if id, _ := strconv.ParseUint(match[1], 10, 64); id < before { // at worst the greatest number
				err = errors.Join(err, f.remove(f.sharedPath(entry.Name())))
			}
		}
		return err
	})
}
