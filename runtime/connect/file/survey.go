package file

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
)

// A sighting is a file or a pipe, as one listing has seen it.
type sighting struct {
	text.Info                     // zero for standard input
	name, path             string // as the user would write it, and absolute
	pipe, matched, globbed bool
	knownID                text.ID
	owner                  *track
}

func sight(name, path string) (*sighting, error) {
	info, err := text.Stat(name)
	if err != nil {
		return nil, err
	}
	return &sighting{Info: info, name: name, path: path, pipe: !info.Mode().IsRegular()}, nil
}

func (f *sighting) id() text.ID {
	if f.knownID == (text.ID{}) {
		f.knownID = text.Identify(f.path, f.Info)
	}
	return f.knownID
}

// A survey is one look at the file system. It examines no path or folder twice, and
// gives one sighting for all the names of a file. It does not see the job's own outputs.
type survey struct {
	*source
	ctx      context.Context
	matches  []*sighting // in the order given
	repeats  []string    // the names of matches that had another before
	absent   []error     // of the patterns that name nothing
	isOutput func(string, fs.FileInfo) bool

	byPath  map[string]*sighting // nil where there is no file
	byNode  map[text.Node]*sighting
	byInode map[uint64][]*sighting
	folders map[string][]string // the names in each
	scanned map[string]bool     // the folders whose files have all been seen
	reading time.Duration       // spent on the files' text
}

func newSurvey(ctx context.Context, src *source) (*survey, error) {
	s := &survey{source: src, ctx: ctx, folders: map[string][]string{}, scanned: map[string]bool{}}
	var all []*sighting
	for _, pattern := range src.paths.patterns {
		if found, err := src.paths.expand(pattern); errors.Is(err, fs.ErrNotExist) {
			s.absent = append(s.absent, err)
		} else if err != nil {
			return nil, err
		} else {
			all = append(all, found...)
		}
	}
	s.isOutput = src.claim.ownOutputs()
	s.byPath, s.byNode = make(map[string]*sighting, len(all)), make(map[text.Node]*sighting, len(all))
	s.byInode = make(map[uint64][]*sighting, len(all))
	for _, f := range all {
		first := s.byPath[f.path]
		if twin := s.byNode[f.Node]; twin != nil && s.areOne(twin, f) {
			first = twin
		}
		switch {
		case f.globbed && s.isOutput(f.path, f.FileInfo):
		case first != nil:
			s.byPath[f.path], s.repeats = first, append(s.repeats, f.name)
		default:
			f.matched, s.matches = true, append(s.matches, f)
			s.add(f)
		}
	}
	return s, nil
}

// areOne is for two names of one node. Hard links are separate inputs, but not to a
// follower, which may see a file before and after it is renamed.
func (s *survey) areOne(a, b *sighting) bool {
	if s.options.text.Follow {
		return true
	}
	first, _ := filepath.EvalSymlinks(a.path)
	second, _ := filepath.EvalSymlinks(b.path)
	return first == second
}

func (s *survey) add(f *sighting) {
	if s.byPath[f.path] = f; f.Node != (text.Node{}) {
		s.byNode[f.Node] = f
	}
	if !f.pipe {
		s.byInode[f.Node.Inode] = append(s.byInode[f.Node.Inode], f)
	}
}

// look returns the regular file at a path, or nil.
func (s *survey) look(path string) *sighting {
	f, seen := s.byPath[path]
	if !seen {
		switch found, err := sight(path, path); {
		case err != nil || found.pipe || s.isOutput(path, found.FileInfo):
		case s.byNode[found.Node] != nil:
			f = s.byNode[found.Node]
		default:
			f = found
			s.add(f)
		}
		s.byPath[path] = f
	}
	if f == nil || f.pipe {
		return nil
	}
	return f
}

// namesIn returns none for a folder that cannot be listed, which no path has asked for.
func (s *survey) namesIn(folder string) []string {
	names, listed := s.folders[folder]
	if !listed {
		if f, err := os.Open(folder); err == nil {
			names, _ = f.Readdirnames(0)
			_ = f.Close()
		}
		s.folders[folder] = names
	}
	return names
}

// scan looks at every file beside a path, except backups.
func (s *survey) scan(path string) {
	if folder := filepath.Dir(path); path != "" && !s.scanned[folder] {
		s.scanned[folder] = true
		for _, name := range s.namesIn(folder) {
			// Editors and rsync keep a file under such a name, and go on with a copy at its path.
			if !strings.HasSuffix(name, "~") {
				s.look(filepath.Join(folder, name))
			}
		}
	}
}

// An excerpt is what one pass over the start of a file has found.
type excerpt struct {
	starts  map[text.Prefix]bool // the text up to each length that was asked for
	reached text.Prefix
	err     error // why it got no further: io.EOF for the end of the text
}

func (e excerpt) isWhole() bool { return errors.Is(e.err, io.EOF) }

// isUnsure reports whether the file may show more when its writer is done.
func (e excerpt) isUnsure() bool {
	return e.err != nil && !e.isWhole() && !errors.Is(e.err, text.ErrNotText)
}

// read takes the checksums of a file's text up to each of the lengths.
func (s *survey) read(f *sighting, lengths ...int64) (e excerpt) {
	defer func(began time.Time) { s.reading += time.Since(began) }(time.Now())
	file, err := text.Open(f.path, text.Config{Encoding: s.options.text.Encoding})
	if err != nil {
		return excerpt{err: err}
	}
	defer func() { _ = file.Close() }()
	if file.Info.Node != f.Node {
		return excerpt{err: text.ErrChanged}
	}
	e.starts = map[text.Prefix]bool{}
	slices.Sort(lengths)
	for _, length := range lengths {
		if e.reached, e.err = file.ReadTo(s.ctx, length); e.err != nil {
			break
		}
		e.starts[e.reached] = true
	}
	return e
}
