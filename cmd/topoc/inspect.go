package main

import (
	"context"
	"errors"
	"os"

	"github.com/topoc-dev/topoc/internal/checkpoint/inspect"
)

type inspectCmd struct {
	Dir        string       `arg:"" optional:"" help:"A folder of checkpoints, or a savepoint. Leave it out with --nats."`
	Checkpoint checkpointID `placeholder:"ID" help:"The checkpoint to print (default: the latest that is not damaged)."`

	NATS natsFlags `embed:""`
}

// Validate is called by kong.
func (c *inspectCmd) Validate() error { return c.NATS.checkPlace(c.Dir) }

type checkpointID uint64

// Validate is called by kong, for a flag that was given.
func (id checkpointID) Validate() error {
	if id == 0 {
		return errors.New("checkpoint ids start at 1")
	}
	return nil
}

func (c *inspectCmd) Run() error {
	from, err := c.NATS.openPlace(context.Background(), c.Dir)
	if err != nil {
		return err
	}
	defer from.Close()
	return inspect.Print(context.Background(), os.Stdout, from.Store, uint64(c.Checkpoint))
}
