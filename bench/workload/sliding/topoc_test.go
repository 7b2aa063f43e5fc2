package sliding

import (
	"testing"
	"time"

	"github.com/topoc-dev/topoc/bench/cpu"
)

// Unlike the measures, this counts the windows that the end of the input closes.
func BenchmarkWindow(b *testing.B) {
	const tuples = 30_000_000
	few, many, hot := DrawKeys(100, 0), DrawKeys(1000, 0), DrawKeys(1000, 0.9)
	for _, c := range []struct {
		name string
		run  func(int64) (time.Duration, error)
	}{
		{"short-100", few.Short}, {"long-100", few.Long},
		{"short-1000", many.Short}, {"long-1000", many.Long},
		{"hot", hot.Short},
	} {
		b.Run(c.name, func(b *testing.B) {
			cpu.Report(b, tuples, func() error {
				_, err := c.run(tuples)
				return err
			})
		})
	}
}
