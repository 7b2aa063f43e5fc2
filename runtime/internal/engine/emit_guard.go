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
// Like the check in Go's maps it is a flag without synchronization, so it can
// miss an overlap. The flag shares a word with the count, which Emit has to write
// anyway. Any goroutine may read that word.
type emitGuard struct {
	word link.Counter
	// onMisuse fails the run, and keeps every later tuple out of the route.
	onMisuse func()
}

const (
	isEmitting = 1 << iota
	isParked
	oneTuple
)

// enter counts a tuple, and returns false if the caller has no right to emit.
func (g *emitGuard) enter() bool {
	word := g.word.Own()
	if word&(isEmitting|isParked) != 0 {
		return false
	}
	g.word.Set(word + oneTuple + isEmitting)
	return true
}

func (g *emitGuard) leave() { g.word.Set(g.word.Own() &^ isEmitting) }

// misuse is the result of a route that could not enter.
func (g *emitGuard) misuse() []TaskID {
	g.onMisuse()
	return nil
}

func (g *emitGuard) setParked(parked bool) {
	switch word := g.word.Own(); {
	case word&isEmitting != 0:
		g.onMisuse()
	case parked:
		g.word.Set(word | isParked)
	default:
		g.word.Set(word &^ isParked)
	}
}

func (g *emitGuard) tuples() uint64   { return g.word.Load() / oneTuple }
func (g *emitGuard) isEmitting() bool { return g.word.Load()&isEmitting != 0 }
