package tally

import "github.com/topoc-dev/topoc/bench/cpu"

// Benchmark reports the speed and the cost of work that sends the numbers below n, and checks each sum.
func Benchmark(b cpu.Benchmark, n int64, work func(n int64) (Sum, error)) {
	cpu.Report(b, n, func() error {
		sum, err := work(n)
		if err != nil {
			return err
		}
		return sum.Check(n)
	})
}
