package eventtime

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	sample = regexp.MustCompile("(?s)```(?:go|topo)\n(.*?)```")
	// A transcript is a block of commands, each with what it prints.
	transcript = regexp.MustCompile("(?s)```text\n\\$ cd examples/eventtime/(\\w+)\n\\$ (.*?)```")
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}

func readPages(t *testing.T) string {
	t.Helper()
	return read(t, "../../docs/time.md") + read(t, "../../docs/windows.md")
}

func TestPagesQuoteThePrograms(t *testing.T) {
	var sources []string
	for _, path := range slices.Concat(glob(t, "*/*.topo"), glob(t, "*/main*.go"), glob(t, "../shop/*.topo"), glob(t, "../percentiles/*")) {
		sources = append(sources, read(t, path))
	}
	samples := sample.FindAllStringSubmatch(readPages(t), -1)
	if len(samples) == 0 {
		t.Error("the pages have no samples")
	}
	for _, s := range samples {
		if !slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, s[1]) }) {
			t.Errorf("no program has this sample:\n%s", s[1])
		}
	}
}

func TestPagesShowWhatTheProgramsPrint(t *testing.T) {
	if testing.Short() {
		t.Skip("builds programs")
	}
	bin := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", bin, "./...").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	transcripts := transcript.FindAllStringSubmatch(readPages(t), -1)
	if want := len(glob(t, "*/main.go")); len(transcripts) != want {
		t.Errorf("the pages run %d programs of %d", len(transcripts), want)
	}
	for _, match := range transcripts {
		name := match[1]
		for step := range strings.SplitSeq(match[2], "$ ") {
			command, want, _ := strings.Cut(step, "\n")
			if got := perform(t, name, filepath.Join(bin, name), command); got != want {
				t.Errorf("in %s, %s prints\n%sand the page has\n%s", name, command, got, want)
			}
		}
	}
}

// perform returns the standard output of `cat FILE` or `go run . ARGS`.
func perform(t *testing.T, dir, program, command string) string {
	t.Helper()
	if path, ok := strings.CutPrefix(command, "cat "); ok {
		return read(t, filepath.Join(dir, path))
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, strings.Fields(strings.TrimPrefix(command, "go run ."))...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("in %s, %s: %v\n%s", dir, command, err, &stderr)
	}
	return string(out)
}
