package natsstore

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

const (
	// barrierName ends the subject of an empty message that only a real leader can store.
	barrierName = "barrier"
	// An object that claims more than trustedSize is checked against the stream's size first.
	trustedSize = 5 << 20
)

func isDamage(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, checkpoint.ErrDamaged)
}

// get reads an object of a complete checkpoint. A report of damage would send one
// worker back to an earlier checkpoint than the others, so it is made sure of:
// a stopping server or a deposed leader also finds nothing.
func (b *Bucket) get(ctx context.Context, id uint64, name string, buffer []byte) ([]byte, error) {
	data, err := b.getOnce(ctx, name, buffer)
	if !isDamage(err) {
		return data, err
	}
	if err := b.mark(ctx, b.chunkSubject(barrierName)); err != nil {
		return nil, err
	}
	if data, err = b.getOnce(ctx, name, buffer); !isDamage(err) {
		return data, err
	}
	p, updateErr := b.update(ctx, func(*pointer) error { return nil })
	if updateErr != nil {
		return nil, updateErr
	}
	if _, listed := p.find(id); !listed {
		return nil, fmt.Errorf("%w, and has removed checkpoint %d", ErrFenced, id)
	}
	return nil, err
}

// getOnce asks the leader for one chunk after another. The client's Get would read
// from any replica, and wait for a missing chunk until it times out.
func (b *Bucket) getOnce(ctx context.Context, name string, buffer []byte) ([]byte, error) {
	info, err := b.objectInfo(ctx, name)
	if err != nil {
		return nil, err
	}
	if info.Size > math.MaxInt {
		return nil, fmt.Errorf("its %d bytes are too many for this machine", info.Size)
	}
	data := slices.Grow(buffer, int(info.Size))
	for next := uint64(1); uint64(len(data)) < info.Size; {
		chunk, err := b.message(ctx, b.chunkSubject(info.NUID), next)
		if err != nil {
			return nil, err
		}
		data, next = append(data, chunk.Data...), chunk.Sequence+1
	}
	digest := sha256.New()
	digest.Write(data)
	if jetstream.GetObjectDigestValue(digest) != info.Digest {
		return nil, fmt.Errorf("it is %w: its digest does not match", checkpoint.ErrDamaged)
	}
	return data, nil
}

func (b *Bucket) objectInfo(ctx context.Context, name string) (jetstream.ObjectInfo, error) {
	var info jetstream.ObjectInfo
	meta, err := b.message(ctx, b.metaSubject(name), 1)
	switch {
	case err != nil:
		return info, err
	case json.Unmarshal(meta.Data, &info) != nil:
		return info, fmt.Errorf("it is %w: its description is not JSON", checkpoint.ErrDamaged)
	case info.Deleted:
		return info, fs.ErrNotExist
	case info.Size <= trustedSize:
		return info, nil
	}
	return info, b.request(ctx, func(ctx context.Context) error {
		stream, err := b.objects.Info(ctx)
		if err == nil && info.Size > stream.State.Bytes {
			return fmt.Errorf("it is %w: the bucket holds less than its %d bytes", checkpoint.ErrDamaged, info.Size)
		}
		return err
	})
}

// message returns the first one on a subject from a sequence number on.
func (b *Bucket) message(ctx context.Context, subject string, from uint64) (m *jetstream.RawStreamMsg, err error) {
	err = b.request(ctx, func(ctx context.Context) (err error) {
		m, err = b.objects.GetMsg(ctx, from, jetstream.WithGetMsgSubject(subject))
		return err
	})
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, fs.ErrNotExist
	}
	return m, err
}
