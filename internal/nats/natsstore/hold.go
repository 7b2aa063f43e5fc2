package natsstore

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// A hold is an empty message among the objects, which asks the job to purge none up to a checkpoint.
// Nothing depends on it: a reader whose hold is passed over finds its checkpoint gone, and takes a newer one.
const (
	holdKind = "hold"
	// holdLife frees the objects if the reader is killed. It renews its hold long before.
	holdLife, holdRenewal = 2 * clockSlack, 10 * time.Second
)

var _ checkpoint.Holder = reader{}

// Hold implements [checkpoint.Holder].
func (r reader) Hold(ctx context.Context, id uint64) (release func()) {
	// A denial shows only as a timeout, during which the job would replace every checkpoint that is tried.
	if r.cannotHold.Load() {
		return func() {}
	}
	subject := r.chunkSubject(owner{id: id}.newName(holdKind))
	if err := r.mark(ctx, subject); err != nil {
		r.cannotHold.Store(true)
		r.log.Warn("the job could not be asked to keep the checkpoint that is being copied", "error", err)
		return func() {}
	}
	renewing, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for sleep(renewing, holdRenewal) == nil {
			_ = r.mark(renewing, subject) // the next try may succeed
		}
	}()
	return func() {
		stop()
		<-stopped
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.timeout)
		defer cancel()
		_ = r.objects.Purge(ctx, jetstream.WithPurgeSubject(subject)) // or else it expires
	}
}

// mark makes an empty message the only one on a subject.
func (b *Bucket) mark(ctx context.Context, subject string) error {
	return b.request(ctx, func(ctx context.Context) error {
		in, err := b.objects.Intake(ctx)
		if err != nil {
			return err
		}
		m := nats.NewMsg(in.Subject(subject))
		m.Header.Set(jetstream.MsgRollup, jetstream.MsgRollupSubject)
		_, err = b.js.PublishMsg(ctx, m)
		return err
	})
}

// newestHeld returns the highest id that a hold among the subjects names, or 0. It purges those that have expired.
func (b *Bucket) newestHeld(ctx context.Context, subjects []string) (id uint64, _ error) {
	for _, subject := range subjects {
		name := b.nameIn(subject)
		o, ok := ownerOf(name)
		if !ok || !strings.Contains(name, holdKind) {
			continue
		}
		m, err := b.message(ctx, subject, 1)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
		case time.Since(m.Time).Abs() < holdLife:
			id = max(id, o.id)
		default:
			err = b.purgeSubject(ctx, subject)
		}
		if err != nil {
			return 0, err
		}
	}
	if id == 0 {
		return 0, nil
	}
	// The job comes first, and its next checkpoint may be as large as all that is stored.
	in, err := b.intake(ctx)
	if err != nil || in.Free < in.Size/2 {
		return 0, err
	}
	return id, nil
}
