package checkpoint

import (
	"context"
	"slices"
)

// Copy writes a checkpoint to another store under an id, a file at a time, and reads it back.
// Its parts become one. The copy counts for nothing until the caller commits the manifest.
func Copy(ctx context.Context, c *Checkpoint, to Store, id uint64) (Manifest, error) {
	return c.copyTo(ctx, to, id, c.filesAlreadyIn(ctx, to))
}

// filesAlreadyIn returns the names that c's files have in the latest checkpoint of another store, where they
// are sound. State that comes back to a store then shares them, and does not take twice the room.
func (c *Checkpoint) filesAlreadyIn(ctx context.Context, s Store) map[string]string {
	names, byChecksum := map[string]string{}, map[string]File{}
	ids, _ := s.Complete(ctx) // whatever cannot be read is copied
	theirs, _ := LoadManifest(ctx, s, newest(ids))
	for _, state := range theirs.Files {
		for _, f := range state.Files {
			byChecksum[f.Checksum] = f
		}
	}
	var buffer []byte
	for _, state := range c.Files {
		for _, own := range state.Files {
			f, isThere := byChecksum[own.Checksum]
			if delete(byChecksum, own.Checksum); !isThere || f.Size != own.Size { // a manifest lists no name twice
				continue
			}
			if _, err := readFile(ctx, s, theirs.ID, f, &buffer); err == nil {
				names[own.Name] = f.Name
			}
		}
	}
	return names
}

// copyTo skips the files that have a name in copied already, and enters those that it gives the others.
func (c *Checkpoint) copyTo(ctx context.Context, to Store, id uint64, copied map[string]string) (m Manifest, err error) {
	m = c.Manifest
	m.ID, m.Files = id, slices.Clone(c.Files)
	var buffer []byte
	for i := range m.Files {
		files := slices.Clone(m.Files[i].Files)
		for j, f := range files {
			if copied[f.Name] == "" {
				written, err := c.copyFile(ctx, f, to, id, &buffer)
				if err != nil {
					return Manifest{}, err
				}
				copied[f.Name] = written.Name
			}
			files[j].Name = copied[f.Name]
		}
		m.Files[i].Files = files
	}
	part, err := WritePart(ctx, to, id, 0, c.Sections)
	if err != nil {
		return Manifest{}, err
	}
	m.Parts = []Part{part}
	_, err = Load(ctx, to, m)
	return m, err
}

func (c *Checkpoint) copyFile(ctx context.Context, f File, to Store, id uint64, buffer *[]byte) (_ File, err error) {
	if _, err := readFile(ctx, c.store, c.ID, f, buffer); err != nil {
		return f, err
	}
	if f.Name, err = to.PutFile(ctx, id, *buffer); err != nil {
		return f, err
	}
	_, err = readFile(ctx, to, id, f, buffer)
	return f, err
}

// Verify reads and checks every shared file.
func (c *Checkpoint) Verify(ctx context.Context) error {
	var buffer []byte
	for _, state := range c.Files {
		for _, f := range state.Files {
			if _, err := readFile(ctx, c.store, c.ID, f, &buffer); err != nil {
				return err
			}
		}
	}
	return nil
}
