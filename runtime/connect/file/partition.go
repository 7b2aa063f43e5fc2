package file

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A PartitionedSink writes one task's tuples to files in the folders under a root.
// The task closes it.
//
// A file is hidden until it has rolled, by size, by age or at the end of the run.
// It then appears whole, and is the user's to move or delete. With checkpoints it
// appears when the next one is complete, and each row is published exactly once
// however often the process is killed. Without, a crash loses the hidden files.
type PartitionedSink[T any] struct{ writer *connect.Writer[T] }

// NewPartitionedSink returns a sink that writes each tuple under root, in the folder
// that the function gives it, such as "day=2026-03-01/region=eu": see [Partition]. An
// empty name, or a nil function, is the root itself. Call it from the task's constructor.
func NewPartitionedSink[T any](t *topo.Task, root string, format Format[T], folder func(T) string, opts ...RollOption) (*PartitionedSink[T], error) {
	var writer *connect.Writer[T]
	config, err := describePartitionedSink(t, root, format, folder, opts)
	if err == nil {
		writer, err = connect.NewWriter(t, config)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write to %s: %w", root, err)
	}
	return &PartitionedSink[T]{writer}, nil
}

// Write adds a row. It may be called wherever [Sink.Write] may.
//
// A tuple that the format cannot write, or whose folder cannot be one under the root,
// is refused, and the sink goes on. A failure of the disk ends the run.
func (s *PartitionedSink[T]) Write(ctx context.Context, t T) error { return s.writer.Write(ctx, t) }

func describePartitionedSink[T any](t *topo.Task, root string, format Format[T], folder func(T) string, opts []RollOption) (none connect.SinkConfig[T, partBatch], _ error) {
	config, err := newRollConfig(opts)
	if err != nil {
		return none, err
	}
	if root == "" || root == standardOutput {
		return none, errors.New(`the root must name a folder; "." is the working one`)
	}
	encoder, err := newPartEncoder(format, config.compression)
	if err != nil {
		return none, err
	}
	if folder == nil {
		folder = func(T) string { return "" }
	}
	return connect.SinkConfig[T, partBatch]{
		Name: "partitioned files in " + filepath.ToSlash(filepath.Clean(root)),
		Open: func(_ context.Context, start connect.Start[partBatch]) (connect.Sink[T, partBatch], error) {
			if err := connect.Announce(t, partsTopic, start.Family); err != nil {
				return nil, err
			}
			store, err := openPartStore(t, root, config, start, encoder)
			if err != nil {
				return nil, err
			}
			return &partSink[T]{root: root, format: format, folder: folder, partRoller: newPartRoller(store, config)}, nil
		},
	}, nil
}

// A partSink formats tuples for a roller.
type partSink[T any] struct {
	*partRoller
	root   string
	format Format[T]
	folder func(T) string
	tuple  T // here so that it is not allocated for each write
	row    []byte
}

func (s *partSink[T]) Begin(ctx context.Context) error { return s.describe(s.store.begin(ctx)) }

func (s *partSink[T]) Write(_ context.Context, t T) error {
	s.tuple = t
	row, err := s.format.Append(s.row[:0], &s.tuple)
	s.tuple = *new(T)
	if err != nil {
		return connect.Rejected(s.describe(err))
	}
	if cap(row) <= sinkBufferSize { // one large row should not hold its memory for good
		s.row = row
	}
	return s.describe(s.add(s.folder(t), row))
}

func (s *partSink[T]) Prepare(ctx context.Context, _ connect.BatchID) (partBatch, error) {
	batch, err := s.prepare(ctx)
	return batch, s.describe(err)
}

func (s *partSink[T]) Commit(_ context.Context, batch connect.Batch[partBatch]) error {
	return s.describe(s.store.commit(batch))
}

func (s *partSink[T]) Close() error { return s.describe(s.store.close()) }

func (s *partSink[T]) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing to %s: %w", s.root, err)
}
