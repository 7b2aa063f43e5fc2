package timed

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// An input makes the spout of one task.
type input func(t *topo.Task, emit func(Event)) (topo.Spout, error)

// open takes a nil input for one that is empty.
func (in input) open(t *topo.Task, emit func(Event)) (topo.Spout, error) {
	if in == nil {
		return topo.SpoutFunc(func(context.Context) error { return topo.ErrDone }), nil
	}
	return in(t, emit)
}

func emitTo(out *topo.Emitter[Event]) func(Event) { return func(e Event) { out.Emit(e) } }

// list is an input that emits one event in each call.
func list(events []Event) input {
	return func(_ *topo.Task, emit func(Event)) (topo.Spout, error) {
		return topo.SpoutFunc(func(context.Context) error {
			if len(events) == 0 {
				return topo.ErrDone
			}
			emit(events[0])
			events = events[1:]
			return nil
		}), nil
	}
}

// A queue feeds a plain Next. Its input ends when it is closed.
type queue chan Event

func newQueue() queue { return make(queue, 1000) }

func (q queue) send(events ...Event) {
	for _, e := range events {
		q <- e
	}
}

// blocking is an input whose Next waits for an event.
func (q queue) blocking(_ *topo.Task, emit func(Event)) (topo.Spout, error) {
	return topo.SpoutFunc(func(ctx context.Context) error {
		select {
		case e, ok := <-q:
			if !ok {
				return topo.ErrDone
			}
			emit(e)
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}), nil
}

// inOneCall is an input whose Next emits, and blocks again without returning.
func (q queue) inOneCall(t *topo.Task, emit func(Event)) (topo.Spout, error) {
	spout, err := q.blocking(t, emit)
	return topo.SpoutFunc(func(ctx context.Context) (err error) {
		for err == nil {
			err = spout.Next(ctx)
		}
		return err
	}), err
}

// inOneCallToTheEnd is an input whose Next emits every event, and never looks at its context.
func (q queue) inOneCallToTheEnd(_ *topo.Task, emit func(Event)) (topo.Spout, error) {
	return topo.SpoutFunc(func(context.Context) error {
		for e := range q {
			emit(e)
		}
		return topo.ErrDone
	}), nil
}

// polling is an input whose Next returns ErrIdle when there is none.
func (q queue) polling(_ *topo.Task, emit func(Event)) (topo.Spout, error) {
	return topo.SpoutFunc(func(context.Context) error {
		select {
		case e, ok := <-q:
			if !ok {
				return topo.ErrDone
			}
			emit(e)
			return nil
		default:
			return topo.ErrIdle
		}
	}), nil
}

// A topic is a broker's partitions, read through package connect as a user's connector would.
type topic struct {
	mu         sync.Mutex
	partitions map[string][]Event
	down       string // a partition that cannot be reached
	ended      bool
	changed    chan struct{}
}

func newTopic(partitions ...string) *topic {
	p := &topic{partitions: map[string][]Event{}, changed: make(chan struct{})}
	for _, name := range partitions {
		p.send(name)
	}
	return p
}

func (p *topic) change(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	close(p.changed)
	p.changed = make(chan struct{})
}

// send adds to a partition. A new one is read from the next start on.
func (p *topic) send(partition string, events ...Event) {
	p.change(func() { p.partitions[partition] = append(p.partitions[partition], events...) })
}

func (p *topic) setDown(partition string) { p.change(func() { p.down = partition }) }

func (p *topic) end() { p.change(func() { p.ended = true }) }

// read is an input.
func (p *topic) read(t *topo.Task, emit func(Event)) (topo.Spout, error) {
	return connect.NewSpout(t, topicSource{p, emit}, connect.SourceConfig{Name: "topic"})
}

type topicSource struct {
	*topic
	emit func(Event)
}

func (s topicSource) List(context.Context, connect.State[int]) (listing connect.Listing[int], _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(s.partitions)) {
		listing.Splits = append(listing.Splits, connect.Split[int]{ID: name})
	}
	return listing, nil
}

func (s topicSource) Open(_ context.Context, split connect.Split[int]) (connect.Reader[int], error) {
	return &partitionReader{topicSource: s, name: split.ID, position: split.Position}, nil
}

type partitionReader struct {
	topicSource
	name     string
	position int
	fetched  []Event
	stale    <-chan struct{} // closed by the first change after the last Fetch
}

func (r *partitionReader) Fetch(context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	rest := r.partitions[r.name][r.position:]
	switch r.stale = r.changed; {
	case r.down == r.name:
		return connect.Transient(errors.New("the partition has no leader"))
	case len(rest) > 0:
		r.fetched = rest[:min(len(rest), 500)]
		return nil
	case r.ended:
		return io.EOF
	}
	return connect.ErrCaughtUp
}

func (r *partitionReader) Emit() (more bool, _ error) {
	if len(r.fetched) > 0 {
		r.emit(r.fetched[0])
		r.fetched, r.position = r.fetched[1:], r.position+1
	}
	return len(r.fetched) > 0, nil
}

func (r *partitionReader) Wait(ctx context.Context) {
	select {
	case <-r.stale:
	case <-ctx.Done():
	}
}

func (r *partitionReader) Position() int { return r.position }
func (r *partitionReader) Close() error  { return nil }
