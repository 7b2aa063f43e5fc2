package topotest

import (
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

const updateFlag = "update"

func init() {
	if flag.Lookup(updateFlag) == nil {
		flag.Bool(updateFlag, false, "rewrite golden files")
	}
}

// Golden compares tuples, as JSON Lines, with the file at path, and fails the
// test with a diff. Under `go test -update` it writes the file instead.
//
// This package defines that flag, so a test that imports it must not; it can
// read it with [flag.Lookup].
func Golden[T any](tb testing.TB, path string, tuples []T) {
	tb.Helper()
	compare(tb, path, jsonLines(tb, tuples))
}

// GoldenSorted is [Golden] with the lines sorted, for tuples whose order depends
// on scheduling, on a shuffle or on a map.
func GoldenSorted[T any](tb testing.TB, path string, tuples []T) {
	tb.Helper()
	lines := jsonLines(tb, tuples)
	slices.Sort(lines)
	compare(tb, path, lines)
}

func jsonLines[T any](tb testing.TB, tuples []T) []string {
	tb.Helper()
	lines := make([]string, len(tuples))
	for i := range tuples {
		var line strings.Builder
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(&tuples[i]); err != nil {
			tb.Fatalf("tuple %d cannot be written as JSON: %v", i, err)
		}
		lines[i] = line.String()
	}
	return lines
}

func compare(tb testing.TB, path string, lines []string) {
	tb.Helper()
	got := strings.Join(lines, "")
	if flag.Lookup(updateFlag).Value.String() == "true" {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(got), 0o666)); err != nil {
			tb.Fatal(err)
		}
		return
	}
	stored, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		tb.Fatalf("%s does not exist; `go test -update` writes it", path)
	} else if err != nil {
		tb.Fatal(err)
	}
	if want := normalize(string(stored)); got != want {
		tb.Errorf("the tuples differ; `go test -update` accepts them\n%s", udiff.Unified(path, "tuples", want, got))
	}
}

// normalize undoes what git and editors do to a text file.
func normalize(text string) string {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	if text = strings.TrimRight(text, "\n"); text != "" {
		text += "\n"
	}
	return text
}
