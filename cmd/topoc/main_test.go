package main

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/topoc-dev/topoc/internal/goflags"
)

var updateScripts = flag.Bool("update", false, "rewrite the files that scripts compare output with")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"topoc": main})
}

// smallSource is a valid topology, which scripts copy from $SMALL.
const smallSource = `topology small

stream Number { n long }

spout src { out Number }
bolt sink { in Number by shuffle }
`

func TestScripts(t *testing.T) {
	shared := scriptEnv(t)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		UpdateScripts:       *updateScripts,
		Setup: func(env *testscript.Env) error {
			env.Vars = slices.Concat(env.Vars, shared)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":    exits,
			"entries":  entries,
			"samefile": sameFile,
			"truncate": truncate,
		},
	})
}

// scriptEnv lets scripts share the caller's Go caches. Every module is
// downloaded first, so that the scripts themselves need no network.
func scriptEnv(t *testing.T) []string {
	t.Helper()
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	small := filepath.Join(t.TempDir(), "small.topo")
	if err := os.WriteFile(small, []byte(smallSource), 0o666); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("go", "mod", "download").CombinedOutput(); err != nil {
		t.Fatalf("go mod download: %v\n%s", err, out)
	}
	out, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPATH", "GOROOT", "CGO_ENABLED").Output()
	if err != nil {
		t.Fatal(err)
	}
	var inherited map[string]string
	if err := json.Unmarshal(out, &inherited); err != nil {
		t.Fatal(err)
	}
	env := []string{
		"CHECKOUT=" + checkout, "SMALL=" + small,
		"GOPROXY=off", "GOTOOLCHAIN=local", "GOFLAGS=" + goflags.ForTests(), "GOGC=400", "GORACE=atexit_sleep_ms=0",
		// For the scripts that move modules, which are then compiled anew.
		`UNOPTIMIZED="-gcflags=github.com/...=-N -l -dwarf=false" "-gcflags=golang.org/...=-N -l -dwarf=false" "-gcflags=go.lsp.dev/...=-N -l -dwarf=false"`,
	}
	for name, value := range inherited {
		env = append(env, name+"="+value)
	}
	return env
}

func wantArgs(ts *testscript.TestScript, ok bool, usage string) {
	if !ok {
		ts.Fatalf("usage: %s", usage)
	}
}

// exits runs a command that must end with the given exit code.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	wantArgs(ts, !negated && len(args) >= 2, "exits CODE COMMAND [ARG...]")
	err := ts.Exec(args[1], args[2:]...)
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
}

// entries checks that a folder holds exactly the given names.
func entries(ts *testscript.TestScript, negated bool, args []string) {
	wantArgs(ts, !negated && len(args) >= 1, "entries DIR [NAME...]")
	found, err := os.ReadDir(ts.MkAbs(args[0]))
	ts.Check(err)
	var names []string
	for _, entry := range found {
		names = append(names, entry.Name())
	}
	if want := slices.Sorted(slices.Values(args[1:])); !slices.Equal(names, want) {
		ts.Fatalf("%s holds %v, want %v", args[0], names, want)
	}
}

// sameFile runs a command, and checks whether it left a file in place.
func sameFile(ts *testscript.TestScript, negated bool, args []string) {
	wantArgs(ts, len(args) >= 2, "[!] samefile FILE COMMAND [ARG...]")
	path := ts.MkAbs(args[0])
	link := path + ".link"
	ts.Check(os.Link(path, link))
	ts.Check(ts.Exec(args[1], args[2:]...))
	before, err := os.Stat(link)
	ts.Check(err)
	after, err := os.Stat(path)
	ts.Check(err)
	if same := os.SameFile(before, after); same == negated {
		ts.Fatalf("%s is the same file: %v", args[0], same)
	}
	ts.Check(os.Remove(link))
}

// truncate sets a file's size, which takes no room on most file systems.
func truncate(ts *testscript.TestScript, negated bool, args []string) {
	wantArgs(ts, !negated && len(args) == 2, "truncate FILE BYTES")
	size, err := strconv.ParseInt(args[1], 0, 64)
	ts.Check(err)
	ts.Check(os.Truncate(ts.MkAbs(args[0]), size))
}
