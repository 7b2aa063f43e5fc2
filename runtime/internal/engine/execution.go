package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/stats"
)

// abortGrace is how long tasks have to return after an abort.
const abortGrace = time.Second

// An execution is one run of a plan, from the constructors to the last close.
type execution struct {
	*plan
	tasks   []*Task // by id
	local   []*Task // those that run in this process
	links   uint64
	decks   decks
	clock   clock
	started time.Time // when tuples began to flow
	flowing atomic.Bool

	network Network // nil when every task is local
	worker  int
	peers   []*peer // by worker; nil for this one

	caller      context.Context
	stopAsked   context.Context // ends with it, or when another worker asks for a stop
	askStop     context.CancelFunc
	ctx         context.Context // ends on an abort
	cancel      context.CancelFunc
	spoutCtx    context.Context // ends on a stop too
	cancelSpout context.CancelFunc

	running sync.WaitGroup // every goroutine of the run

	spouts        []*spout
	runningSpouts atomic.Int64
	stoppedEarly  atomic.Bool

	reports   chan report
	commands  chan command
	finished  atomic.Bool // rather than stopped
	closed    chan struct{}
	wave      atomic.Pointer[mark] // the latest
	abandoned atomic.Uint64        // the latest such wave
	tally     tally

	store           checkpoint.Store // nil without checkpoints
	committed       atomic.Uint64    // the latest complete checkpoint
	restored        restoredState
	alreadyFinished bool
	checkpointing   bool // known before store is
	checkpointStats atomic.Pointer[stats.Checkpoints]

	aborted atomic.Bool
	mu      sync.Mutex
	errs    []error
}

// Run runs the graph until its input ends, ctx ends or a task fails.
func (g *Graph) Run(ctx context.Context, options []Option) error {
	p, err := g.plan(options)
	if err == nil {
		err = (&Job{p}).run(ctx)
	}
	if err != nil {
		return fmt.Errorf("topology %s: %w", g.name, err)
	}
	return nil
}

// newExecution returns one worker's share of the plan, or all of it if at is nil.
func newExecution(ctx context.Context, p *plan, at *Placement) *execution {
	x := &execution{plan: p, decks: decks{}, peers: make([]*peer, 1), closed: make(chan struct{})}
	if at != nil {
		x.network, x.worker, x.store, x.peers = at.Network, at.Worker, at.Store, make([]*peer, at.Workers)
		for worker := range x.peers {
			if worker != x.worker {
				x.peers[worker] = newPeer(x, worker)
			}
		}
	}
	x.clock, x.checkpointing = clock{time.Now()}, x.store != nil || at == nil && p.Checkpointing()
	x.reports, x.commands = make(chan report, controlRoom*len(x.peers)), make(chan command, controlRoom)
	x.stopAsked, x.askStop = context.WithCancel(ctx)
	x.caller = ctx
	x.ctx, x.cancel = context.WithCancel(context.WithoutCancel(ctx))
	x.spoutCtx, x.cancelSpout = context.WithCancel(x.ctx)
	for _, s := range p.stages {
		for i := range s.count {
			x.tasks = append(x.tasks, x.newTask(s, i))
		}
	}
	for _, s := range p.stages {
		for _, input := range s.Inputs {
			input.connect(x, x.tasksOf(s))
		}
	}
	x.eachPeer(func(p *peer) { p.inbox.open(&p.mailbox, x.clock) })
	for _, t := range x.tasks {
		if !t.isLocal() {
			continue
		}
		x.local = append(x.local, t)
		t.inbox.open(&t.mailbox, x.clock)
		if t.host == nil {
			t.family = t.findFamily()
		}
		if t.spout != nil {
			x.spouts = append(x.spouts, t.spout)
		}
	}
	x.runningSpouts.Store(int64(len(x.spouts)))
	return x
}

func (x *execution) tasksOf(s *stage) []*Task { return x.tasks[s.first-1:][:s.count] }

// run supervises the tasks. It runs no user code itself, so that it can
// return even when that is stuck.
func (x *execution) run() error {
	defer x.cancel()
	defer x.askStop()
	for _, observe := range x.Observers {
		defer observe(Monitor{x})()
	}
	if x.stopAsked.Err() != nil {
		x.stop()
	}
	go func() {
		defer close(x.closed)
		x.runTasks()
	}()

	stopAsked, aborted := x.stopAsked.Done(), x.ctx.Done()
	var drainEnded, graceEnded <-chan time.Time
	for {
		select {
		case <-x.closed:
			return x.err()
		case <-stopAsked:
			stopAsked, drainEnded = nil, time.After(x.DrainTimeout)
			x.stop()
			x.report(report{Kind: reportStopAsked})
		case <-drainEnded:
			x.abort(fmt.Errorf("the drain timeout of %v passed, and tuples were dropped; not finished: %s", x.DrainTimeout, x.openTasks()))
		case err := <-x.Abort:
			x.abort(err)
		case <-aborted:
			aborted, graceEnded = nil, time.After(abortGrace)
		case <-graceEnded:
			return errors.Join(x.err(), fmt.Errorf("still stuck %v after the abort: %s", abortGrace, x.openTasks()))
		}
	}
}

// stop ends the input. Spouts are interrupted before their context ends, so a
// Next that has seen it end is not called again.
func (x *execution) stop() {
	for _, s := range x.spouts {
		s.mailbox.raise(signalStop)
	}
	x.cancelSpout()
}

// isStopping also looks at the caller's context, which a spout may watch itself.
func (x *execution) isStopping() bool { return x.caller.Err() != nil || x.spoutCtx.Err() != nil }

func (x *execution) isAborted() bool { return x.aborted.Load() }

// abort ends the run with err. Later errors are only its consequences.
func (x *execution) abort(err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.isAborted() {
		x.abortLocked(err)
	}
}

// addError is abort for an error that matters even after another.
func (x *execution) addError(err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.isAborted() {
		x.errs = append(x.errs, err)
	} else {
		x.abortLocked(err)
	}
}

func (x *execution) abortLocked(err error) {
	x.errs = append(x.errs, err)
	x.aborted.Store(true)
	for _, t := range x.local {
		t.mailbox.raise(signalAbort)
	}
	x.eachPeer(func(p *peer) { p.mailbox.raise(signalAbort) })
	x.cancel()
}

func (x *execution) err() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	return errors.Join(x.errs...)
}

// openTasks names the tasks that have not closed.
func (x *execution) openTasks() string {
	const shown = 32
	var names []string
	for _, t := range x.tasks {
		switch {
		case !t.open.Load():
		case x.flowing.Load() && t.work != nil && t.work.pending.Load() > 0:
			names = slices.Insert(names, 0, fmt.Sprintf("%s with %d background calls", t.describe(), t.work.pending.Load()))
		default:
			names = append(names, t.describe())
		}
	}
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	return strings.Join(names, ", ")
}
