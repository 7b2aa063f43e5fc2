package engine

import (
	"errors"

	"github.com/topoc-dev/topoc/runtime/internal/link"
)

var (
	errConcurrentEmit = errors.New("concurrent Emit, or Emit from a goroutine that is not the task's; " +
		"emit only from Next, handlers, Tick, hooks and the continuations of topo.Async")
	errEmitInWork = errors.New("background work of topo.Async cannot call Emit, since it runs on another goroutine; emit from its continuation")
)

// An emitGuard counts the tuples of a route, and catches another goroutine in it.
//
// Like the check in Go's maps it is a flag without synchronization, which costs
// next to nothing and can miss an overlap. Any goroutine may read it and the count.
type emitGuard struct {
	state link.Counter
	count link.Counter
	// onMisuse fails the run, and keeps every later tuple out of the route.
	onMisuse func()
}

// The states of a guard.
const (
	guardOpen = iota
	guardEmitting
	guardParked
)

// enter counts a tuple, and returns false if the caller has no right to emit.
func (g *emitGuard) enter() bool {
	if g.state.Own() != guardOpen {
		return false
	}
	g.state.Set(guardEmitting)
	g.countTuple()
	return true
}

// claim is enter for a route that may yet leave the tuple to another, and so counts it later.
func (g *emitGuard) claim() bool {
	if g.state.Own() != guardOpen {
		return false
	}
	g.state.Set(guardEmitting)
	return true
}

func (g *emitGuard) countTuple() { g.count.Set(g.count.Own() + 1) }

func (g *emitGuard) leave() { g.state.Set(guardOpen) }

// misuse is the result of a route that could not enter.
func (g *emitGuard) misuse() []TaskID {
	g.onMisuse()
	return nil
}

func (g *emitGuard) setParked(parked bool) {
	switch {
	case g.isEmitting():
		g.onMisuse()
	case parked:
		g.state.Set(guardParked)
	default:
		g.state.Set(guardOpen)
	}
}

func (g *emitGuard) tuples() uint64   { return g.count.Load() }
func (g *emitGuard) isEmitting() bool { return g.state.Load() == guardEmitting }
