package payments

import (
	"testing"

	"github.com/topoc-dev/topoc/bench/workload/tally"
)

func BenchmarkTopoc(b *testing.B) {
	const manyTuples = 20_000_000
	b.Run("tuple=rich", func(b *testing.B) { tally.Benchmark(b, manyTuples, Rich) })
	b.Run("tuple=plain", func(b *testing.B) { tally.Benchmark(b, manyTuples, Plain) })
}
