package webhook

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Spout returns a spout that emits the tuples of the handler's requests. Call it from the
// constructor of each task. The tasks of a process share the requests, except that one
// takes them all for a source of timed streams.
//
// A body's tuples are emitted in order by one task, and no checkpoint falls between them.
func (h *Handler[T]) Spout(t *topo.Task, out *topo.Emitter[T]) (topo.Spout, error) {
	return h.spout(t, func(tuple *T) { out.Emit(*tuple) })
}

func (h *Handler[T]) spout(t *topo.Task, emit func(*T)) (topo.Spout, error) {
	if h == nil || h.queue == nil {
		return nil, errors.New("the webhook.Handler was not made by webhook.NewHandler")
	}
	s := &source[T]{Handler: h, task: t, emit: emit, run: rand.Text(), receipts: receipts{leastPause: h.options.checkpointPause}}
	spout, err := connect.NewSpout(t, s, connect.SourceConfig{Name: "webhook", Unit: connect.Messages})
	if err != nil {
		return nil, err
	}
	if err := h.queue.join(t); err != nil {
		return nil, err
	}
	if t.Checkpointing() {
		s.receipts.askForCheckpoint = func() { connect.AskForCheckpoint(t) }
		t.OnCheckpoint(s.receipts.onCheckpoint)
		t.OnCommit(s.receipts.onCommit)
	}
	t.OnClose(func() error {
		h.queue.leave(t)
		s.receipts.settleAll(errStopped)
		return nil
	})
	return spout, nil
}

// A position is empty, since requests cannot be read again.
type position struct{}

// A source has a split for each task, which stands for the requests that the task takes.
type source[T any] struct {
	*Handler[T]
	task     *topo.Task
	emit     func(*T)
	run      string // as a revision, it opens the splits that had ended in an earlier run
	receipts receipts
}

func (s *source[T]) List(_ context.Context, state connect.State[position]) (connect.Listing[position], error) {
	listing := connect.Listing[position]{Again: time.Hour} // after a last one, a task could end for good
	if state.FromSavepoint {
		s.task.Logger().Warn("the webhook cannot go back: requests that were accepted after the savepoint are lost, unless they are sent again")
	}
	var ids []string
	for i := range s.task.Tasks(s.task.Component()) {
		ids = append(ids, strconv.Itoa(i))
		listing.Splits = append(listing.Splits, connect.Split[position]{ID: ids[i], Revision: s.run})
	}
	for _, known := range state.Known {
		if !slices.Contains(ids, known.ID) {
			listing.Forget = append(listing.Forget, known.ID)
		}
	}
	return listing, nil
}

func (s *source[T]) Open(context.Context, connect.Split[position]) (connect.Reader[position], error) {
	isFirst := s.queue.isFirst(s.task)
	// What is late must not depend on which task takes a request, nor time wait for one that has had none.
	return &reader[T]{source: s, showsBacklog: isFirst, hasEnded: !isFirst && connect.IsTimed(s.task)}, nil
}

// A reader takes a request only as it emits it, so a task that is held up keeps none from the others.
type reader[T any] struct {
	*source[T]
	showsBacklog bool // which the tasks share
	hasEnded     bool

	left       int // of the requests that Fetch saw
	hasFetched bool
}

func (r *reader[T]) Fetch(context.Context) error {
	if r.hasEnded {
		return io.EOF
	}
	// Every other call finds nothing, or a job with steady requests would never be caught up.
	r.left, _ = r.queue.backlog()
	if r.hasFetched = r.left > 0 && !r.hasFetched; !r.hasFetched {
		return connect.ErrCaughtUp
	}
	return nil
}

func (r *reader[T]) Wait(ctx context.Context) {
	_, filled := r.queue.backlog()
	select {
	case <-filled:
	case <-ctx.Done():
	}
}

func (r *reader[T]) Emit() (more bool, err error) {
	body := r.queue.take(r.receipts.issue)
	if body == nil {
		return false, nil
	}
	if err := decodeBody(r.codec, body, r.emit); err != nil {
		return false, fmt.Errorf("webhook: a body that was decoded once could not be again: %w", err)
	}
	if r.task.Context().Err() != nil {
		return false, nil // the run has aborted, and drops what is emitted
	}
	if !r.task.Checkpointing() {
		r.receipts.settleAll(nil)
	}
	r.left--
	return r.left > 0, nil
}

func (r *reader[T]) Extent() connect.Extent {
	if !r.showsBacklog {
		return connect.Extent{}
	}
	waiting, _ := r.queue.backlog()
	return connect.Extent{Size: int64(waiting)}
}

func (r *reader[T]) Position() position { return position{} }
func (r *reader[T]) Close() error       { return nil }
