package engine

import (
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// A Join declares a join of Ls and Rs that have equal keys K, which emits Ps.
type Join[L, R any, K comparable, P any] struct {
	Name, Was    string
	Parallelism  int
	Left         JoinInput[L, K]
	Right        JoinInput[R, K]
	Lower, Upper time.Duration
	Tumbling     eventtime.Shape // in their place, unless it is the zero Shape
	Output       Stream[P]
	Pair         func(left *L, right *R) P
}

// A JoinInput declares one input of a [Join].
type JoinInput[T any, K comparable] struct {
	Subscription[T]
	Name, TimedBy string
	Optional      bool
	KeyOf         func(*T) K
}

func (in JoinInput[T, K]) spec() eventtime.JoinInputSpec[T, K] {
	return eventtime.JoinInputSpec[T, K]{Time: in.Stream.field(), KeyOf: in.KeyOf, IsOptional: in.Optional}
}

// Component returns the bolt that does the join.
func (j Join[L, R, K, P]) Component() Component {
	left := joinedState[L]{Subscription: j.Left.Subscription, name: j.Left.Name, timedBy: j.Left.TimedBy, shape: j.shape(), position: 1}
	right := joinedState[R]{Subscription: j.Right.Subscription, name: j.Right.Name, timedBy: j.Right.TimedBy, shape: j.shape(), position: 2}
	left.share = func(t *Task) *joinedInput[L] { return &j.taskOf(t).left }
	right.share = func(t *Task) *joinedInput[R] { return &j.taskOf(t).right }
	return Component{
		Name: j.Name, Was: j.Was, Operator: "join", Parallelism: j.Parallelism, Inputs: []Input{left.Subscription, right.Subscription},
		Outputs: []Output{j.Output}, States: []State{left, right}, New: j.construct,
	}
}

// shape gives the join's line of bounds in one spelling. Checkpoints hold it.
func (j Join[L, R, K, P]) shape() string {
	if j.Tumbling != (eventtime.Shape{}) {
		return j.Tumbling.String()
	}
	return checkpoint.IntervalShape(j.Lower, j.Upper)
}

// taskOf returns a task's share of the join, which is all that its agenda has. The first call makes it.
func (j Join[L, R, K, P]) taskOf(t *Task) *joinTask[L, R, P] {
	a := t.time.ensureAgenda()
	if len(a.queues) == 0 {
		own := &joinTask[L, R, P]{task: t, pair: j.Pair}
		own.tuples = eventtime.NewJoin(eventtime.JoinSpec[L, R, K]{
			Left: j.Left.spec(), Right: j.Right.spec(), Lower: int64(j.Lower), Upper: int64(j.Upper), Tumbling: j.Tumbling,
			Pair: own.emit, Expired: own.emitExpired,
		})
		own.left.init(t, j.Left.Stream, own.tuples.Left())
		own.right.init(t, j.Right.Stream, own.tuples.Right())
		a.queues = append(a.queues, own)
	}
	return a.queues[0].(*joinTask[L, R, P])
}

func (j Join[L, R, K, P]) construct(t *Task) error {
	own := j.taskOf(t)
	own.out = EmitterOf[P](t, j.Output.Name)
	t.code.handlers[0].(*subscriber[L]).operator = own.left.add
	t.code.handlers[1].(*subscriber[R]).operator = own.right.add
	return j.Tumbling.Err()
}

// A joinTask is one task's share of a [Join]. It belongs to the chain's goroutine.
type joinTask[L, R, P any] struct {
	task   *Task
	tuples eventtime.Join[L, R]
	left   joinedInput[L]
	right  joinedInput[R]
	pair   func(*L, *R) P
	out    *Emitter[P]
}

func (j *joinTask[L, R, P]) emit(at int64, left *L, right *R) (goOn bool) {
	j.task.time.now = at
	j.out.emit(j.pair(left, right))
	return !j.task.life.isAborted()
}

// emitExpired moves the watermark along, so that receivers need not hold all of a long run of results.
func (j *joinTask[L, R, P]) emitExpired(deadline int64, left *L, right *R) (goOn bool) {
	j.task.time.agenda.begin(deadline)
	return j.emit(deadline, left, right)
}

func (j *joinTask[L, R, P]) next(before int64) (int64, bool) { return j.tuples.Next(before) }

func (j *joinTask[L, R, P]) release(a *agenda) {
	if !j.task.life.isAborted() { // or the join may have stopped short
		j.tuples.Expire(a.limit)
	}
}

func (j *joinTask[L, R, P]) show() {
	j.left.show()
	j.right.show()
}

// A joinedInput is one input of a [joinTask].
type joinedInput[T any] struct {
	clock  *taskTime
	stream Stream[T]
	tuples eventtime.JoinInput[T]
	length link.Counter
}

func (in *joinedInput[T]) init(t *Task, stream Stream[T], tuples eventtime.JoinInput[T]) {
	in.clock, in.stream, in.tuples = t.time, stream, tuples
	t.meter.held = append(t.meter.held, &in.length)
}

func (in *joinedInput[T]) add(tuples []T, _ string) {
	if in.clock.task.life.isAborted() {
		return // the join may have stopped short
	}
	in.tuples.Add(tuples, in.clock.watermark.Own())
	in.clock.leave()
	in.show()
}

func (in *joinedInput[T]) show() { in.length.Set(uint64(in.tuples.Len())) }
