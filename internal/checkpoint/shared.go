package checkpoint

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

// StateFiles lists the shared files of one keyed state, oldest first. A later version of an entry
// replaces an earlier one, and the sections in the checkpoint's parts are the latest.
type StateFiles struct {
	Component string `json:"component"`
	State     string `json:"state"`
	// Entries is the number of live ones, with those in the parts.
	Entries int    `json:"entries"`
	Files   []File `json:"files"`
}

func (s StateFiles) id() StateID { return StateID{s.Component, s.State} }

// A File holds sections of one keyed state. It never changes, and any number of checkpoints may list it.
type File struct {
	Part
	// Range has the hashes of all of its keys.
	Range Range `json:"range"`
	// Kept is what newer files have left of Range, or nil for all of it. Other keys do not count.
	Kept Ranges `json:"kept,omitempty"`
	// Its entries by kind, and the bytes of those that were added, tell how much a merge would gain.
	Added      int   `json:"added,omitempty"`
	Changed    int   `json:"changed,omitempty"`
	Deleted    int   `json:"deleted,omitempty"`
	AddedBytes int64 `json:"addedBytes,omitempty"`
	// Largest is the size of the largest entry that was added, or 0 if all are small.
	Largest int64 `json:"largest,omitempty"`
}

func (f File) kept() Ranges {
	if f.Kept == nil {
		return Ranges{f.Range}
	}
	return f.Kept
}

func (f File) isSound() bool {
	return f.Kept == nil || len(f.Kept) > 0 && f.Kept.ascend() && f.Range.has(f.Kept[0].First) && f.Range.has(f.Kept[len(f.Kept)-1].Last)
}

// withoutRanges returns the files as they count once newer ones have all entries of some ranges.
func withoutRanges(files []File, replaced Ranges) (left []File) {
	for _, f := range files {
		if len(f.kept().within(replaced)) > 0 {
			if f.Kept = f.kept().without(replaced); f.Kept == nil {
				continue
			}
		}
		left = append(left, f)
	}
	return left
}

// filesOf returns those that the manifest lists for a state.
func (m Manifest) filesOf(id StateID) []File {
	if i := slices.IndexFunc(m.Files, func(s StateFiles) bool { return s.id() == id }); i >= 0 {
		return m.Files[i].Files
	}
	return nil
}

// Size returns the bytes of the checkpoint's parts and shared files.
func (m Manifest) Size() (size int64) {
	for _, part := range m.Parts {
		size += part.Size
	}
	for _, state := range m.Files {
		for _, f := range state.Files {
			size += f.Size
		}
	}
	return size
}

// addNames adds those of the files to a set.
func addNames(names map[string]bool, states []StateFiles) {
	for _, state := range states {
		for _, f := range state.Files {
			names[f.Name] = true
		}
	}
}

// FindFiles checks that the shared files of a state are there and have their sizes. It reads none.
func (c *Checkpoint) FindFiles(ctx context.Context, id StateID) error {
	for _, f := range c.filesOf(id) {
		what := fmt.Sprintf("its shared file %q", f.Name)
		switch size, err := c.store.FileSize(ctx, f.Name); {
		case err != nil:
			return fetchError(what, err)
		case size != f.Size:
			return fmt.Errorf("%s is %w: it has %d bytes instead of %d", what, ErrDamaged, size, f.Size)
		}
	}
	return nil
}

// fileBuffers keeps reading and writing from making garbage, for which the heap would double.
var fileBuffers = sync.Pool{New: func() any { return new([]byte) }}

// readFile checks a file that checkpoint id lists. The sections share the memory of the buffer, which has the whole file.
func readFile(ctx context.Context, s Store, id uint64, f File, buffer *[]byte) ([]Section, error) {
	what := fmt.Sprintf("its shared file %q", f.Name)
	object, err := s.File(ctx, id, f.Name, (*buffer)[:0])
	if err != nil {
		return nil, fetchError(what, err)
	}
	*buffer = object
	sections, err := decodeSections(sharedMagic, f.Part, object)
	if err != nil {
		return nil, fmt.Errorf("%s is %w", what, err)
	}
	if slices.ContainsFunc(sections, func(s Section) bool { return !s.Kind.isChange() || s.Count > max(1, len(s.Data)) }) {
		return nil, fmt.Errorf("%s is %w: it has a section that is not of keyed state", what, ErrDamaged)
	}
	return sections, nil
}
