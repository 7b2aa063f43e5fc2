package checkpoint

import (
	"context"
	"slices"
)

// Copy writes a checkpoint to another store under an id, a file at a time, and reads it back.
// Its parts become one. The copy counts for nothing until the caller commits the manifest.
func Copy(ctx context.Context, c *Checkpoint, to Store, id uint64) (Manifest, error) {
	return c.copyTo(ctx, to, id, map[string]string{})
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
