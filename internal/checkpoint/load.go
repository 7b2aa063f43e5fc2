package checkpoint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

// LoadManifest reads the manifest of a complete checkpoint.
func LoadManifest(ctx context.Context, s Store, id uint64) (Manifest, error) {
	object, err := s.Manifest(ctx, id)
	if err != nil {
		return Manifest{}, fetchError("its manifest", err)
	}
	m, err := decodeManifest(id, object)
	if err != nil {
		return Manifest{}, fmt.Errorf("its manifest is %w", err)
	}
	return m, nil
}

// Load reads the parts that a manifest lists, and checks them against it. It reads no shared file.
func Load(ctx context.Context, s Store, m Manifest) (*Checkpoint, error) {
	c := &Checkpoint{Manifest: m, store: s}
	for _, part := range m.Parts {
		what := fmt.Sprintf("its part %q", part.Name)
		object, err := s.Part(ctx, m.ID, part.Name)
		if err != nil {
			return nil, fetchError(what, err)
		}
		sections, err := decodeSections(partMagic, part, object)
		if err != nil {
			return nil, fmt.Errorf("%s is %w", what, err)
		}
		c.Sections = append(c.Sections, sections...)
	}
	if err := c.validate(); err != nil {
		return nil, fmt.Errorf("it is %w: %w", ErrDamaged, err)
	}
	return c, nil
}

func fetchError(what string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return missingError(what)
	}
	return fmt.Errorf("reading %s: %w", what, err)
}

// A missingError names something that a complete checkpoint has lost.
type missingError string

func (e missingError) Error() string { return string(e) + " is missing" }
func (missingError) Unwrap() error   { return ErrDamaged }

// validate lets readers trust the names, task indexes and counts of sections.
func (c *Checkpoint) validate() error {
	layouts, err := c.Schema.Resolve()
	if err != nil {
		return err
	}
	type slot struct {
		StateID
		kind SectionKind
		task int
	}
	tasks, filled := c.Schema.taskCounts(), map[slot]bool{}
	for _, s := range c.Sections {
		if s.Task >= tasks[s.Component] {
			return fmt.Errorf("it has a section for task %d of %q, which its schema lacks", s.Task, s.Component)
		}
		at := slot{s.StateID(), s.Kind, s.Task}
		if !s.fits(layouts) || filled[at] {
			return fmt.Errorf("a section for state %q of %q does not fit its schema", s.State, s.Component)
		}
		filled[at] = !s.Kind.IsKeyed()
	}
	for _, state := range c.Files {
		if layouts[state.id()].Key == nil || slices.ContainsFunc(state.Files, func(f File) bool { return !f.isSound() }) {
			return fmt.Errorf("the shared files of state %q of %q do not fit its schema", state.State, state.Component)
		}
	}
	return nil
}

func (s Section) fits(layouts map[StateID]Layout) bool {
	layout, declared := layouts[s.StateID()]
	switch s.Kind {
	case Value:
		return declared && layout.Key == nil
	case Keyed, Added, Changed, Deleted:
		// Keys differ, so at most one entry takes no bytes.
		return declared && layout.Key != nil && s.Count <= max(1, len(s.Data))
	case Connector:
		return json.Valid(s.Data)
	case Ended:
		return s.State == "" && len(s.Data) == 0
	}
	return false
}
