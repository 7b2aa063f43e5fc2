package engine

import (
	"errors"
	"fmt"
	"runtime/debug"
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

func (t *Task) wrap(where string, err error) error {
	if where == "" {
		return fmt.Errorf("%s: %w", t.describe(), err)
	}
	return fmt.Errorf("%s %s: %w", t.describe(), where, err)
}

// fail ends the run with err, unless it has failed already.
func (t *Task) fail(where string, err error) {
	if !t.x.isAborted() {
		t.errors.note(err, nil)
		t.x.abort(t.wrap(where, err))
	}
}

// Fail ends the run with err, whatever the task's policy. It may be called from
// any goroutine, and is for a connector that can no longer keep its promise.
func (t *Task) Fail(err error) { t.fail("", err) }

// call runs user code, and ends the run if that fails.
func (t *Task) call(where string, f func() error) {
	if err := Protect(f); err != nil {
		t.fail(where, err)
	}
}

// guardGoexit ends the run if user code in f ends the goroutine, as a test's
// Fatal does.
func (t *Task) guardGoexit(where string, f func()) {
	returned := false
	defer func() {
		if !returned {
			t.fail(where, errGoexit)
		}
	}()
	f()
	returned = true
}

// A site is a place where a task runs user code for each tuple.
type site struct {
	task  *Task
	where string
}

func (s *site) fail(err error) { s.task.fail(s.where, err) }

// failOnPanic is to be deferred.
func (s *site) failOnPanic() { s.failWithPanic(recover()) }

// failWithPanic takes the result of recover.
func (s *site) failWithPanic(value any) {
	if value != nil {
		s.fail(newPanicError(value))
	}
}
