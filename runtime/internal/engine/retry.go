package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

// longestBackoff bounds the wait between two tries.
const longestBackoff = 30 * time.Second

// A Policy says what a bolt does when a handler fails.
type Policy struct {
	Retries int
	Backoff time.Duration
	Skip    bool
}

// A PermanentError is not worth another try.
type PermanentError struct{ Err error }

func (e PermanentError) Error() string { return e.Err.Error() }
func (e PermanentError) Unwrap() error { return e.Err }

func (p Policy) allowsRetry(err error, attempts int) bool {
	return attempts <= p.Retries && !errors.As(err, new(PermanentError))
}

// A DeadLetters function takes a tuple whose every try has failed.
type DeadLetters[T any] = func(tuple T, err string, attempts int)

// WithPolicy returns a handler that deals with the failures of handler as the
// policy says. dead is nil if nothing subscribes to them.
func WithPolicy[T any](t *Task, stream Stream[T], policy Policy, dead DeadLetters[T], handler Handler[T]) Handler[T] {
	if policy.Retries == 0 && !policy.Skip && dead == nil {
		return handler
	}
	g := &guard[T]{Policy: policy, task: t, stream: stream.Name, dead: dead, handler: handler}
	if stream.Copy != nil && (policy.Retries > 0 || dead != nil) {
		g.copier = &copier[T]{site: &site{task: t, where: "handling " + stream.Name}, stream: stream}
	}
	return g.handle
}

type guard[T any] struct {
	Policy
	task    *Task
	stream  string
	dead    DeadLetters[T]
	handler Handler[T]
	copier  *copier[T] // if a try could spoil the tuple for the next
	current T          // as it arrived, during a try
}

// A guardSlot is a [*guard] of any tuple type.
type guardSlot interface {
	// capture returns the means to deal with a later failure of the current tuple.
	capture() (Policy, func(err error, attempts int) error)
}

func (g *guard[T]) capture() (Policy, func(error, int) error) {
	tuple := g.current
	return g.Policy, func(err error, attempts int) error { return g.giveUp(tuple, err, attempts) }
}

func (g *guard[T]) handle(ctx context.Context, tuple T) error {
	for attempts := 1; ; attempts++ {
		err := g.try(ctx, tuple)
		switch {
		case err == nil:
			return nil
		case g.task.x.isAborted():
			return err
		case !g.allowsRetry(err, attempts):
			return g.giveUp(tuple, err, attempts)
		}
		if g.task.errors.note(err, retried); !sleep(ctx, g.backoff(attempts)) {
			return err
		}
	}
}

func (g *guard[T]) try(ctx context.Context, tuple T) (err error) {
	if g.task.work != nil {
		g.task.guard, g.current = g, tuple
		defer func() { g.task.guard, g.current = nil, *new(T) }()
	}
	if g.copier != nil {
		var ok bool
		if tuple, _, ok = g.copier.copy(tuple, false); !ok {
			return nil // the run has aborted
		}
	}
	defer func() {
		if value := recover(); value != nil {
			err = newPanicError(value)
			g.task.leaveKey()
		}
	}()
	return g.handler(ctx, tuple)
}

func (t *Task) leaveKey() {
	if t.keyScope != nil {
		t.keyScope.leave()
	}
}

func (g *guard[T]) giveUp(tuple T, err error, attempts int) error {
	switch {
	case g.dead != nil:
		g.task.errors.note(err, deadLettered)
		g.dead(tuple, errorText(err), attempts)
	case g.Skip:
		// A bad feed must not flood the log: the first few, then ever more rarely.
		if n := g.task.errors.note(err, skipped); n <= 10 || n&(n-1) == 0 {
			g.task.Logger().Warn("skipped a tuple", "stream", g.stream, "error", errorText(err), "attempts", attempts, "skipped", n)
		}
	default:
		return err
	}
	return nil
}

// errorText leaves out the stack of a panic.
func errorText(err error) string {
	if p, ok := errors.AsType[*PanicError](err); ok {
		return p.Text
	}
	return err.Error()
}

// backoff doubles with each attempt, give or take a fifth.
func (p Policy) backoff(attempts int) time.Duration {
	wait := min(p.Backoff, longestBackoff)
	for i := 1; i < attempts && wait > 0 && wait < longestBackoff; i++ {
		wait *= 2
	}
	wait = min(wait, longestBackoff)
	return min(time.Duration(float64(wait)*(0.8+0.4*rand.Float64())), longestBackoff)
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return true
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
