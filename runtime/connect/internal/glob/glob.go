// Package glob finds the files that a pattern of [filepath.Match] names, in which a
// whole element ** also stands for any number of folders.
package glob

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
)

// A Glob is a checked pattern.
type Glob struct {
	base    string   // the folder before the first wildcard
	pattern string   // the rest, as doublestar writes it
	hidden  []string // its elements that start with a dot
	deep    bool
}

// HasWildcard reports whether name can be a pattern.
func HasWildcard(name string) bool { return strings.ContainsAny(name, "*?[") }

// Parse checks a pattern.
func Parse(pattern string) (*Glob, error) {
	translated := translate(filepath.ToSlash(pattern))
	if _, err := filepath.Match(pattern, ""); err != nil || !doublestar.ValidatePattern(translated) {
		return nil, fmt.Errorf("%s: %w", pattern, filepath.ErrBadPattern)
	}
	g := new(Glob)
	g.base, g.pattern = doublestar.SplitPattern(translated)
	for element := range strings.SplitSeq(g.pattern, "/") {
		if g.deep = g.deep || element == "**"; isHidden(element) {
			g.hidden = append(g.hidden, element)
		}
	}
	return g, nil
}

// Under returns the pattern for all that is in a folder, at any depth, and not hidden.
func Under(folder string) *Glob { return &Glob{base: folder, pattern: "**/*", deep: true} }

// translate escapes what is special to doublestar alone: braces, and ! in a class.
// It avoids the escapes that doublestar would leave in the name of a folder.
func translate(pattern string) string {
	var out []byte
	inClass := false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case !inClass && strings.HasPrefix(pattern[i:], `\\`):
			out, i = append(out, `[\\]`...), i+1
			continue
		case c == '\\' && i+1 < len(pattern):
			if i++; inClass || strings.IndexByte(`*?[]{}`, pattern[i]) >= 0 {
				out = append(out, '\\')
			}
		case c == '{' || c == '}' || c == '!' && inClass:
			out = append(out, '\\')
		case c == '/' && i > 1 && pattern[i-1] == '/':
			continue
		case c == '[' || c == ']':
			inClass = c == '['
		}
		out = append(out, pattern[i])
	}
	return strings.ReplaceAll(string(out), "/./", "/")
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

// hides keeps out the hidden files of editors and other tools, as a shell does.
func (g *Glob) hides(name string) bool {
	return isHidden(path.Base(name)) && !isHidden(path.Base(g.pattern))
}

// skips reports whether an entry of a folder is hidden from a pattern with **.
func (g *Glob) skips(entry string) bool {
	return g.deep && isHidden(entry) && !slices.ContainsFunc(g.hidden, func(p string) bool { return doublestar.MatchUnvalidated(p, entry) })
}

// Expand returns the names of the matches, folders among them, each folder's in
// order. A folder that it has to enter and cannot is an error.
func (g *Glob) Expand() (names []string, err error) {
	seen := map[string]bool{} // two ** can reach a name in several ways
	err = doublestar.GlobWalk(tree{g}, g.pattern, func(name string, _ fs.DirEntry) error {
		if !seen[name] && !g.hides(name) {
			names = append(names, filepath.Join(g.base, name))
		}
		if g.deep {
			seen[name] = true
		}
		return nil
	}, doublestar.WithFailOnIOErrors())
	return names, err
}

// Matches reports whether the pattern names an absolute path, whatever is there.
func (g *Glob) Matches(absolute string) bool {
	base, _ := filepath.Abs(g.base)
	name, err := filepath.Rel(base, absolute)
	if err != nil || !filepath.IsLocal(name) {
		return false
	}
	name = filepath.ToSlash(name)
	return doublestar.MatchUnvalidated(g.pattern, name) && !g.hides(name) && !slices.ContainsFunc(strings.Split(name, "/"), g.skips)
}

// A tree is the folders under a glob's base. Unlike [os.DirFS], it takes names that
// are not UTF-8, and its errors have the whole path.
type tree struct{ *Glob }

func (t tree) Open(name string) (fs.File, error) { return os.Open(filepath.Join(t.base, name)) }

func (t tree) Stat(name string) (fs.FileInfo, error) {
	info, err := os.Stat(filepath.Join(t.base, name))
	return info, Missing(err)
}

func (t tree) ReadDir(name string) ([]fs.DirEntry, error) {
	if t.deep && t.isLoop(name) {
		return nil, nil
	}
	entries, err := os.ReadDir(filepath.Join(t.base, name))
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return t.skips(e.Name()) }), Missing(err)
}

// isLoop reports whether a link has led back to a folder that is being walked.
func (t tree) isLoop(name string) bool {
	folder, err := t.Stat(name)
	for err == nil && name != "." {
		name = path.Dir(name)
		if above, err := t.Stat(name); err == nil && os.SameFile(folder, above) {
			return true
		}
	}
	return false
}

// Missing gives [fs.ErrNotExist] for the other errors that mean that a path names nothing.
func Missing(err error) error {
	if errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP) {
		return fs.ErrNotExist
	}
	return err
}
