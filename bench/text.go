package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"github.com/topoc-dev/topoc/bench/workload/wordcount"
)

// A text is the word count's input.
type text struct {
	name, path string
	lines      []string
	reference  wordcount.Reference
}

// loadText prefers the King James Bible, and makes a text up where there is none.
func (e *env) loadText() (t text, err error) {
	t.name = "a synthetic text"
	if !e.tiny {
		if t.path, err = runScript("text"); err == nil {
			t.name = "the King James Bible"
		} else {
			t.name += fmt.Sprintf(" (%v)", err)
		}
	}
	if t.path == "" {
		t.path = filepath.Join(e.scratch, "text.txt")
		if err := os.WriteFile(t.path, syntheticText(sized(e, 31_000, 300)), 0o666); err != nil {
			return t, err
		}
	}
	t.lines, err = readLines(t.path)
	t.reference = wordcount.NewReference(t.lines)
	return t, err
}

// syntheticText has a few frequent short words and many rare long ones, like prose.
func syntheticText(lines int) []byte {
	const wordsPerLine = 25
	ranks := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 30_000)
	var b []byte
	for range lines {
		for range wordsPerLine {
			b = append(strconv.AppendUint(b, ranks.Uint64(), 8), ' ')
		}
		b[len(b)-1] = '\n'
	}
	return b
}

func readLines(path string) ([]string, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	var lines []string
	s := bufio.NewScanner(f)
	for s.Scan() {
		lines = append(lines, s.Text())
	}
	return lines, s.Err()
}
