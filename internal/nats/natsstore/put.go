package natsstore

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/nats/bucket"
)

const (
	maxChunk = 128 << 10
	// What one writer has in flight. A hundred of them fit a stream's inbound queue.
	windowBytes, windowChunks = 1 << 20, 64
)

// put stores an object and returns its name. Each try has a new name, since the
// chunks of a failed one may still arrive.
func (s *store) put(ctx context.Context, id uint64, kind string, data [][]byte) (name string, err error) {
	in, err := s.makeRoom(ctx, data)
	if err != nil {
		return "", err
	}
	err = s.retry(ctx, func() error {
		name = owner{id, s.epoch}.newName(kind)
		return s.putOnce(ctx, in, name, data)
	})
	if isFull(err) {
		return "", s.full(in)
	}
	return name, err
}

func chunkSize(in bucket.Intake) int { return int(max(1, min(maxChunk, in.MessageSize))) }

// putOnce writes the object store's layout without the client's Put. That has up
// to 500 MiB in flight, and during an election resends chunks out of order, from
// a buffer that it has filled again.
func (b *Bucket) putOnce(ctx context.Context, in bucket.Intake, name string, data [][]byte) error {
	publisher, err := jetstream.New(b.js.Conn(), jetstream.WithPublishAsyncTimeout(b.timeout))
	if err != nil {
		return err
	}
	defer publisher.CleanupPublisher()
	size := chunkSize(in)
	w := pipeline{publisher: publisher, window: min(windowChunks, windowBytes/size)}
	info := jetstream.ObjectInfo{
		ObjectMeta: jetstream.ObjectMeta{Name: name, Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(size)}},
		Bucket:     b.objectBucket(), NUID: name,
	}
	source, chunk, digest := concatenate(data), make([]byte, size), sha256.New()
	for {
		n, _ := io.ReadFull(source, chunk) // fails only at the end
		if n == 0 {
			break
		}
		if err := w.publish(ctx, in.Subject(b.chunkSubject(name)), chunk[:n]); err != nil {
			return err
		}
		digest.Write(chunk[:n])
		info.Size += uint64(n)
		info.Chunks++
	}
	info.Digest = jetstream.GetObjectDigestValue(digest)
	meta, err := json.Marshal(info)
	if err != nil {
		return err
	}
	if err := w.publish(ctx, in.Subject(b.metaSubject(name)), meta); err != nil {
		return err
	}
	return w.drain(ctx, 0)
}

func concatenate(data [][]byte) io.Reader {
	readers := make([]io.Reader, len(data))
	for i, d := range data {
		readers[i] = bytes.NewReader(d)
	}
	return io.MultiReader(readers...)
}

// A pipeline publishes ahead of the acknowledgements, and checks that every
// message was stored, in order.
type pipeline struct {
	publisher jetstream.Publisher
	window    int
	pending   []jetstream.PubAckFuture
	sequence  uint64
}

// publish does not keep data.
func (p *pipeline) publish(ctx context.Context, subject string, data []byte) error {
	if err := p.drain(ctx, p.window-1); err != nil {
		return err
	}
	future, err := p.publisher.PublishAsync(subject, data, jetstream.WithRetryAttempts(0))
	if err == nil {
		p.pending = append(p.pending, future)
	}
	return err
}

// drain waits until at most keep messages are unacknowledged.
func (p *pipeline) drain(ctx context.Context, keep int) error {
	for ; len(p.pending) > keep; p.pending = p.pending[1:] {
		select {
		case ack := <-p.pending[0].Ok():
			if ack.Sequence <= p.sequence {
				return fmt.Errorf("chunks were stored out of order: %w", errStale)
			}
			p.sequence = ack.Sequence
		case err := <-p.pending[0].Err():
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
