package connect

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
)

// batches is a sink with what it has prepared and not committed.
//
// Invariants:
//
//  1. A checkpoint holds every batch of a task that was not committed when it was taken.
//  2. A batch is committed only once a checkpoint that holds it is complete.
//  3. A task commits its share of the restored batches before it prepares any. Those of a
//     savepoint are committed already.
//
// By 1 and 3 no batch is lost, even if its task is gone, and a checkpoint need not hold
// the restored ones. By 2 no tuple that a restart repeats has been published.
type batches[T, C any] struct {
	sink    Sink[T, C]
	retrier *retrier
	next    BatchID
	pending []Batch[C]
}

func openBatches[T, C any](t *engine.Task, retrier *retrier, config SinkConfig[T, C], start Start[C]) (*batches[T, C], error) {
	b := &batches[T, C]{retrier: retrier, next: BatchID{Lineage: start.Lineage, Epoch: start.Epoch, Task: t.Index()}}
	tasks := len(t.Tasks(t.Component()))
	for _, batch := range start.Restored {
		if batch.Task%tasks == t.Index() && !start.FromSavepoint {
			b.pending = append(b.pending, batch)
		}
	}
	ctx := t.InputContext()
	return b, retrier.do(ctx, func() (err error) {
		b.sink, err = config.Open(ctx, start)
		return err
	})
}

func decodeBatches[T, C any](config SinkConfig[T, C], start Start[C], stored map[int][]byte) (all []Batch[C], err error) {
	for _, task := range slices.Sorted(maps.Keys(stored)) {
		var own []Batch[C]
		switch {
		case !isOwnFormat(stored[task]):
			err = unmarshal(stored[task], &own)
		case config.Migrate != nil:
			own = []Batch[C]{{BatchID: BatchID{Lineage: start.Lineage, Task: task, Checkpoint: start.Checkpoint}}}
			own[0].Value, err = config.Migrate(stored[task])
		case string(stored[task]) != "{}":
			err = errOwnFormat
		}
		if err != nil {
			return nil, err
		}
		all = append(all, own...)
	}
	return all, nil
}

func (b *batches[T, C]) begin(ctx context.Context) error {
	if sink, ok := b.sink.(Beginner); ok {
		if err := b.retrier.do(ctx, func() error { return sink.Begin(ctx) }); err != nil {
			return err
		}
	}
	return b.commit(ctx, math.MaxUint64)
}

func (b *batches[T, C]) write(ctx context.Context, tuple T) error {
	if err := b.sink.Write(ctx, tuple); err != nil {
		return b.retrier.after(ctx, err, func() error { return b.sink.Write(ctx, tuple) })
	}
	return nil
}

func (b *batches[T, C]) prepare(ctx context.Context, checkpoint uint64) error {
	b.next.Checkpoint = checkpoint
	return b.retrier.do(ctx, func() error {
		value, err := b.sink.Prepare(ctx, b.next)
		if err == nil {
			b.pending = append(b.pending, Batch[C]{b.next, value})
		}
		return err
	})
}

// commit covers the batches of earlier checkpoints too, which were abandoned.
func (b *batches[T, C]) commit(ctx context.Context, checkpoint uint64) error {
	for len(b.pending) > 0 && b.pending[0].Checkpoint <= checkpoint {
		if err := b.retrier.do(ctx, func() error { return b.sink.Commit(ctx, b.pending[0]) }); err != nil {
			return err
		}
		b.pending = slices.Delete(b.pending, 0, 1)
	}
	return nil
}

func (b *batches[T, C]) commitNow(ctx context.Context) error {
	if err := b.prepare(ctx, b.next.Checkpoint+1); err != nil {
		return err
	}
	return b.commit(ctx, b.next.Checkpoint)
}

func (b *batches[T, C]) sync(ctx context.Context) error {
	if sink, ok := b.sink.(Syncer); ok {
		return b.retrier.do(ctx, func() error { return sink.Sync(ctx) })
	}
	return nil
}

func (b *batches[T, C]) marshal() ([]byte, error) {
	stored, err := marshal(append([]Batch[C]{}, b.pending...)) // an array even if it is empty
	if err != nil {
		return nil, fmt.Errorf("a batch of %s does not go to JSON: %w", b.retrier.name, err)
	}
	return stored, nil
}

func (b *batches[T, C]) Close() error {
	if sink, ok := b.sink.(io.Closer); ok {
		return sink.Close()
	}
	return nil
}
