package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const runMain = "WORDCOUNT_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(runMain) != "" {
		main()
	}
	os.Exit(m.Run())
}

func command(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), runMain+"=1")
	return cmd
}

func TestCommand(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"a": "\ufeffb a\r\n\tc  b", "b": "\xff\xfea\x00 \x00b\x00"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	a, b := filepath.Join(dir, "a"), filepath.Join(dir, "b")
	for name, test := range map[string]struct {
		args        []string
		stdin, want string
	}{
		"files":       {args: []string{a, b}, want: "3\tb\n2\ta\n1\tc\n"},
		"two readers": {args: []string{"-parallelism", "lines=2", a, b}, want: "3\tb\n2\ta\n1\tc\n"},
		"no input":    {},
		"a long line": {stdin: strings.Repeat("y"+strings.Repeat(" ", 98)+"x ", 50_000), want: "50000\tx\n50000\ty\n"},
	} {
		cmd := command(t, test.args...)
		cmd.Stdin = strings.NewReader(test.stdin)
		if got, err := cmd.Output(); err != nil || string(got) != test.want {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, test.want)
		}
	}
}

func TestMissingFile(t *testing.T) {
	cmd := command(t, "absent.txt")
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), "absent.txt") {
		t.Errorf("%v: %s", cmd.ProcessState, out)
	}
}

func TestInterruptWhileWaitingForInput(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send a process an interrupt")
	}
	cmd := command(t)
	var stdout strings.Builder
	cmd.Stdout = &stdout
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	// More than a pipe holds, so the write returns only once the program reads.
	if _, err := io.WriteString(stdin, "seen\n"+strings.Repeat(strings.Repeat(" ", 1023)+"\n", 2048)); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err != nil || stdout.String() != "1\tseen\n" {
		t.Errorf("got %q and %v", &stdout, err)
	}
}
