package natsstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/nats/bucket"
	"github.com/topoc-dev/topoc/internal/nats/natserr"
)

// ErrNoJob is wrapped by the error of [Read] for a job that has no buckets.
var ErrNoJob = errors.New("no job of that name keeps checkpoints there")

// Read opens a job's checkpoints for reading only, whichever epoch runs. It writes nothing, but for a hold.
func Read(ctx context.Context, js jetstream.JetStream, job string, log *slog.Logger) (checkpoint.Store, error) {
	b := &Bucket{js: js, job: job, log: log, limits: defaultLimits}
	// A name that is mistyped should not take as long to refuse as an election takes.
	var absence error
	err := b.request(ctx, func(ctx context.Context) (err error) {
		if b.objects, err = bucket.FindObjects(ctx, js, b.objectBucket()); err == nil {
			b.pointers, err = js.KeyValue(ctx, b.pointerBucket())
		}
		switch {
		case natserr.IsJetStreamOff(err):
			absence = fmt.Errorf("no JetStream answers this account; check the server and the domain: %w", err)
		case isVanished(err):
			absence = ErrNoJob
		default:
			return err
		}
		return nil
	})
	if err := errors.Join(err, absence); err != nil {
		return nil, fmt.Errorf("opening %s: %w", b, err)
	}
	return reader{&store{b, math.MaxUint64}}, nil
}

// A reader takes an object that it does not find for missing. Its user tells
// damage from pruning, by whether the checkpoint is still listed.
type reader struct{ *store }

func (r reader) latest(ctx context.Context) (p pointer, err error) {
	err = r.request(ctx, func(ctx context.Context) (err error) {
		p, err = r.read(ctx)
		return err
	})
	return p, err
}

func (r reader) Complete(ctx context.Context) ([]uint64, error) {
	p, err := r.latest(ctx)
	return p.ids(), err
}

func (r reader) Progress(ctx context.Context) (checkpoint.Progress, error) {
	p, err := r.latest(ctx)
	return p.Progress, err
}

func (r reader) Manifest(ctx context.Context, id uint64) ([]byte, error) {
	p, err := r.latest(ctx)
	if err != nil {
		return nil, err
	}
	e, _ := p.find(id)
	return r.Part(ctx, id, e.Manifest)
}

func (r reader) Part(ctx context.Context, id uint64, name string) ([]byte, error) {
	if o, ok := ownerOf(name); !ok || o.id != id {
		return nil, fs.ErrNotExist
	}
	return r.getOnce(ctx, name, nil)
}

func (r reader) File(ctx context.Context, _ uint64, name string, buffer []byte) ([]byte, error) {
	if !isSharedObject(name) {
		return nil, fs.ErrNotExist
	}
	return r.getOnce(ctx, name, buffer)
}
