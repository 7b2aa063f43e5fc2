package engine

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// An Order declares an input `ordered`. The zero Order does not.
type Order[T any] struct {
	// Name files the input's tuples in checkpoints.
	Name    string
	Compare func(a, b *T) int
}

// heldState is the tuples of an ordered input, as a [State].
type heldState[T any] struct{ Subscription[T] }

func (s Subscription[T]) held() State { return heldState[T]{s} }

func (s heldState[T]) declaration() checkpoint.State {
	grouping := groupingNames[s.By.Kind]
	if s.By.Kind == Fields {
		grouping = s.by()
	}
	return checkpoint.HeldState(s.Order.Name, s.Stream.Name, grouping)
}

func (heldState[T]) companion() State { return nil }

func (s heldState[T]) newShare(t *Task) stateShare {
	o := &orderedInput[T]{task: t, stream: s.Stream, compare: s.Order.Compare, senders: t.plan.sendersOf(s.Subscription)}
	o.held = eventtime.NewHeld(s.Stream.field(), o.compareTies)
	a := t.time.ensureAgenda()
	a.queues, t.meter.held = append(a.queues, o), append(t.meter.held, &o.length)
	return o
}

// restore gives each tuple to the tasks that its grouping would send it to now.
func (s heldState[T]) restore(tasks []*Task, index int, stored storedState) error {
	dealer, one := tupleDealer[T]{tasks: tasks, stored: stored}, make([]T, 1)
	for section, err := range stored.sections {
		if err != nil {
			return err
		}
		err = eventtime.RestoreHeld(section, s.Stream.Decode, func(tuple T, origin string) error {
			if eventtime.Of(s.Stream.timeOf(tuple)) < max(tasks[0].time.watermark.Own(), eventtime.Earliest) {
				return stored.dropStale()
			}
			return dealer.deal(&s.Subscription, section.Task, tuple, func(t *Task, tuple T) {
				one[0] = tuple
				t.state.declared[index].(*orderedInput[T]).add(one, origin)
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// An orderedInput holds one input's tuples until the watermark has passed them.
// It belongs to the chain's goroutine.
type orderedInput[T any] struct {
	task    *Task
	to      *subscriber[T]
	held    *eventtime.Held[T]
	stream  Stream[T]
	compare func(a, b *T) int
	senders []*stage
	turns   turnMaker
	encoded [2][]byte
	length  link.Counter
}

func (o *orderedInput[T]) add(tuples []T, origin string) {
	o.held.Add(tuples, origin)
	o.show()
}

// compareTies goes by the encodings where the values are equal, since those may
// still differ, as a time does by its zone.
func (o *orderedInput[T]) compareTies(a, b *T) int {
	if order := o.compare(a, b); order != 0 {
		return order
	}
	var errs [2]error
	o.encoded[0], errs[0] = o.stream.Append(*a, o.encoded[0][:0])
	o.encoded[1], errs[1] = o.stream.Append(*b, o.encoded[1][:0])
	if err := cmp.Or(errs[0], errs[1]); err != nil {
		o.to.errs.Fail(fmt.Errorf("serializing: %w", err))
	}
	return bytes.Compare(o.encoded[0], o.encoded[1])
}

func (o *orderedInput[T]) next(before int64) (int64, bool) { return o.held.Next(before) }

func (o *orderedInput[T]) release(a *agenda) {
	t, to := o.task, o.to
	handler, ctx, mailbox, isFused := to.handler, t.ctx, &t.chain.inbox.Mailbox, t.stage.sender != nil
	if t.current.input = to.errs; !isFused {
		t.current.source = o.senders[0].first
	}
	hasOrigins := isFused || len(o.senders) > 1
	o.held.Release(&a.limit, func(at int64, tuple *T, origin string) {
		if a.begin(at); hasOrigins {
			o.enter(at, origin)
		}
		if err := handler(ctx, *tuple); err != nil {
			to.errs.Fail(err)
		}
		if mailbox.IsRaised(agendaSignals) {
			a.limit = eventtime.Beginning
		}
	})
}

// enter passes a tuple's split on through a fused bolt, or else tells which component sent it.
func (o *orderedInput[T]) enter(at int64, origin string) {
	t := o.task
	if t.stage.sender != nil {
		if t.time.origin = origin; t.Checkpointing() {
			t.time.origin = o.turns.with(origin, uint64(at-eventtime.Earliest))
		}
		return
	}
	name := origin[strings.LastIndexByte(origin, 0)+1:]
	t.current.source = o.senders[max(slices.IndexFunc(o.senders, func(s *stage) bool { return s.Name == name }), 0)].first
}

func (o *orderedInput[T]) show() { o.length.Set(uint64(o.held.Len())) }

// Save serializes the tuples that have come, and the numbers of those that have left.
func (o *orderedInput[T]) Save(j *checkpoint.Journal) (err error) {
	o.held.Save(j.Begin, func(kind checkpoint.SectionKind, number uint64, tuple *T, origin string) {
		if err != nil {
			return
		}
		data := binary.AppendUvarint(j.Buffer(kind), number)
		if tuple != nil {
			data, err = o.stream.Append(*tuple, eventtime.AppendOrigin(data, origin))
		}
		if err == nil {
			j.Put(kind, data)
		}
	})
	return err
}
