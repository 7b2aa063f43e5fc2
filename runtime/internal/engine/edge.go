package engine

import (
	"context"
	"sync/atomic"

	"github.com/topoc-dev/topoc/runtime/internal/link"
	"github.com/topoc-dev/topoc/runtime/internal/remote"
)

// An edge is one subscription as one sending task sees it. It belongs to the sender's chain.
//
// It holds by value all that its route reads, even copies, since each pointer
// that Emit has to follow shows in the benchmarks.
type edge[T any] struct {
	_     cacheLinePad
	guard emitGuard
	ids   []TaskID // of the receivers

	// How one receiver is picked: by the hash, or else from the table.
	hash     func(T) uint64
	shuffled permutationTable
	hashed   int // the hash's pick, for a timed flat route
	targets  []target[T]
	measure  func(T) (hash uint64, size int)
	size     func(T) int
	// plain says that a tuple goes into its batch by assignment.
	plain bool
	time  flatTime[T]

	// By receiver. The last two are nil if no receiver needs them.
	outlets   []link.Outlet[T]
	serialize []bool                      // it stands for another worker
	encoding  []*remote.EncodingOutlet[T] // in place of an outlet to another worker, if tuples need a copy

	// In place of outlets.
	fused   *subscriber[T]
	handler Handler[T]
	ctx     context.Context
	// catchPanic is deferred around the handler. Making it anew would cost each tuple.
	catchPanic func()
	// While isDiverted is set, tuples go to detour instead.
	isDiverted *atomic.Bool
	detour     route[T]

	from     *Emitter[T]
	by       Grouping[T]
	router   Router[T]
	combiner *edgeCombiner[T] // nil unless it leads to a window that combines
	_        cacheLinePad
}

func (e *edge[T]) leadsTo(id TaskID) bool { return id >= e.ids[0] && id <= e.ids[len(e.ids)-1] }

func (e *edge[T]) senderState(i int) *link.SenderState {
	if e.encoding != nil && e.encoding[i] != nil {
		return e.encoding[i].SenderState()
	}
	return &e.outlets[i].SenderState
}

// send gives receiver i a tuple of its own.
func (e *edge[T]) send(i int, t T) {
	if e.encoding != nil && e.encoding[i] != nil {
		e.encoding[i].Push(t)
		return
	}
	size := 0
	if !e.plain {
		var ok bool
		if t, size, ok = e.from.copier.copy(t, e.serialize != nil && e.serialize[i]); !ok {
			return
		}
	}
	if e.size != nil {
		size += e.size(t)
	}
	e.outlets[i].Push(t, size)
}
