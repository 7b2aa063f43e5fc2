package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
)

// A pattern is one of a spout's paths.
type pattern struct {
	name       string
	glob, pipe bool
}

// A match is an input that a pattern names.
type match struct {
	name    string // as the user would write it
	path    string // absolute
	pipe    bool
	info    fs.FileInfo // nil for standard input
	literal int         // its place among the patterns that are no globs, or -1
}

func displayName(name string) string {
	if name == text.Stdin {
		return "standard input"
	}
	return name
}

// parsePatterns checks that each path names something, unless mayBeMissing.
func parsePatterns(paths []string, mayBeMissing bool) ([]pattern, error) {
	if len(paths) == 0 {
		paths = []string{text.Stdin}
	}
	patterns := make([]pattern, len(paths))
	for i, name := range paths {
		var err error
		if patterns[i], err = parsePattern(name); err != nil && (!mayBeMissing || !errors.Is(err, fs.ErrNotExist)) {
			return nil, err
		}
	}
	return patterns, nil
}

func parsePattern(name string) (pattern, error) {
	p := pattern{name: name, pipe: name == text.Stdin}
	if p.pipe {
		return p, nil
	}
	info, err := os.Stat(name)
	switch {
	case err == nil && info.IsDir():
		return p, fmt.Errorf("%s is a folder; name its files, as in %s", name, filepath.Join(name, "*"))
	case err == nil:
		p.pipe = !info.Mode().IsRegular()
		return p, nil
	case !strings.ContainsAny(name, "*?["):
		return p, err
	}
	p.glob = true
	if _, err := filepath.Match(name, ""); err != nil {
		return p, fmt.Errorf("%s: %w", name, err)
	}
	if len(p.matches()) == 0 {
		return p, fmt.Errorf("no file matches %s: %w", name, fs.ErrNotExist)
	}
	return p, nil
}

func onlyPipes(patterns []pattern) bool {
	return !slices.ContainsFunc(patterns, func(p pattern) bool { return !p.pipe })
}

// matches returns what the pattern names now, sorted by name.
func (p pattern) matches() (found []match) {
	if p.name == text.Stdin {
		return []match{{name: p.name, path: p.name, pipe: true}}
	}
	names := []string{p.name}
	if p.glob {
		names, _ = filepath.Glob(p.name) // a malformed pattern matches nothing
	}
	for _, name := range names {
		// As in a shell, so that the hidden files of editors and other tools stay out.
		if p.glob && strings.HasPrefix(filepath.Base(name), ".") && !strings.HasPrefix(filepath.Base(p.name), ".") {
			continue
		}
		if name == text.Stdin {
			name = "." + string(filepath.Separator) + name
		}
		if m, ok := matchOf(name); ok {
			found = append(found, m)
		}
	}
	return found
}

// matchOf returns false for a folder and for a file that is gone. Any other
// fault is left for opening the file to report.
func matchOf(name string) (match, bool) {
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return match{}, false
	}
	m := match{name: name, path: name, info: info, pipe: err == nil && !info.Mode().IsRegular(), literal: -1}
	if path, err := filepath.Abs(name); err == nil {
		m.path = path
	}
	return m, true
}

// stamp is zero for a file that cannot be examined.
func (m match) stamp() text.Stamp {
	if m.info == nil {
		return text.Stamp{}
	}
	return text.StampOf(m.info)
}

// expand returns the matches of all patterns, each file once.
func expand(patterns []pattern) []match {
	all, _ := expandWithRepeats(patterns)
	return all
}

// expandWithRepeats also returns the matches that name a file again.
func expandWithRepeats(patterns []pattern) (all, repeats []match) {
	seen := map[string]bool{}
	literals := 0
	for _, p := range patterns {
		for _, m := range p.matches() {
			target, err := filepath.EvalSymlinks(m.path)
			if err != nil {
				target = m.path
			}
			if seen[target] {
				repeats = append(repeats, m)
				continue
			}
			seen[target] = true
			if !p.glob {
				m.literal = literals
				literals++
			}
			all = append(all, m)
		}
	}
	return all, repeats
}
