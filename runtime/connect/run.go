package connect

import (
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// SameRun reports whether two tasks of this process belong to one run of one topology,
// with no rollback between them. By it, a source can tell that its own job writes its input.
func SameRun(a, b *topo.Task) bool { return (*engine.Task)(a).SameRun((*engine.Task)(b)) }
