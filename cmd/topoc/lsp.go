package main

import (
	"context"
	"os"

	"github.com/topoc-dev/topoc/internal/lsp"
)

type lspCmd struct {
	// Some editors pass this to every server.
	Stdio bool `hidden:""`
}

func (lspCmd) Run() error { return lsp.Serve(context.Background(), os.Stdin, os.Stdout) }
