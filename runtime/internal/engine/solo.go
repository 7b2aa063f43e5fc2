package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"
)

// A Solo is the first task of one component, run by hand on the caller's
// goroutine for package topotest. No other task exists, and what it emits is kept.
type Solo struct {
	task    *Task
	outputs []soloOutput // by output
	drained bool
}

// A soloOutput is a [*kept] of any tuple type.
type soloOutput interface{ isKept() }

type kept[T any] struct{ tuples []T }

func (*kept[T]) isKept() {}

// keep makes the emitter store its tuples instead of sending them.
func (e *Emitter[T]) keep() soloOutput {
	k := new(kept[T])
	e.addTap(func(t T) { k.tuples = append(k.tuples, t) })
	e.refusal, e.detached = nil, true
	e.emit = func(t T) []TaskID {
		e.tap(t)
		return nil
	}
	return k
}

// NewSolo runs the task's constructor. If that fails, the task has been closed.
func (g *Graph) NewSolo(ctx context.Context, component string, options []Option) (*Solo, error) {
	p, err := g.plan(options)
	if err != nil {
		return nil, err
	}
	stage, err := p.stage(component)
	if err != nil {
		return nil, fmt.Errorf("%q: %w", component, err)
	}
	s := &Solo{task: newExecution(ctx, p, nil).tasksOf(stage)[0]}
	t := s.task
	t.open.Store(true)
	if t.call("in its constructor", func() error { return stage.New(t) }); t.x.isAborted() {
		return nil, s.Close()
	}
	t.flowing = true
	for _, e := range t.emitters {
		s.outputs = append(s.outputs, e.keep())
	}
	return s, nil
}

// Failed reports whether something has happened that would end a run.
func (s *Solo) Failed() bool { return s.task.x.isAborted() }

// do runs f unless the task has failed, and returns the task's failure.
func (s *Solo) do(f func()) error {
	if !s.task.open.Load() {
		return errors.New("the task has closed")
	}
	if s.drained && !s.Failed() {
		return errors.New("the task has drained")
	}
	if !s.Failed() {
		f()
	}
	return s.task.x.err()
}

// Next calls a spout's Next, and returns what it does.
func (s *Solo) Next(ctx context.Context) (err error) {
	if s.task.next == nil {
		return fmt.Errorf("%s has no Next", s.task.describe())
	}
	failure := s.do(func() {
		err = Protect(func() error { return s.task.next(ctx) })
		if err != nil && ctx.Err() == nil && !errors.Is(err, ErrDone) && !errors.Is(err, ErrIdle) {
			s.task.fail("in Next", err)
		}
	})
	return cmp.Or(failure, err)
}

// Tick calls a bolt's Tick.
func (s *Solo) Tick(now time.Time) error {
	if s.task.tick == nil {
		return fmt.Errorf("%s has no tick", s.task.describe())
	}
	return s.do(func() {
		s.task.callTick(now)
		s.task.settle()
	})
}

// Settle waits for the background work that tuples have started.
func (s *Solo) Settle() error { return s.do(s.task.settle) }

// Drain runs the OnDrain hooks.
func (s *Solo) Drain() error {
	err := s.do(s.task.drain)
	s.drained = true
	return err
}

// Close runs the OnClose hooks, and returns any failure of the task.
func (s *Solo) Close() error {
	x := s.task.x
	defer x.cancel()
	defer x.askStop()
	s.task.close()
	return x.err()
}

// Deliver gives a tuple to each handler that the sending component feeds with
// it. With no sender named, it is the first that sends the bolt a T.
func Deliver[T any](s *Solo, sender string, tuple T) error {
	t, delivered := s.task, false
	for i, input := range t.stage.Inputs {
		subscription, ok := input.(Subscription[T])
		if ok && sender == "" {
			sender = subscription.From[0]
		}
		if !ok || !slices.Contains(subscription.From, sender) {
			continue
		}
		delivered = true
		to := t.handlers[i].(*subscriber[T])
		if err := s.do(func() {
			if own, _, ok := (&copier[T]{site: &to.site, stream: subscription.Stream}).copy(tuple, t.x.SerializeAll); ok {
				to.Consume([]T{own}, t.x.byName[sender].first)
				t.resume()
			}
		}); err != nil {
			return err
		}
	}
	switch {
	case delivered:
		return nil
	case sender == "":
		return fmt.Errorf("%s does not subscribe to %v", t.describe(), reflect.TypeFor[T]())
	default:
		return fmt.Errorf("%s does not subscribe to %v from %q", t.describe(), reflect.TypeFor[T](), sender)
	}
}

// TakeEmitted returns the Ts emitted since the last call.
func TakeEmitted[T any](s *Solo) ([]T, error) {
	for _, output := range s.outputs {
		if k, ok := output.(*kept[T]); ok {
			tuples := k.tuples
			k.tuples = nil
			return tuples, nil
		}
	}
	return nil, fmt.Errorf("%s does not emit %v", s.task.describe(), reflect.TypeFor[T]())
}
