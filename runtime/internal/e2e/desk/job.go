package desk

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// A Job is the working directory of one pass over an input, by as many processes as it takes.
type Job struct {
	Dir string

	t         testing.TB
	input     input
	published map[string]string // each output file, at the last CheckKept
}

// NewJob writes an input. Its processes go slowly until [Job.Hurry].
func NewJob(t testing.TB, random *rand.Rand) *Job {
	t.Helper()
	j := &Job{Dir: t.TempDir(), t: t, input: newInput(random), published: map[string]string{}}
	for f := range filesPerSource {
		j.write(fmt.Sprintf("prices-%d.jsonl", f), jsonLines(t, j.input.prices[f]))
		j.write(fmt.Sprintf("trades-%d.jsonl", f), jsonLines(t, j.input.trades[f]))
	}
	j.write(brakeFile, nil)
	return j
}

// Hurry lets the job run at full speed.
func (j *Job) Hurry() {
	j.t.Helper()
	j.must(os.Remove(filepath.Join(j.Dir, brakeFile)))
}

// CheckKept fails the test if an output file has lost any of what it had at the last call.
func (j *Job) CheckKept() {
	j.t.Helper()
	for _, name := range []string{rowsFile, lateFile} {
		text := j.read(name)
		if !strings.HasPrefix(text, j.published[name]) {
			j.t.Fatalf("rows that had appeared in %s are gone", name)
		}
		j.published[name] = text
	}
}

// CheckOutput fails the test unless the files are those of a plain computation. Only
// the order of the late trades is left open.
func (j *Job) CheckOutput() {
	j.t.Helper()
	j.CheckKept()
	rows, late := j.input.expected()
	j.match(rowsFile, slices.Collect(strings.Lines(j.read(rowsFile))), jsonLines(j.t, rows))
	j.match(lateFile, slices.Sorted(strings.Lines(j.read(lateFile))), slices.Sorted(slices.Values(jsonLines(j.t, late))))
}

func (j *Job) match(name string, got, want []string) {
	j.t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			j.t.Fatalf("%s has %d lines, want %d; line %d is\n%sin place of\n%s", name, len(got), len(want), i+1, got[i], want[i])
		}
	}
	if len(got) != len(want) || len(want) == 0 {
		j.t.Fatalf("%s has %d lines, want %d, and some", name, len(got), len(want))
	}
}

// Pending is what waits in the bolt watch, by one checkpoint.
type Pending struct {
	Checkpoint   uint64
	Held, Timers int
}

// PendingIn reads the checkpoint that a start from a folder would restore.
func PendingIn(t testing.TB, dir string) (p Pending) {
	t.Helper()
	folder, err := checkpoint.ReadFolder(dir)
	if err != nil {
		t.Fatal(err)
	}
	c, _, err := checkpoint.Latest(t.Context(), folder, slog.New(slog.DiscardHandler))
	if err != nil || c == nil {
		t.Fatalf("%s has no checkpoint to restore: %v", dir, err)
	}
	p.Checkpoint = c.ID
	for id, count := range c.Entries() {
		switch id.Component + ": " + id.State {
		case "watch: held Price", "watch: held Trade":
			p.Held += count
		case "watch: timer quiet":
			p.Timers += count
		}
	}
	return p
}

func jsonLines[T any](t testing.TB, tuples []T) (lines []string) {
	t.Helper()
	for _, tuple := range tuples {
		line, err := json.Marshal(tuple)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, string(line)+"\n")
	}
	return lines
}

func (j *Job) write(name string, lines []string) {
	j.t.Helper()
	j.must(os.WriteFile(filepath.Join(j.Dir, name), []byte(strings.Join(lines, "")), 0o600))
}

func (j *Job) read(name string) string {
	j.t.Helper()
	data, err := os.ReadFile(filepath.Join(j.Dir, name))
	if !errors.Is(err, fs.ErrNotExist) {
		j.must(err)
	}
	return string(data)
}

func (j *Job) must(err error) {
	j.t.Helper()
	if err != nil {
		j.t.Fatal(err)
	}
}
