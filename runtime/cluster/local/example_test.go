package local_test

import (
	"flag"

	"github.com/topoc-dev/topoc/runtime/cluster/local"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/sales"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Start this program once, with -workers 3.
func ExampleFlags() {
	topo.Main(sales.NewSales(sales.App{}), local.Flags(flag.CommandLine))
}
