package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/topoc-dev/topoc/internal/compile"
)

type generateCmd struct {
	Sources sourceArgs `embed:""`
	Check   bool       `help:"Write nothing; fail with a diff if the output is stale."`
}

func (c *generateCmd) Run() error {
	result, err := c.Sources.compile(compile.Request{})
	if err != nil {
		return err
	}
	if err := report(result.diags); err != nil {
		return err
	}
	if c.Check {
		return reportStale(result.files)
	}
	return update(result.files)
}

// reportStale prints a patch on standard output, and its reasons on standard error.
func reportStale(files []compile.File) error {
	var status error
	for _, file := range files {
		if !file.Stale() {
			continue
		}
		from, to, state := filepath.ToSlash(file.Path), filepath.ToSlash(file.Path), "is stale"
		switch {
		case file.Old == nil:
			from, state = "/dev/null", "is missing"
		case file.New == nil:
			to, state = "/dev/null", "has no source any more"
		}
		printDiff(from, to, file)
		fmt.Fprintf(os.Stderr, "topoc: %s %s; run topoc generate\n", file.Path, state)
		status = exitFailure
	}
	return status
}
