package pipe

import (
	"fmt"
	"testing"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const manyTuples = 20_000_000

func BenchmarkTopoc(b *testing.B) {
	tally.Benchmark(b, manyTuples, func(n int64) (tally.Sum, error) { return Topoc(n) })
}

func BenchmarkSerializeAll(b *testing.B) {
	tally.Benchmark(b, manyTuples, func(n int64) (tally.Sum, error) { return Topoc(n, topo.SerializeAll()) })
}

func BenchmarkBatches(b *testing.B) {
	tally.Benchmark(b, manyTuples, func(n int64) (tally.Sum, error) { return Batches(n), nil })
}

func BenchmarkBatchSizes(b *testing.B) {
	for _, depth := range []int{2, 4, 16, 64} {
		for _, size := range []int{256, 1024, 4096, 16384} {
			b.Run(fmt.Sprintf("depth=%d/size=%d", depth, size), func(b *testing.B) {
				tally.Benchmark(b, manyTuples, func(n int64) (tally.Sum, error) { return batches(n, depth, size), nil })
			})
		}
	}
}
