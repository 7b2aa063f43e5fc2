package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// linear is the goal for the time that ten times the source takes.
var linear = atMost(12).meaning("linear")

// buildTopoc returns the path of the command, so that the go command is not timed with it.
func buildTopoc() (string, error) {
	path, err := output(exec.Command("go", "tool", "-n", "topoc"))
	return strings.TrimSpace(path), err
}

// writeSource puts a topology in a folder of its own, and returns the file's path.
func (e *env) writeSource(source string) (string, error) {
	dir, err := os.MkdirTemp(e.scratch, "source")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "large.topo")
	return path, os.WriteFile(path, []byte("topology large\n\n"+source), 0o666)
}

// timeCommand returns the milliseconds that a command took, and what it printed.
func timeCommand(name string, args ...string) (float64, string, error) {
	start := time.Now()
	out, err := output(exec.Command(name, args...))
	return milliseconds(time.Since(start)), out, err
}
