package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
	"github.com/topoc-dev/topoc/runtime/connect/internal/glob"
)

// paths is what a spout was given to read.
type paths struct {
	patterns []pattern
	literal  map[string]bool // each of them as an absolute path
	folder   string          // the working one
}

// A pattern is one of a spout's paths. It is a glob only while no file has its name.
type pattern struct {
	name string
	glob *glob.Glob // nil if it cannot be one
}

func displayName(name string) string {
	if name == text.Stdin {
		return "standard input"
	}
	return name
}

func parsePaths(names []string) (*paths, error) {
	if len(names) == 0 {
		names = []string{text.Stdin}
	}
	p := &paths{literal: make(map[string]bool, len(names))}
	p.folder, _ = os.Getwd() // without one, relative names name nothing
	for _, name := range names {
		var g *glob.Glob
		if glob.HasWildcard(name) {
			var err error
			if g, err = glob.Parse(name); err != nil && !exists(name) {
				return nil, err
			}
		}
		p.patterns, p.literal[p.absolute(name)] = append(p.patterns, pattern{name, g}), true
	}
	return p, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (p pattern) isGlob() bool { return p.glob != nil && !exists(p.name) }

// absolute spares most names the system calls of [filepath.Abs].
func (p *paths) absolute(name string) string {
	if filepath.IsLocal(name) {
		return filepath.Join(p.folder, name)
	}
	if path, err := filepath.Abs(name); err == nil {
		return path
	}
	return name
}

func (p *paths) named() (names []string) {
	for _, pattern := range p.patterns {
		if !pattern.isGlob() {
			names = append(names, pattern.name)
		}
	}
	return names
}

func (p *paths) globbed() (names []string) {
	for _, pattern := range p.patterns {
		if pattern.isGlob() {
			matches, _ := pattern.glob.Expand() // the listing reports it
			names = append(names, matches...)
		}
	}
	return names
}

func (p *paths) onlyPipes() bool {
	return !slices.ContainsFunc(p.patterns, func(p pattern) bool {
		info, err := os.Stat(p.name)
		return p.name != text.Stdin && (err != nil || info.Mode().IsRegular())
	})
}

// include reports whether a file at an absolute path would be an input.
func (p *paths) include(path string) bool {
	return p.literal[path] || slices.ContainsFunc(p.patterns, func(p pattern) bool { return p.glob != nil && p.glob.Matches(path) })
}

// expand returns the files and pipes that a pattern names now. If there are none, its
// error is [fs.ErrNotExist].
func (p *paths) expand(pattern pattern) (found []*sighting, err error) {
	if pattern.name == text.Stdin {
		return []*sighting{{name: text.Stdin, path: text.Stdin, pipe: true}}, nil
	}
	if !pattern.isGlob() {
		f, err := sight(pattern.name, p.absolute(pattern.name))
		if err == nil && f.IsDir() {
			err = fmt.Errorf("%s is a folder; name its files, as in %s", f.name, filepath.Join(f.name, "*"))
		}
		return []*sighting{f}, err
	}
	names, err := pattern.glob.Expand()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern.name, err)
	}
	for _, name := range names {
		if name == text.Stdin {
			name = "." + string(filepath.Separator) + name
		}
		switch f, err := sight(name, p.absolute(name)); {
		case errors.Is(glob.Missing(err), fs.ErrNotExist):
		case err != nil:
			return nil, err
		case !f.IsDir():
			f.globbed, found = true, append(found, f)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("no file matches %s: %w", pattern.name, fs.ErrNotExist)
	}
	return found, nil
}

// linkTarget returns where a symbolic link leads, and "" for anything else.
func linkTarget(path string) (target string) {
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		target, _ = filepath.EvalSymlinks(path)
	}
	return target
}
