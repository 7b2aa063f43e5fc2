package main

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/nats/stored"
)

// natsFlags name the checkpoints of a job in NATS, in place of a folder.
type natsFlags struct {
	URL    string `name:"nats" placeholder:"URL" group:"NATS" help:"Read a job's checkpoints from these NATS servers, separated by commas."`
	Name   string `name:"job" placeholder:"NAME" group:"NATS" help:"The job's -job, or else its topology's name."`
	Domain string `name:"nats-domain" placeholder:"DOMAIN" group:"NATS" help:"The JetStream domain (default: the server's own)."`

	User     string `name:"nats-user" placeholder:"USER" group:"NATS" help:"Log in as this user (default: $NATS_USER)."`
	Password string `name:"nats-password" placeholder:"PASSWORD" group:"NATS" help:"The user's password (default: $NATS_PASSWORD)."`
	Token    string `name:"nats-token" placeholder:"TOKEN" group:"NATS" help:"Log in with this token (default: $NATS_TOKEN)."`
	Creds    string `name:"nats-creds" placeholder:"FILE" group:"NATS" help:"Log in with this credentials file (default: $NATS_CREDS)."`
	NKey     string `name:"nats-nkey" placeholder:"FILE" group:"NATS" help:"Log in with the nkey seed in this file (default: $NATS_NKEY)."`
	CA       string `name:"nats-ca" placeholder:"FILE" group:"NATS" help:"Trust these certificate authorities (default: $NATS_CA)."`
	Cert     string `name:"nats-cert" placeholder:"FILE" group:"NATS" help:"Show this client certificate (default: $NATS_CERT)."`
	Key      string `name:"nats-key" placeholder:"FILE" group:"NATS" help:"The client certificate's private key (default: $NATS_KEY)."`
}

// checkPlace makes sure that the command line names either a folder or a job in NATS.
func (f natsFlags) checkPlace(dir string) error {
	switch {
	case f == natsFlags{} && dir == "":
		return errors.New("expected a folder of checkpoints, or --nats and --job")
	case f == natsFlags{}:
		return nil
	case f.URL == "" || f.Name == "":
		return errors.New("reading from NATS takes both --nats and --job")
	case dir != "":
		return errors.New("expected either a folder or --nats, and not both")
	}
	return nil
}

// openPlace opens the checkpoints of a folder, of a savepoint or, if the flags name one, of a job in NATS.
func (f natsFlags) openPlace(ctx context.Context, dir string) (stored.Checkpoints, error) {
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	if f.URL != "" {
		return stored.InNATS(ctx, stored.Job(f), log)
	}
	return stored.InFolder(ctx, dir, log)
}

// maxMoves is how often a folder's run with -workers may end or change its files during one reading.
const maxMoves = 5

// readPlace calls read with a place that it has opened, and again if the checkpoints have moved meanwhile.
func readPlace[T any](ctx context.Context, f natsFlags, dir string, read func(context.Context, checkpoint.Store) (T, error)) (result T, err error) {
	for moves := 0; ; moves++ {
		var from stored.Checkpoints
		if from, err = f.openPlace(ctx, dir); err == nil {
			result, err = read(ctx, from.Store)
			from.Close()
		}
		// A server that is out of reach may be running, as one of the first release is, and tear the copy of its files.
		isTorn := errors.Is(err, checkpoint.ErrDamaged) && checkpoint.HasWorkersDir(dir)
		if dir == "" || !stored.HaveMoved(err) && !isTorn || moves == maxMoves {
			return result, err
		}
	}
}
