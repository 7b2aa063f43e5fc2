package main

import (
	"context"
	"os"

	"github.com/topoc-dev/topoc/codegen"
	"github.com/topoc-dev/topoc/internal/compile"
)

type graphCmd struct {
	File   string `arg:"" help:"A .topo file."`
	Format string `enum:"mermaid,dot" default:"mermaid" placeholder:"mermaid|dot" help:"The language of the picture (default: mermaid)."`
}

func (c *graphCmd) Run() error {
	if _, err := stat(c.File); err != nil {
		return err
	}
	topology, diags, err := compile.Topology(context.Background(), c.File)
	if err != nil {
		return err
	}
	if err := report(diags); err != nil {
		return err
	}
	draw := codegen.Mermaid
	if c.Format == "dot" {
		draw = codegen.DOT
	}
	_, err = os.Stdout.Write(draw(topology))
	return err
}
