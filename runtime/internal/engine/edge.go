package engine

import (
	"github.com/topoc-dev/topoc/runtime/internal/link"
	"github.com/topoc-dev/topoc/runtime/internal/remote"
)

// An edge is one subscription as one sending task sees it. It belongs to the sender's chain.
type edge[T any] struct {
	*Emitter[T]
	by  Grouping[T]
	ids []TaskID // of the receivers
	// plain says that a tuple goes into its batch by assignment.
	plain bool

	// By receiver. The last two are nil if no receiver needs them.
	outlets   []link.Outlet[T]
	serialize []bool                      // it stands for another worker
	encoding  []*remote.EncodingOutlet[T] // in place of an outlet to another worker, if tuples need a copy

	fused    *subscriber[T] // in place of outlets
	router   Router[T]
	shuffled *permutationTable // nil unless the grouping shuffles among several
	fixed    int               // the receiver, if a shuffle has only one

	_ cacheLinePad
	// ownGuard serves if the emitter has several edges.
	ownGuard emitGuard
	_        cacheLinePad
}

func (e *edge[T]) leadsTo(id TaskID) bool { return id >= e.ids[0] && id <= e.ids[len(e.ids)-1] }

// send gives receiver i a tuple of its own.
func (e *edge[T]) send(i int, t T) {
	if e.encoding != nil && e.encoding[i] != nil {
		e.encoding[i].Push(t)
		return
	}
	size := 0
	if !e.plain {
		var ok bool
		if t, size, ok = e.copier.copy(t, e.serialize != nil && e.serialize[i]); !ok {
			return
		}
	}
	if e.stream.Size != nil {
		size += e.stream.Size(t)
	}
	e.outlets[i].Push(t, size)
}
