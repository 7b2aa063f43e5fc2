package engine

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
	"github.com/topoc-dev/topoc/runtime/internal/link"
	"github.com/topoc-dev/topoc/runtime/internal/state"
)

// TimerState declares a timer.
type TimerState[K any] struct {
	Name, Was string
	ByClock   bool
	Key       StateKey[K]
	Compare   func(a, b *K) int
	// Index is [state.NativeIndex] where that applies, and otherwise nil.
	Index func(size int) state.Index[K, state.Deadline]
}

func (s TimerState[K]) goesByClock() bool { return s.ByClock }

func isEventTimer(s State) bool {
	timer, ok := s.(interface{ goesByClock() bool })
	return ok && !timer.goesByClock()
}

func (s TimerState[K]) declaration() checkpoint.State {
	return checkpoint.TimerState(s.Name, s.Was, s.ByClock, s.Key.Fields)
}

func (s TimerState[K]) spec() state.TimerSpec[K] {
	return state.TimerSpec[K]{
		Key: state.Codec[K]{Append: s.Key.Codec.Append, Decode: s.Key.Codec.Decode}, AppendKey: s.Key.AppendKey, Compare: s.Compare, NewIndex: s.Index,
	}
}

func (TimerState[K]) companion() State { return nil }

func (s TimerState[K]) newShare(t *Task) stateShare {
	timer := &Timer[K]{
		task: t, name: s.Name, byClock: s.ByClock, line: len(t.meter.timers), scope: scopeOf[K](t), appendKey: s.Key.AppendKey,
		errs: t.failures.at("in timer " + s.Name), pending: state.NewTimers(s.spec(), t.failures.at("setting timer "+s.Name).Fail),
	}
	t.meter.timers = append(t.meter.timers, &timer.length)
	if q := (timerQueue[K]{timer}); s.ByClock {
		a := t.ensureAlarms()
		a.timers = append(a.timers, q)
	} else {
		a := t.time.ensureAgenda()
		a.queues = append(a.queues, q)
	}
	return timerQueue[K]{timer}
}

func (s TimerState[K]) restore(tasks []*Task, index int, stored storedState) error {
	owners := make([]*state.Timers[K], len(tasks))
	for i, t := range tasks {
		if t.isLocal() {
			owners[i] = t.state.declared[index].(timerQueue[K]).pending
		}
	}
	return s.spec().Restore(stored.sections, owners, ownerAmong(len(tasks)))
}

// ownerAmong returns what picks the task that a fields grouping sends an encoded key to.
func ownerAmong(tasks int) func(key []byte) int {
	return func(key []byte) int { return TaskIndex(xxh3.Hash(key), tasks) }
}

// A Timer is one task's share of a [TimerState]. It belongs to the chain's goroutine.
type Timer[K any] struct {
	task      *Task
	name      string
	byClock   bool
	line      int // among the bolt's timers
	scope     *state.Scope[K]
	pending   *state.Timers[K]
	appendKey func([]byte, K) ([]byte, error)
	errs      *errorContext
	fire      func(ctx context.Context, key K, at time.Time) error
	setbacks  setbacks
	length    link.Counter
}

// TimerOf returns the task's timer of that name.
func TimerOf[K any](t *Task, name string) *Timer[K] {
	for _, share := range t.state.declared {
		if q, ok := share.(timerQueue[K]); ok && q.name == name {
			return q.Timer
		}
	}
	return nil
}

// SetFire gives a bolt task the code for one of its timers.
func SetFire[K any](t *Task, name string, fire func(context.Context, K, time.Time) error) {
	TimerOf[K](t, name).fire = fire
}

func (t *Timer[K]) key() K {
	key, ok := t.scope.Key()
	if !ok {
		panic("timer " + t.name + " has no current key: it is only for the handler of a fields input, and for timers")
	}
	return key
}

// Set replaces the current key's time.
func (t *Timer[K]) Set(to time.Time) {
	key, at, c := t.key(), eventtime.Nearest(to), t.task.time
	switch {
	case t.byClock:
		t.task.alarms.wakeAt(at)
	case c.eventTime() != eventtime.Beginning:
		at = max(at, c.eventTime())
		c.agenda.expect(at)
	case c.watermark.Own() == eventtime.End:
		return
	default:
		at = min(max(at, c.watermark.Own()), eventtime.Latest)
	}
	if firing := &t.task.current.timer; firing.active && firing.byClock == t.byClock && at <= firing.at && t.line <= firing.line {
		// A timer that fires ahead of its time, at the end, may fairly ask for an earlier one. It gets no more.
		if early := firing.last && (t.byClock || firing.at == eventtime.Latest); !early && !t.mayGoBack(key, to) {
			return
		}
	}
	t.pending.Set(key, at)
	t.show()
}

// A firingTimer is the one whose code, or its continuation, a task is in.
type firingTimer struct {
	active, byClock, last bool
	line                  int
	at                    int64
}

// setbacks counts how often in a row a timer was set to no later than the time of one
// that fires after it, for one key and one time.
type setbacks struct {
	key   []byte
	at    int64
	count int
}

// maxRounds is how often timers may set each other for one key with no time passing.
const maxRounds = 1000

// mayGoBack ends the run, and returns false, if a timer that sets t could go on for ever.
func (t *Timer[K]) mayGoBack(key K, to time.Time) bool {
	firing := &t.task.current.timer
	if t.line == firing.line {
		t.errs.Fail(fmt.Errorf("it fired for %s and set itself to %s, so it would fire for ever; set it to a later time", stamp(eventtime.Time(firing.at)), stamp(to)))
		return false
	}
	encoded, _ := t.appendKey(nil, key) // it was encoded when the firing timer was set
	if t.setbacks.count++; t.setbacks.at < firing.at || !bytes.Equal(encoded, t.setbacks.key) {
		t.setbacks = setbacks{encoded, firing.at, 1}
	}
	if t.setbacks.count > maxRounds {
		t.errs.Fail(fmt.Errorf("it and another timer have set each other %d times at %s, so they would fire for ever; set one to a later time", maxRounds, stamp(eventtime.Time(firing.at))))
	}
	return t.setbacks.count <= maxRounds
}

// Get returns the current key's time, if it has one.
func (t *Timer[K]) Get() (time.Time, bool) {
	if at, ok := t.pending.Get(t.key()); ok {
		return eventtime.Time(at), true
	}
	return time.Time{}, false
}

// Clear removes the current key's time.
func (t *Timer[K]) Clear() {
	t.pending.Clear(t.key())
	t.show()
}

func (t *Timer[K]) show() { t.length.Set(uint64(t.pending.Len())) }

// A timerQueue is the side of a [Timer] that the engine sees.
type timerQueue[K any] struct{ *Timer[K] }

func (q timerQueue[K]) next(before int64) (int64, bool) { return q.pending.Next(before) }

func (q timerQueue[K]) release(a *agenda) {
	at, _ := q.next(a.limit)
	a.begin(at)
	q.task.alarms.readClock()
	last := a.clock.watermark.Own() == eventtime.End && at > a.clock.greatest
	if last {
		a.spent = q
	}
	q.handle(at, last)
}

// handle fires the first timer. last says that it is not to fire for its key again.
func (q timerQueue[K]) handle(at int64, last bool) {
	t, key := q.task, q.pending.Pop(last)
	t.current.timer = firingTimer{active: true, byClock: q.byClock, last: last, line: q.line, at: at}
	t.current.source, t.current.input = 0, q.errs
	q.scope.Enter(key)
	err := q.fire(t.ctx, key, eventtime.Time(at))
	q.scope.Leave()
	if t.current.timer.active = false; err != nil {
		q.errs.Fail(err)
	}
}

// Save gives add the pending times as sections of a checkpoint.
func (q timerQueue[K]) Save(j *checkpoint.Journal) error { return q.pending.Save(j) }
