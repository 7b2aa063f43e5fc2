package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A replay finds the live entries of some ranges of a keyed state.
//
// It goes from the newest section to the oldest, and remembers each key that was changed or deleted,
// since that hides all earlier versions. An added key has none. So it reads each file once, and
// its memory follows what a merge would gain, not the state.
type replay struct {
	store      Store
	checkpoint uint64 // which lists the files
	keys       *splitter
	wanted     Ranges
	// keepsNumbers is for entries that are to be stored again.
	keepsNumbers bool

	hidden keySet
	live   Section
}

// A source is a shared file, or a section of a part.
type source struct {
	File
	section *Section
}

func sourcesOf(files []File) []source {
	sources := make([]source, len(files))
	for i, f := range files {
		sources[i].File = f
	}
	return sources
}

// errStopped is for a caller of run that wants no more.
var errStopped = errors.New("stopped")

// run takes sources, oldest first. The data of what it gives is good until give returns.
func (r *replay) run(ctx context.Context, all []source, give func(Section) error) error {
	var sources []source
	hiding := 0
	for _, s := range all {
		if len(s.kept().within(r.wanted)) > 0 {
			sources, hiding = append(sources, s), hiding+s.Changed+s.Deleted
		}
	}
	r.hidden = keySet{}
	if hiding == 0 {
		return r.read(ctx, sources, false, give)
	}
	if slices.Reverse(sources); !r.keys.State.Role.keepsOrder() {
		return r.read(ctx, sources, true, give)
	}
	var gathered []Section
	err := r.read(ctx, sources, true, func(s Section) error {
		s.Data = slices.Clone(s.Data)
		gathered = append(gathered, s)
		return nil
	})
	for i := len(gathered) - 1; i >= 0 && err == nil; i-- {
		err, gathered[i] = give(gathered[i]), Section{}
	}
	return err
}

func (r *replay) read(ctx context.Context, sources []source, isBackward bool, give func(Section) error) (err error) {
	buffer := fileBuffers.Get().(*[]byte)
	defer fileBuffers.Put(buffer)
	for _, from := range sources {
		var sections []Section
		what := "a part"
		if from.section != nil {
			sections = []Section{*from.section}
		} else if sections, err = readFile(ctx, r.store, r.checkpoint, from.File, buffer); err != nil {
			return err
		} else {
			what = fmt.Sprintf("its shared file %q", from.Name)
		}
		if isBackward {
			slices.Reverse(sections)
		}
		counts := from.kept().within(r.wanted)
		if !r.keys.isHashed() || counts[0] == from.Range {
			counts = nil
		}
		for _, s := range sections {
			if s, err = r.sift(s, counts); err != nil {
				return fmt.Errorf("%s is %w", what, err)
			}
			if s.Count > 0 {
				if err := give(s); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// sift returns the live entries of a section whose hashes count, which for nil all do.
func (r *replay) sift(s Section, counts Ranges) (Section, error) {
	cutsNumbers := r.keys.State.Role.isNumbered() && !r.keepsNumbers && s.Kind != Keyed
	hides := s.Kind == Changed || s.Kind == Deleted
	if !hides && counts == nil && r.hidden.keys == nil && !cutsNumbers {
		return s, nil
	}
	r.live = Section{Data: r.live.Data[:0]}
	for e := range r.keys.entries(s) {
		if counts != nil && !counts.has(e.hash) || r.hidden.has(e.identity) {
			continue
		}
		if hides {
			r.hidden.add(e.identity)
		}
		if cutsNumbers {
			e.data = e.data[e.number:]
		}
		if s.Kind != Deleted {
			r.live.Data, r.live.Count = append(r.live.Data, e.data...), r.live.Count+1
		}
	}
	return r.live, r.keys.err()
}

// A keySet keeps its keys in a few large strings, which spares the collector one object each.
type keySet struct {
	keys  map[string]struct{}
	block strings.Builder
}

func (s *keySet) has(key []byte) bool {
	_, has := s.keys[string(key)]
	return has
}

func (s *keySet) add(key []byte) {
	if s.keys == nil {
		s.keys = map[string]struct{}{}
	}
	if s.block.Cap()-s.block.Len() < len(key) {
		s.block.Reset()
		s.block.Grow(max(len(key), sectionBytes))
	}
	s.block.Write(key)
	s.keys[s.block.String()[s.block.Len()-len(key):]] = struct{}{}
}
