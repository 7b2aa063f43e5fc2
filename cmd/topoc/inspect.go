package main

import (
	"context"
	"errors"
	"os"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/checkpoint/inspect"
)

type inspectCmd struct {
	Dir        string       `arg:"" help:"A folder of checkpoints."`
	Checkpoint checkpointID `placeholder:"ID" help:"The checkpoint to print (default: the latest that is not damaged)."`
}

type checkpointID uint64

// Validate is called by kong, for a flag that was given.
func (id checkpointID) Validate() error {
	if id == 0 {
		return errors.New("checkpoint ids start at 1")
	}
	return nil
}

func (c *inspectCmd) Run() error {
	folder, err := checkpoint.ReadFolder(c.Dir)
	if err != nil {
		return err
	}
	return inspect.Print(context.Background(), os.Stdout, folder, uint64(c.Checkpoint))
}
