// Package natsstore keeps a job's checkpoints in JetStream. Parts and manifests
// are objects whose names are never used again, and one key, changed only by
// compare-and-set, says which of them count and which epoch may write.
// docs/checkpoint-format.md describes what is stored.
package natsstore

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"sync/atomic"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/nats/bucket"
)

// pointerSize is what the pointer's bucket reserves in an account that demands a size.
const pointerSize = 64 << 10

var safeJob = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)

// A Bucket holds the checkpoints of one job. Its methods may be called concurrently.
type Bucket struct {
	js  jetstream.JetStream
	job string
	log *slog.Logger
	limits

	objects  bucket.Objects
	pointers jetstream.KeyValue

	fenced atomic.Pointer[uint64] // the epoch that this process fenced last
	seen   atomic.Uint64          // the newest revision of the pointer that it knows of

	cannotHold atomic.Bool // a reader's hold has failed
}

// Open creates the job's buckets, unless they exist.
func Open(ctx context.Context, maker bucket.Maker, job string, site bucket.Site) (*Bucket, error) {
	if !safeJob.MatchString(job) {
		return nil, fmt.Errorf("the job name %q may have only letters, digits, - and _", job)
	}
	b := &Bucket{js: maker.JS, job: job, log: maker.Log, limits: defaultLimits}
	// The small bucket comes first, since the large one may reserve all that is left.
	err := b.request(ctx, func(ctx context.Context) (err error) {
		if b.pointers, _, err = maker.KeyValue(ctx, b.pointerBucket(), 0, pointerSize); err != nil {
			return err
		}
		b.objects, err = maker.Objects(ctx, b.objectBucket(), site)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", b, err)
	}
	return b, nil
}

func (b *Bucket) objectBucket() string  { return "topoc-checkpoints-" + b.job }
func (b *Bucket) pointerBucket() string { return "topoc-latest-" + b.job }
func (b *Bucket) objectStream() string  { return "OBJ_" + b.objectBucket() }
func (b *Bucket) pointerStream() string { return "KV_" + b.pointerBucket() }

// Streams returns the names of the streams that hold the checkpoints.
func (b *Bucket) Streams() []string { return []string{b.objectStream(), b.pointerStream()} }

func (b *Bucket) String() string { return "the NATS bucket " + b.objectBucket() }

// Fence refuses the writes of older epochs from now on. It fails with
// [ErrFenced] if a newer epoch has done so.
func (b *Bucket) Fence(ctx context.Context, epoch uint64) error {
	_, err := b.update(ctx, func(p *pointer) error {
		if p.Epoch > epoch {
			return p.allows(epoch)
		}
		p.Epoch, p.Open = epoch, false
		return nil
	})
	if err != nil {
		return fmt.Errorf("claiming %s: %w", b, err)
	}
	b.fenced.Store(&epoch)
	return nil
}

// Store returns the checkpoints as an epoch sees them. On the Bucket that fenced
// the epoch it ends the time for [Bucket.Import]. On any other it waits for that,
// so that all workers start from the same checkpoint.
func (b *Bucket) Store(ctx context.Context, epoch uint64) (checkpoint.Store, error) {
	var err error
	if fenced := b.fenced.Load(); fenced != nil && *fenced == epoch {
		_, err = b.update(ctx, func(p *pointer) error {
			p.Open = true
			return p.allows(epoch)
		})
	} else {
		err = b.awaitOpen(ctx, epoch)
	}
	if err != nil {
		return nil, fmt.Errorf("opening %s for epoch %d: %w", b, epoch, err)
	}
	return &store{b, epoch}, nil
}

func (b *Bucket) awaitOpen(ctx context.Context, epoch uint64) error {
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		var p pointer
		err := b.request(ctx, func(ctx context.Context) (err error) {
			p, err = b.read(ctx)
			return err
		})
		switch {
		case err != nil:
			return err
		case p.Epoch > epoch, p.Epoch == epoch && p.Open:
			return p.allows(epoch)
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}
