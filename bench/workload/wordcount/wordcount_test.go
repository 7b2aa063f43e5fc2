package wordcount

import (
	"fmt"
	"sync"
	"testing"

	"github.com/topoc-dev/topoc/bench/cpu"
	"github.com/topoc-dev/topoc/runtime/topo"
)

var benchmarkText = sync.OnceValues(func() ([]string, Reference) {
	lines, err := Bible()
	if err != nil {
		fmt.Println("The text is synthetic:", err)
		lines = Synthetic(31_000)
	}
	return lines, NewReference(lines)
})

func benchmark(b *testing.B, count func(lines []string, repeats int64) ([]Counts, error)) {
	const repeats = 16
	lines, reference := benchmarkText()
	cpu.Report(b, repeats*reference.Words, func() error {
		counts, err := count(lines, repeats)
		if err != nil {
			return err
		}
		return reference.Check(counts, repeats)
	})
}

func BenchmarkTopoc(b *testing.B) {
	benchmark(b, func(lines []string, n int64) ([]Counts, error) { return Topoc(lines, n) })
}

func BenchmarkSerializeAll(b *testing.B) {
	benchmark(b, func(lines []string, n int64) ([]Counts, error) { return Topoc(lines, n, topo.SerializeAll()) })
}

func BenchmarkLoop(b *testing.B) {
	benchmark(b, func(lines []string, n int64) ([]Counts, error) { return Loop(lines, n), nil })
}

func BenchmarkBatches(b *testing.B) {
	benchmark(b, func(lines []string, n int64) ([]Counts, error) { return Batches(lines, n), nil })
}

func BenchmarkBatchSizes(b *testing.B) {
	for _, depth := range []int{4, 16, 64} {
		for _, size := range []int{256, 1024, 4096, 16384} {
			b.Run(fmt.Sprintf("depth=%d/size=%d", depth, size), func(b *testing.B) {
				benchmark(b, func(lines []string, n int64) ([]Counts, error) { return batches(lines, n, depth, size), nil })
			})
		}
	}
}
