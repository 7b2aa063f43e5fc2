package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

type savepointCmd struct {
	Dir string `arg:"" optional:"" help:"A folder of checkpoints. Leave it out with --nats."`
	Out string `arg:"" optional:"" help:"The folder to create."`

	NATS natsFlags `embed:""`
}

// Validate is called by kong, which takes a single argument for the first.
func (c *savepointCmd) Validate() error {
	if c.Out == "" && c.NATS != (natsFlags{}) {
		c.Dir, c.Out = "", c.Dir
	}
	if c.Out == "" {
		return errors.New("expected DIR OUT, or --nats URL --job NAME OUT")
	}
	return c.NATS.checkPlace(c.Dir)
}

func (c *savepointCmd) Run() error {
	// A signal must not end topoc before it has removed a partial copy.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	taken, err := readPlace(ctx, c.NATS, c.Dir, func(ctx context.Context, s checkpoint.Store) (checkpoint.Taken, error) {
		return checkpoint.TakeSavepoint(ctx, s, c.Out)
	})
	if err != nil {
		return err
	}
	if taken.Newer != 0 {
		fmt.Fprintf(os.Stderr, "topoc: checkpoint %d is newer, but its commits are not known to be done\n", taken.Newer)
	}
	fmt.Printf("%s is the savepoint %s, of checkpoint %d at %s\n", c.Out, taken.Savepoint.ID, taken.ID, taken.Time.Format(time.RFC3339))
	return nil
}
