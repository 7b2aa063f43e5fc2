package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

type runCmd struct {
	Dir programDir `arg:"" optional:"" default:"." help:"The program's folder (default: the current one)."`

	args []string // those after "--"
}

func (c *runCmd) Run() error {
	if err := c.Dir.generate(); err != nil {
		return err
	}
	// From here on a signal must not end topoc before it has cleaned up.
	relay := newRelay()
	defer relay.stop()
	temp, err := os.MkdirTemp("", "topoc-run-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(temp) }()

	binary, err := c.binaryIn(temp)
	if err != nil {
		return err
	}
	if err := c.Dir.build(relay, binary); err != nil {
		return err
	}
	if relay.signalled {
		return exitFailure
	}
	program := exec.Command(binary, c.args...)
	program.Stdin, program.Stdout, program.Stderr = os.Stdin, os.Stdout, os.Stderr
	return relay.run(program)
}

// binaryIn names the binary after its folder, as the program's usage message shows it.
func (c *runCmd) binaryIn(temp string) (string, error) {
	dir, err := filepath.Abs(string(c.Dir))
	if err != nil {
		return "", err
	}
	name := filepath.Base(dir)
	if !filepath.IsLocal(name) {
		name = "program" // the root folder has no name
	}
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Abs(filepath.Join(temp, name))
}
