package engine

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"github.com/topoc-dev/topoc/internal/wire"
	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

const (
	// A round ends after this many new keys, or bytes of their entries, so that its tables stay in cache.
	roundKeys, roundBytes = 1 << 15, 4 << 20
	// leastRaw tuples are sent as they are after each round, so that a slow stream mostly is.
	leastRaw = 64
	// rawPerCombined tuples are sent as they are for each one of a round whose keys did not repeat.
	rawPerCombined = 32
)

var errRecoveredFold = errors.New("an Emit has not returned: the sender has recovered from a panic in the window's code, or emits from two goroutines")

// A combiner aggregates one sender's tuples for a window, by slice and key. It belongs to
// the sender's chain, and works in rounds: some tuples raw, and then some combined.
//
// Invariants:
//
//  1. A slice's partials are sent before any watermark that passes the slice, and before any barrier.
//  2. For sessions, a tuple that is earlier than all of its key's in the slice is sent raw.
//  3. Of two tuples with the same split, key and time, the earlier has the lesser [Place].
//
// 1 is all that a window needs to close, so no watermark is held back. But a session of the
// slice before ends inside this one, and by 2 the receiver knows whether it goes on.
//
// For 3, a label is the split's origin, the epoch, the round, and whether the tuple is raw.
// Within a label, the receiver numbers raw tuples and the combiner the others. In a round,
// no tuple is raw once one of its key and time has been combined.
type combiner[T any, K comparable, A any] struct {
	_       cacheLinePad
	rawLeft int // tuples
	place   Place
	step    uint64 // of its number: 1 if there is an origin
	field   eventtime.Field[T]
	keyOf   func(*T) K
	add     func(*A, *T, *Place)
	slices  eventtime.Slices[K, combined[A]]
	isGap   bool // the windows are sessions

	of      *Aggregation[T, K, A]
	edge    *edge[T]
	raw     route[T]
	errs    *errorContext
	outlets []link.Outlet[partial[K, A]]
	buffer  []byte
	decoder wire.Decoder

	round         uint64
	keys, maxKeys int // that are new in this round
	tuples        uint64
	origin        string
	numbered      uint64 // where the numbers go on after tuples that have no origin
	_             cacheLinePad
}

// A partial is some tuples of one key and slice, combined. It goes from a table to a link as it is.
type partial[K comparable, A any] = eventtime.Entry[K, combined[A]]

type combined[A any] struct {
	accumulator A
	tuples      uint64
	span        eventtime.Span // from the start of the slice, except for sessions
	receiver    *[1]TaskID     // which is what Emit returns
}

func newCombiner[T any, K comparable, A any](of *Aggregation[T, K, A], e *edge[T], window *stage) *combiner[T, K, A] {
	t := e.from.task
	c := &combiner[T, K, A]{
		rawLeft: leastRaw, field: e.from.stream.field(), keyOf: of.KeyOf, add: of.Add, isGap: of.Shape.Gap() > 0,
		of: of, edge: e, errs: t.failures.at("combining " + e.from.stream.Name + " for window " + window.Name),
		maxKeys: min(roundKeys, max(roundBytes/int(unsafe.Sizeof(partial[K, A]{})), leastRaw)),
	}
	if of.UsesOrigin {
		e.from.ordered = append(e.from.ordered, c)
	}
	if !of.KeepsAll {
		c.slices.Init(of.Shape)
		c.outlets = link.Padded[link.Outlet[partial[K, A]]](len(e.ids))
		e.combiner, t.time.combiners = &edgeCombiner[T]{c.route, c.quicken}, append(t.time.combiners, c)
		t.failures.combiners = append(t.failures.combiners, combinerSite{&e.guard, c.errs.where})
	}
	return c
}

// SetOrigin takes the label of the tuples to come, as a link does.
func (c *combiner[T, K, A]) SetOrigin(origin string) {
	c.origin, c.numbered = origin, max(c.numbered, c.place.Number)
	raw := ""
	if origin == "" {
		c.place, c.step = Place{}, 0
	} else {
		label := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64([]byte(origin), c.edge.from.task.recovery.epoch), c.round)
		raw = string(append(label, 0))
		c.place, c.step = Place{Origin: string(append(label, 1)), Number: c.numbered}, 1
	}
	for i := range c.edge.ids {
		c.edge.senderState(i).SetOrigin(raw)
	}
}

// flush sends the slices that are before a watermark, and returns the last instant of the next.
func (c *combiner[T, K, A]) flush(watermark int64) (due int64) {
	if c.edge.guard.isEmitting() {
		c.errs.Fail(errRecoveredFold)
	}
	for slice := c.slices.Take(watermark); slice != nil; slice = c.slices.Take(watermark) {
		for i := range slice.Entries {
			if p := &slice.Entries[i]; p.Value.tuples > 0 {
				c.tuples += p.Value.tuples
				c.send(p)
			}
		}
		c.slices.Recycle(slice)
	}
	if next := c.slices.Earliest(); next != nil {
		return next.Last
	}
	return eventtime.End
}

func (c *combiner[T, K, A]) send(p *partial[K, A]) {
	receiver := p.Value.receiver[0] - c.edge.ids[0]
	if serialize := c.edge.serialize; serialize != nil && serialize[receiver] {
		if err := Protect(func() error { return c.roundTrip(p) }); err != nil {
			c.errs.Fail(fmt.Errorf("serializing: %w", err))
			return
		}
	}
	size := 0
	if c.of.Size != nil {
		size = c.of.Size(p.Value.accumulator)
	}
	c.outlets[receiver].Push(*p, size)
}

// roundTrip is for a receiver that stands for another worker.
func (c *combiner[T, K, A]) roundTrip(p *partial[K, A]) error {
	encoded, err := c.of.appendPartial(*p, c.buffer)
	if err != nil {
		return err
	}
	c.buffer = wire.Reusable(encoded)
	c.decoder.Reset(encoded)
	c.of.decodePartial(p, &c.decoder)
	return c.decoder.Finish()
}

// endRound sends all that is combined, and judges whether that was worth it.
func (c *combiner[T, K, A]) endRound() {
	if c.keys == 0 {
		return
	}
	c.flush(eventtime.End)
	if c.rawLeft = leastRaw; c.tuples < 2*uint64(c.keys) {
		c.rawLeft = max(rawPerCombined*c.keys, leastRaw)
	}
	c.round, c.keys, c.tuples = c.round+1, 0, 0
	if c.origin != "" {
		c.SetOrigin(c.origin)
	}
}
