package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/topoc-dev/topoc/bench/workload/wordcount"
)

// A text is the word count's input.
type text struct {
	name      string
	path      string // a copy, for other processes
	lines     []string
	reference wordcount.Reference
}

// loadText prefers the King James Bible, and makes a text up where there is none.
func (e *env) loadText() (t text, err error) {
	t.name, t.path = "a synthetic text", filepath.Join(e.scratch, "text.txt")
	if !e.tiny {
		if t.lines, err = wordcount.Bible(); err == nil {
			t.name = "the King James Bible"
		} else {
			t.name += fmt.Sprintf(" (%v)", err)
		}
	}
	if t.lines == nil {
		t.lines = wordcount.Synthetic(sized(e, 31_000, 300))
	}
	t.reference = wordcount.NewReference(t.lines)
	return t, os.WriteFile(t.path, []byte(strings.Join(t.lines, "\n")), 0o666)
}

func readLines(path string) ([]string, error) {
	all, err := os.ReadFile(path)
	return strings.Split(string(all), "\n"), err
}
