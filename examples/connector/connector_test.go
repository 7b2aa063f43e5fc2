package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/connecttest"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func numberedLine(n int) Line { return Line{Text: fmt.Sprint("line ", n)} }

func TestInbox(t *testing.T) {
	connecttest.TestSource(t, func(t *testing.T) connecttest.Source[Line] {
		dir := t.TempDir()
		return connecttest.Source[Line]{
			Record: numberedLine,
			Add:    func(_ int, lines []Line) error { return addFile(dir, lines) },
			New: func(t *topo.Task, out *topo.Emitter[Line]) (topo.Spout, error) {
				return newInbox(t, out, dir)
			},
			Follows: true,
		}
	})
}

func TestOutbox(t *testing.T) {
	connecttest.TestSink(t, func(t *testing.T) connecttest.Sink[Line] {
		dir := t.TempDir()
		return connecttest.Sink[Line]{
			Record: numberedLine,
			New: func(t *topo.Task) (func(context.Context, Line) error, error) {
				writer, err := newOutbox(t, dir)
				return writer.Write, err
			},
			Published: func() ([]Line, error) { return readFiles(dir) },
		}
	})
}

// addFile names the file after its first line.
func addFile(dir string, lines []Line) error {
	var text []byte
	for _, line := range lines {
		text = fmt.Appendln(text, line.Text)
	}
	return writeAtomically(dir, lines[0].Text, text)
}

func readFiles(dir string) (lines []Line, err error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.txt"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(text)) {
			lines = append(lines, Line{Text: strings.TrimSuffix(line, "\n")})
		}
	}
	return lines, err
}

func TestEachRunCopiesWhatIsNew(t *testing.T) {
	a, checkpoints := &app{in: t.TempDir(), out: filepath.Join(t.TempDir(), "new")}, t.TempDir()
	var want []string
	for i, file := range []struct {
		text  string
		lines []string
	}{
		{"a\r\n\nno line end", []string{"a", "", "no line end"}},
		{"", nil},
		{strings.Repeat("caf\xe9\n", 2500), slices.Repeat([]string{"caf\xe9"}, 2500)},
	} {
		if err := writeAtomically(a.in, fmt.Sprint(i), []byte(file.text)); err != nil {
			t.Fatal(err)
		}
		if err := NewRelay(a).Run(t.Context(), topo.Checkpoints(checkpoints, time.Second), topo.UntilCaughtUp()); err != nil {
			t.Fatal(err)
		}
		lines, err := readFiles(a.out)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, line := range lines {
			got = append(got, line.Text)
		}
		want = append(want, file.lines...)
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Fatalf("after run %d the outbox has %q, want %q", i+1, got, want)
		}
	}
}

func TestTheDocsShowThisCode(t *testing.T) {
	read := func(paths ...string) (all string) {
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			all += string(text)
		}
		return all
	}
	code := read("relay.topo", "main.go", "inbox.go", "outbox.go", "connector_test.go")
	samples := regexp.MustCompile("(?s)```(?:go|topo)\n(.*?)```").FindAllStringSubmatch(read("../../docs/connectors.md"), -1)
	if len(samples) == 0 {
		t.Fatal("the page has no samples")
	}
	for _, sample := range samples {
		if !strings.Contains(code, sample[1]) {
			t.Errorf("this sample is not in the example:\n%s", sample[1])
		}
	}
}
