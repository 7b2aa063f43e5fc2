package checkpoint

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
)

// Commit completes a checkpoint whose parts have been written.
func Commit(ctx context.Context, s Store, m Manifest) error {
	// Better to fail now than to find out at the next start.
	if _, err := m.Schema.Resolve(); err != nil {
		return err
	}
	buffer := fileBuffers.Get().(*[]byte) // the list of files can be long
	defer fileBuffers.Put(buffer)
	object := bytes.NewBuffer(append((*buffer)[:0], header(manifestMagic, formatVersion)...))
	if err := json.NewEncoder(object).Encode(m); err != nil {
		return err
	}
	*buffer = appendChecksum(bytes.TrimSuffix(object.Bytes(), []byte("\n")))
	return s.Commit(ctx, m.ID, *buffer)
}

func decodeManifest(id uint64, object []byte) (Manifest, error) {
	body, err := unseal(manifestMagic, object)
	if err != nil {
		return Manifest{}, err
	}
	var m Manifest
	if err := json.Unmarshal(body, &m); err != nil {
		return Manifest{}, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if m.ID != id {
		return Manifest{}, fmt.Errorf("%w: it belongs to checkpoint %d", ErrDamaged, m.ID)
	}
	// A part listed many times would take many times its size in memory.
	listed := map[string]bool{}
	parts := slices.Clone(m.Parts)
	for _, state := range m.Files {
		for _, f := range state.Files {
			parts = append(parts, f.Part)
		}
	}
	for _, part := range parts {
		if listed[part.Name] {
			return Manifest{}, fmt.Errorf("%w: it lists %q twice", ErrDamaged, part.Name)
		}
		listed[part.Name] = true
	}
	return m, nil
}
