package golden

import (
	"bytes"
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/topoc-dev/topoc/internal/goflags"

	// The programs link these, so a change to them must void cached test results.
	_ "github.com/topoc-dev/topoc/runtime/topo"
	_ "github.com/topoc-dev/topoc/runtime/topoimpl"
)

func TestPrograms(t *testing.T) {
	if testing.Short() {
		t.Skip("builds programs")
	}
	const output = "output"
	cases := readCases(t, "programs", func(name string) bool { return name == output || strings.HasSuffix(name, "_topo.go") })
	module := newWorkspace(t)
	generated := map[string][]txtar.File{}
	for _, c := range cases {
		dir := filepath.Join(module, c.name)
		files, diagnostics := c.compile(t, dir)
		if diagnostics != "" {
			t.Fatalf("%s:\n%s", c.path, diagnostics)
		}
		writeFiles(t, dir, files...)
		generated[c.name] = files
	}

	bin := t.TempDir()
	run(t, module, "go", "build", "-o", bin, "./...")
	run(t, module, "go", "vet", "./...")
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			printed := run(t, bin, filepath.Join(bin, c.name))
			c.expect(t, append(generated[c.name], txtar.File{Name: output, Data: printed})...)
		})
	}
}

// newWorkspace returns the folder of a module that takes topoc from this checkout.
func newWorkspace(t *testing.T) string {
	t.Helper()
	checkout, err := filepath.Abs("..")
	must(t, err)
	dir := t.TempDir()
	t.Setenv("GOFLAGS", goflags.ForTests())
	t.Setenv("GOWORK", filepath.Join(dir, "go.work"))
	run(t, dir, "go", "mod", "init", "example.com/golden")
	run(t, dir, "go", "work", "init", ".", checkout)
	return dir
}

// run returns the standard output of a command that must succeed.
func run(t *testing.T, dir, name string, args ...string) []byte {
	t.Helper()
	ctx := t.Context()
	if deadline, ok := t.Deadline(); ok {
		// A program that hangs must not outlive the test binary.
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-5*time.Second))
		defer cancel()
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return out
}
