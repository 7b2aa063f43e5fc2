package topoimpl

import (
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	_ "github.com/topoc-dev/topoc/runtime/internal/eventtime" // see below
	_ "github.com/topoc-dev/topoc/runtime/internal/link"      // see below
	"github.com/topoc-dev/topoc/runtime/internal/state"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// The engine's generic code is compiled in the user's package, which does not
// import the engine. The compiler can inline such a package's functions there
// only if a package that the user does import has inlined them too. Without
// these declarations, each of the small functions on a tuple's path is a call.
// The test in runtime/internal/e2e/inlining lists them.

var (
	_ engine.Input = engine.Subscription[struct{}]{}
	_              = engine.Window[struct{}, int64, struct{}, struct{}].Component
	_              = (*topo.Emitter[struct{}]).Emit
	_              = state.NativeIndex[int64, struct{}]
	_              = (*state.Keyed[int64, struct{}]).Current
)

func inlineDecoder(d *Decoder) error {
	d.Reset(d.Next(d.Len()))
	_, _, _, _, _ = d.Bool(d.Uint8()), d.Uint16(), d.Uint32(), d.Uint64(), d.Err()
	_, _ = d.Text(), d.Bytes()
	return d.Finish()
}

var _ = inlineDecoder
