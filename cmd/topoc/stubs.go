package main

import (
	"fmt"
	"os"

	"github.com/topoc-dev/topoc/internal/compile"
)

type stubsCmd struct {
	Sources sourceArgs `embed:""`
}

func (c *stubsCmd) Run() error {
	result, err := c.Sources.compile(compile.Request{Stubs: true})
	if err != nil {
		return err
	}
	if err := report(result.diags); err != nil {
		return err
	}
	// Skeletons build only beside current output, but no file may be replaced.
	files := result.stubs
	for _, output := range result.files {
		switch {
		case output.Old == nil:
			files = append(files, output)
		case output.Stale():
			fmt.Fprintf(os.Stderr, "topoc: %s is stale; run topoc generate\n", output.Path)
		}
	}
	if err := create(files); err != nil {
		return err
	}
	for _, file := range files {
		fmt.Println(file.Path)
	}
	return nil
}
