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

// Help is called by kong.
func (lspCmd) Help() string {
	return `An editor starts this command, and speaks the Language Server Protocol on its
standard input and output.

Example, for Neovim:

  vim.lsp.config('topoc', { cmd = { 'topoc', 'lsp' }, filetypes = { 'topo' } })`
}

func (lspCmd) Run() error { return lsp.Serve(context.Background(), os.Stdin, os.Stdout) }
