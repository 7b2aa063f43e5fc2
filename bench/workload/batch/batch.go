// Package batch has what the hand-written contenders send their tuples through:
// channels of slices, which go back to the senders once they have been read.
package batch

import "iter"

// A Queue is the input of one task. It allocates nothing after [NewQueue].
type Queue[T any] struct{ full, free chan []T }

// NewQueue makes a queue with so many batches of size tuples. Each sender holds
// one batch, so there must be more batches than senders.
func NewQueue[T any](batches, size int) Queue[T] {
	q := Queue[T]{make(chan []T, batches), make(chan []T, batches)}
	for range batches {
		q.free <- make([]T, 0, size)
	}
	return q
}

// Take waits for an empty batch, to be filled up to its capacity.
func (q Queue[T]) Take() []T { return <-q.free }

// Send hands over a batch that came from Take.
func (q Queue[T]) Send(b []T) { q.full <- b }

// Close says that all senders have finished.
func (q Queue[T]) Close() { close(q.full) }

// All yields each batch until the queue is closed, and then recycles it.
func (q Queue[T]) All() iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for b := range q.full {
			if !yield(b) {
				return
			}
			q.free <- b[:0]
		}
	}
}
