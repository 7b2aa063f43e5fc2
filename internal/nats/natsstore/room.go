package natsstore

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/nats/bucket"
)

// What a server counts for a message beyond its data, and for an object's description, at most.
const messageOverhead, descriptionSize = 256, 1024

// makeRoom returns once the bucket has room for an object, if need be by purging what
// lost epochs have left. Asking first keeps a part that cannot fit from filling the rest.
func (s *store) makeRoom(ctx context.Context, data [][]byte) (bucket.Intake, error) {
	in, err := s.intake(ctx)
	if err != nil || fits(data, in) {
		return in, err
	}
	p, err := s.current(ctx)
	if err == nil {
		err = s.purgeGarbage(ctx, p)
	}
	if err == nil {
		err = s.purgeLostFiles(ctx)
	}
	if err == nil {
		in, err = s.intake(ctx)
	}
	if err == nil && !fits(data, in) {
		err = s.full(in)
	}
	return in, err
}

func (b *Bucket) intake(ctx context.Context) (in bucket.Intake, err error) {
	err = b.request(ctx, func(ctx context.Context) (err error) {
		in, err = b.objects.Intake(ctx)
		return err
	})
	return in, err
}

func fits(data [][]byte, in bucket.Intake) bool {
	var size int64
	for _, d := range data {
		size += int64(len(d))
	}
	messages := size/int64(chunkSize(in)) + 2
	return size+descriptionSize+messages*messageOverhead <= in.Free
}

// isFull recognizes the server's refusal, for writers that each found room and took it together.
func isFull(err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && strings.Contains(api.Description, "maximum bytes exceeded")
}

func (b *Bucket) full(in bucket.Intake) error {
	return fmt.Errorf("%s is full: its maximum bytes are %d, and it needs room for three checkpoints. Raise max_bytes of the stream %s",
		b, in.Size, b.objectStream())
}
