//go:build unix

package glob_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestLinks(t *testing.T) {
	inTree(t, "logs/a.log", "logs/sub/b.log", "elsewhere/c.log")
	for link, target := range map[string]string{
		"logs/self": ".", "logs/sub/up": "..", "logs/out": "../elsewhere", "elsewhere/back": "../logs",
		"logs/knot": "knot", "logs/dangling": "absent",
	} {
		succeeds(t, os.Symlink(target, link))
	}
	expandsTo(t, map[string]string{
		"logs/**/*.log": "logs/a.log logs/sub/b.log logs/out/c.log",
		"logs/*/*.log":  "logs/self/a.log logs/sub/b.log logs/out/c.log",
		"logs/knot/*":   "",
	})
}

// The first release used filepath.Glob, so a pattern without ** must name what it did.
func TestAgreesWithTheStandardLibrary(t *testing.T) {
	names := []string{"a", "b", "ab", "é", "!", "^", "-", ",", "{a}", "{a,b}", "[a]", "]", "*", "a*", `\`, ".a"}
	var files []string
	for i, name := range names {
		if i%2 == 1 {
			files = append(files, name)
			continue
		}
		for j, inner := range names {
			files = append(files, name+"/"+inner+strings.Repeat("/a", j%2))
		}
	}
	inTree(t, files...)
	pieces := []string{
		"*", "*", "*", "*", "?", "?", "/", "/", "/", "/", "a", "a", "b", "é", ".", "!", "^", "-", ",", "{", "}", "{a}", "[", "]",
		"[a]", "[!a]", "[^a]", "[a-é]", "[[]", `[\]]`, `[a\-]`, "[*]", "[{,]", `\`, `\*`, `\[`, `\\`, `\a`, `\{`, "./", "//",
	}
	random, matched := rand.New(rand.NewPCG(1, 2)), 0
	for range 4000 {
		pattern := "./"
		for range 1 + random.IntN(5) {
			pattern += pieces[random.IntN(len(pieces))]
		}
		all, err := filepath.Glob(pattern)
		if len(all) == 0 && filepath.Base(pattern) != "." {
			all, err = filepath.Glob(filepath.Clean(pattern)) // it finds nothing past // or /./ after a wildcard
		}
		isOdd := strings.Contains(pattern, "..") || strings.HasSuffix(pattern, "/") || !strings.ContainsAny(pattern, "*?[")
		if err != nil || isOdd || strings.Contains(pattern, "**") {
			continue
		}
		want := slices.DeleteFunc(onlyFiles(all), func(name string) bool {
			return filepath.Base(name)[0] == '.' && filepath.Base(pattern)[0] != '.'
		})
		// One that is refused must be one that named nothing.
		if got, err := expand(pattern); !slices.Equal(onlyFiles(got), want) {
			t.Errorf("%s gives %q, %v; want %q", pattern, got, err, want)
		}
		matched += min(len(want), 1)
	}
	if matched < 200 {
		t.Errorf("only %d patterns matched a file", matched)
	}
}

func onlyFiles(names []string) (files []string) {
	for _, name := range names {
		if info, err := os.Stat(name); err == nil && !info.IsDir() {
			files = append(files, filepath.Clean(name))
		}
	}
	return files
}
