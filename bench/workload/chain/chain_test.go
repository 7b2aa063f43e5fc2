package chain

import (
	"testing"

	"github.com/topoc-dev/topoc/bench/workload/tally"
)

func BenchmarkTopoc(b *testing.B) {
	tally.Benchmark(b, 20_000_000, func(n int64) (tally.Sum, error) { return Topoc(n) })
}
