package webhook

import "github.com/topoc-dev/topoc/runtime/topo"

// SpoutTo is Spout for a topology whose stream is of another type.
func (h *Handler[T]) SpoutTo(t *topo.Task, emit func(*T)) (topo.Spout, error) {
	return h.spout(t, emit)
}

// Load returns what the queue holds.
func (h *Handler[T]) Load() (requests, waiting, bytes int) {
	q := h.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.requests, len(q.waiting), q.bytes
}
