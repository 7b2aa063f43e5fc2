package ledger

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The files that a job writes in its working directory.
const (
	EntriesFile = "entries.jsonl"
	TotalsFile  = "totals.csv"
)

var outputFiles = []string{EntriesFile, TotalsFile}

// Output follows the files of one job, across its processes.
type Output struct {
	t         testing.TB
	dir       string
	published map[string]string // each file, at the last CheckKept
}

// NewOutput returns the output of a job that runs in dir.
func NewOutput(t testing.TB, dir string) *Output {
	return &Output{t: t, dir: dir, published: map[string]string{}}
}

// Read returns the text of a file, which may not be there yet.
func (o *Output) Read(name string) string {
	data, err := os.ReadFile(filepath.Join(o.dir, name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		o.t.Error(err)
	}
	return string(data)
}

// CheckKept returns an error if a file has lost any of what it had at the last call.
func (o *Output) CheckKept() error {
	for _, name := range outputFiles {
		text := o.Read(name)
		if !strings.HasPrefix(text, o.published[name]) {
			return fmt.Errorf("rows that had appeared in %s are gone", name)
		}
		o.published[name] = text
	}
	return nil
}

// Rows returns the rows of all the files.
func (o *Output) Rows() (rows Results) {
	for _, name := range outputFiles {
		for row := range strings.Lines(o.Read(name)) {
			rows = append(rows, name+": "+strings.TrimRight(row, "\r\n"))
		}
	}
	return rows
}
