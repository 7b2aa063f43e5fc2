package engine

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
)

var errGoexit = errors.New("user code ended its goroutine with runtime.Goexit")

// A PanicError is a recovered panic.
type PanicError struct {
	// Text is the panic's value, as printed.
	Text  string
	cause error
	stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %s\n\n%s", e.Text, e.stack) }
func (e *PanicError) Unwrap() error { return e.cause }

// newPanicError must be called from the deferred function, while the stack
// still shows where the panic began.
func newPanicError(value any) *PanicError {
	cause, _ := value.(error)
	return &PanicError{Text: fmt.Sprint(value), cause: cause, stack: debug.Stack()}
}

// Protect calls f, and returns its panic as a [*PanicError].
func Protect(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = newPanicError(value)
		}
	}()
	return f()
}

// A misplacedResult is an error with [ErrDone] or [ErrIdle] in it, from other code than Next.
type misplacedResult struct {
	error
	text string
}

func (m misplacedResult) Error() string { return m.text }
func (m misplacedResult) Unwrap() error { return m.error }

// explain rewords a result that is for Next, since its own text misleads in a failure.
func explain(err error) error {
	result, name := ErrDone, "topo.ErrDone"
	if !errors.Is(err, result) {
		if result, name = ErrIdle, "topo.ErrIdle"; !errors.Is(err, result) {
			return err
		}
	}
	advice := "it returned " + name + ", which only Next may return: return nil to go on, or end Run's context to stop the run"
	return misplacedResult{err, strings.ReplaceAll(err.Error(), result.Error(), advice)}
}

// errorText leaves out the stack of a panic.
func errorText(err error) string {
	if p, ok := errors.AsType[*PanicError](err); ok {
		return p.Text
	}
	return explain(err).Error()
}

// failures reports the errors of one task, from any goroutine.
type failures struct {
	task   string // its name in a message
	life   *lifetime
	logger func() *slog.Logger
	log    errorLog
	// combiners run a window's code inside Emit, and spare each tuple the cost of a defer.
	combiners []combinerSite
}

// A combinerSite is the guard that a panic in a combiner leaves claimed.
type combinerSite struct {
	guard *emitGuard
	where string
}

// combinerOf returns where err began, if it is a panic that has come out of a combiner.
func (f *failures) combinerOf(err error) (where string) {
	if _, ok := errors.AsType[*PanicError](err); ok {
		for _, site := range f.combiners {
			if site.guard.isEmitting() {
				return site.where
			}
		}
	}
	return ""
}

// ownError returns an error that the task's policy is to deal with. A panic in a
// window's code is none: it ends the run, and leaves nil.
func (f *failures) ownError(err error) error {
	if f.combinerOf(err) == "" {
		return err
	}
	f.fail("", err)
	return nil
}

func (f *failures) wrap(where string, err error) error {
	if where == "" {
		return fmt.Errorf("%s: %w", f.task, explain(err))
	}
	return fmt.Errorf("%s %s: %w", f.task, where, explain(err))
}

// fail ends the run with err, unless it has failed already. Either way the task's
// mailbox has the abort signal when it returns, so no tuple follows the failed one.
func (f *failures) fail(where string, err error) {
	if !f.life.isAborted() {
		f.log.note(err, nil)
	}
	f.life.abort(f.wrap(cmp.Or(f.combinerOf(err), where), err))
}

// call runs user code, and ends the run if that fails.
func (f *failures) call(where string, code func() error) {
	if err := Protect(code); err != nil {
		f.fail(where, err)
	}
}

// callHook is call, unless the run has aborted.
func (f *failures) callHook(where string, hook func() error) {
	if !f.life.isAborted() {
		f.call(where, hook)
	}
}

// guardGoroutine ends the run if body does not return. User code can end its
// goroutine, as a test's Fatal does, or make the engine panic by a data race.
func (f *failures) guardGoroutine(where string, body func()) {
	err := errGoexit
	defer func() {
		if err != nil {
			f.fail(where, err)
		}
	}()
	err = Protect(func() error {
		body()
		return nil
	})
}

// An errorContext is a place where a task runs user code for each tuple.
type errorContext struct {
	failures *failures
	where    string
}

func (f *failures) at(where string) *errorContext { return &errorContext{f, where} }

func (c *errorContext) Fail(err error) { c.failures.fail(c.where, err) }

// FailWithPanic takes the result of recover.
func (c *errorContext) FailWithPanic(value any) {
	if value != nil {
		c.Fail(newPanicError(value))
	}
}

// failOnPanic is to be deferred.
func (c *errorContext) failOnPanic() { c.FailWithPanic(recover()) }
