package glob_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect/internal/glob"
)

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inTree makes a working folder with these files.
func inTree(t *testing.T, names ...string) {
	t.Chdir(t.TempDir())
	for _, name := range names {
		succeeds(t, os.MkdirAll(filepath.Dir(name), 0o700))
		succeeds(t, os.WriteFile(name, nil, 0o600))
	}
}

func expand(pattern string) (names []string, err error) {
	g, err := glob.Parse(pattern)
	if err != nil {
		return nil, err
	}
	names, err = g.Expand()
	for i, name := range names {
		names[i] = filepath.ToSlash(name)
	}
	return names, err
}

// expandsTo takes the matches of each pattern, in any order and with spaces between them.
func expandsTo(t *testing.T, matches map[string]string) {
	t.Helper()
	for pattern, want := range matches {
		got, err := expand(pattern)
		if slices.Sort(got); err != nil || !slices.Equal(got, slices.Sorted(strings.FieldsSeq(want))) {
			t.Errorf("%s gives %q, %v; want %s", pattern, got, err, want)
		}
	}
}

func TestDoubleStar(t *testing.T) {
	inTree(t, "t.log", "a/o.log", "a/o.txt", "a/b/w.log", "a/b/a/b/x.log")
	expandsTo(t, map[string]string{
		"**/*.log":        "t.log a/o.log a/b/w.log a/b/a/b/x.log",
		"./a//**/*.log":   "a/o.log a/b/w.log a/b/a/b/x.log",
		"**/b/*.log":      "a/b/w.log a/b/a/b/x.log",
		"**/**/x.log":     "a/b/a/b/x.log",
		"**/b/**/*.log":   "a/b/w.log a/b/a/b/x.log",
		"a/b/a/**/*":      "a/b/a/b a/b/a/b/x.log",
		"a/b/../**/o.*":   "a/o.log a/o.txt",
		"**.log":          "t.log", // not a whole element
		"a**/*.log":       "a/o.log",
		"absent/**/*.log": "",
		"t.log/**/*":      "",
	})
	if got, err := expand("a/b/**"); err != nil || !slices.Contains(got, "a/b/w.log") || !slices.Contains(got, "a/b/a/b/x.log") {
		t.Errorf("a/b/** gives %q, %v", got, err)
	}
}

func TestOnlyTheWildcardsOfMatchAreSpecial(t *testing.T) {
	inTree(t, "a.log", "b.log", "!.log", "^.log", "{a,b}.log", "{x}/c.log", "{.log")
	expandsTo(t, map[string]string{
		"{a,b}.*":   "{a,b}.log",
		"{x}/*":     "{x}/c.log",
		"**/{x}/*":  "{x}/c.log",
		"{*g":       "{a,b}.log {.log",
		"[{].log":   "{.log",
		"[!a].log":  "!.log a.log",
		"[^a].log":  "b.log !.log ^.log {.log",
		"[^!].log":  "a.log b.log ^.log {.log",
		"[a^].log":  "a.log ^.log",
		"[a-b].log": "a.log b.log",
	})
}

func TestHiddenNames(t *testing.T) {
	inTree(t, "a.log", ".b.log", ".git/c.log", "d/.e.log", "d/.cache/f.log", "d/g.log")
	expandsTo(t, map[string]string{
		"*.log":           "a.log",
		"?b.log":          "",
		".*.log":          ".b.log",
		"*/*.log":         ".git/c.log d/g.log", // as in the first release
		"**/*.log":        "a.log d/g.log",
		"**/.*.log":       ".b.log d/.e.log",
		"**/.cache/*.log": "d/.cache/f.log",
		".git/**/*.log":   ".git/c.log",
	})
}

func TestMalformedPatterns(t *testing.T) {
	for _, pattern := range []string{"[", "a/[b", "*/[", "*[", "**/[^", "[]", "[a-]", "*[a-]"} {
		if _, err := glob.Parse(pattern); !errors.Is(err, filepath.ErrBadPattern) || !strings.Contains(err.Error(), pattern) {
			t.Errorf("%s gives the error %v", pattern, err)
		}
	}
}

func TestMatches(t *testing.T) {
	inTree(t)
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"*.log", "a.log", true},
		{"*.log", "a/b.log", false},
		{"*.log", "a.log.1", false},
		{"logs/**/*.log", "logs/a.log", true},
		{"logs/**/*.log", "logs/a/b/c.log", true},
		{"logs/**/*.log", "other/a.log", false},
		{"*/*.log", "../a.log", false},
		{"../*.log", "../a.log", true},
		{"*.log", ".a.log", false},
		{".*.log", ".a.log", true},
		{"*/*.log", ".git/a.log", true},
		{"**/*.log", ".git/a.log", false},
		{"**/.git/*.log", "a/.git/b.log", true},
		{"{a,b}*", "a", false},
		{"{a}/*", "{a}/b", true},
	} {
		g, err := glob.Parse(c.pattern)
		succeeds(t, err)
		path, err := filepath.Abs(c.name)
		succeeds(t, err)
		if g.Matches(path) != c.want {
			t.Errorf("%s matches %s: %t", c.pattern, c.name, !c.want)
		}
	}
}
