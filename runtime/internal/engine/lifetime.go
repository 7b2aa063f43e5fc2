package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// A lifetime says how far a run has got, and whether it is stopping or has
// aborted. Any goroutine may use it.
type lifetime struct {
	clock        link.Clock
	flowingSince atomic.Pointer[time.Time] // nil until tuples flow
	finished     atomic.Bool               // it has ended with its input, rather than by a stop
	caughtUp     atomic.Bool               // its input was stopped, since there was no more for now
	saved        atomic.Bool               // its last checkpoint is complete
	goroutines   sync.WaitGroup

	caller      context.Context
	stopAsked   context.Context // ends with caller, or when another worker asks for a stop
	askStop     context.CancelFunc
	ctx         context.Context // ends on an abort
	cancel      context.CancelFunc
	spoutCtx    context.Context // ends on a stop too
	cancelSpout context.CancelFunc

	// interrupt raises the abort signal for every goroutine that sleeps in a mailbox.
	interrupt func()
	aborted   atomic.Bool
	mu        sync.Mutex
	errs      []error
}

func newLifetime(caller context.Context) *lifetime {
	l := &lifetime{clock: link.Clock{Start: time.Now()}, caller: caller}
	l.stopAsked, l.askStop = context.WithCancel(caller)
	l.ctx, l.cancel = context.WithCancel(context.WithoutCancel(caller))
	l.spoutCtx, l.cancelSpout = context.WithCancel(l.ctx)
	return l
}

// release ends the contexts.
func (l *lifetime) release() {
	l.askStop()
	l.cancel()
}

func (l *lifetime) isFlowing() bool { return l.flowingSince.Load() != nil }

// isStopping also looks at the caller's context, which a spout may watch itself.
func (l *lifetime) isStopping() bool { return l.caller.Err() != nil || l.spoutCtx.Err() != nil }

func (l *lifetime) isAborted() bool { return l.aborted.Load() }

// abort ends the run with err. Later errors are only its consequences, but
// their callers too wait until every mailbox has the signal.
func (l *lifetime) abort(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.isAborted() {
		l.abortLocked(err)
	}
}

// addError is abort for an error that matters even after another.
func (l *lifetime) addError(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.isAborted() {
		l.errs = append(l.errs, err)
	} else {
		l.abortLocked(err)
	}
}

func (l *lifetime) abortLocked(err error) {
	l.errs = append(l.errs, err)
	l.aborted.Store(true)
	l.interrupt()
	l.cancel()
}

func (l *lifetime) err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return errors.Join(l.errs...)
}

// cause returns the first error.
func (l *lifetime) cause() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.errs) == 0 {
		return nil
	}
	return l.errs[0]
}
