package topo_test

import (
	"context"
	"fmt"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// countdown returns what the generated NewCountdown would, for
//
//	spout src  { out Item }
//	bolt print { in Item by shuffle }
func countdown() *topo.Topology {
	src := spout("src", func(t task) topo.SpoutFunc {
		n := int64(3)
		return func(context.Context) error {
			if n == 0 {
				return topo.ErrDone
			}
			t.out.Emit(item{N: n})
			n--
			return nil
		}
	})
	return topology(src, bolt("print", "src", shuffle, each(func(it item) { fmt.Println(it.N) })))
}

func ExampleTopology_Run() {
	err := countdown().Run(context.Background(), topo.SerializeAll())
	fmt.Println("error:", err)
	// Output:
	// 3
	// 2
	// 1
	// error: <nil>
}

func ExampleParallelism() {
	fmt.Println(countdown().Run(context.Background(), topo.Parallelism("printer", 4)))
	// Output:
	// topology test: parallelism of "printer": no such component; there are print, src
}
