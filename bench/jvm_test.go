package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestPeersWithoutTheirToolsAreSkipped(t *testing.T) {
	bin := t.TempDir()
	install := func(name, as string) {
		t.Helper()
		path, err := exec.LookPath(name)
		if err == nil {
			err = os.Symlink(path, filepath.Join(bin, as))
		}
		if err != nil {
			t.Skip(err)
		}
	}
	for _, name := range []string{"bash", "cat", "cksum", "cut", "dirname", "mkdir"} {
		install(name, name)
	}
	t.Setenv("PATH", bin)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	opts, err := parseFlags([]string{"-storm=false"})
	if err != nil {
		t.Fatal(err)
	}
	wantSkipped := func(p peer, want string) {
		t.Helper()
		e := &env{options: opts}
		c := e.jvmSumming(p, "pipe")
		results, err := measure{}.interleave([]contender{c}, opts)
		if err != nil {
			t.Fatal(err)
		}
		if got := string(results[c.name].skipped); !strings.Contains(got, want) {
			t.Errorf("%s was skipped for %q, want %q", p, got, want)
		}
	}
	wantSkipped(storm, "-storm=false")
	wantSkipped(flink, "javac is not installed")
	install("cat", "javac")
	wantSkipped(jet, "mvn is not installed")
}
