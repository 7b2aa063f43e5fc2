package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/topoc-dev/topoc/internal/compile"
)

type buildCmd struct {
	Dir    programDir `arg:"" optional:"" default:"." help:"The program's folder (default: the current one)."`
	Output string     `short:"o" required:"" placeholder:"FILE" help:"Where to write the binary."`
}

func (c *buildCmd) Run() error {
	if err := c.Dir.generate(); err != nil {
		return err
	}
	output, err := filepath.Abs(c.Output)
	if err != nil {
		return err
	}
	relay := newRelay()
	defer relay.stop()
	return c.Dir.build(relay, output, "CGO_ENABLED=0")
}

// A programDir is the folder of a main package.
type programDir string

// Validate is called by kong.
func (d programDir) Validate() error {
	info, err := os.Stat(string(d))
	if err == nil && !info.IsDir() || strings.HasSuffix(string(d), "...") {
		return fmt.Errorf("%s is not a folder; name the folder of one program", d)
	}
	return nil
}

func (d programDir) generate() error {
	result, err := sourceArgs{Paths: []string{string(d)}}.compile(compile.Request{})
	if err != nil {
		return err
	}
	if err := report(result.diags); err != nil {
		return err
	}
	if name := result.packages[0]; name != "main" {
		return fmt.Errorf("%s holds package %s, and only package main is a program", describe(string(d)), name)
	}
	return update(result.files)
}

// build runs the go command inside the folder, so that the folder's own module applies.
func (d programDir) build(relay *relay, output string, env ...string) error {
	cmd := exec.Command("go", "build", "-o", output, ".")
	cmd.Dir = string(d)
	cmd.Env = append(cmd.Environ(), env...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	err := relay.run(cmd)
	if _, failed := errors.AsType[exitCode](err); failed && !relay.signalled {
		return exitFailure // the go command has said why
	}
	return err
}
