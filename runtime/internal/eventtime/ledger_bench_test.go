package eventtime

import (
	"fmt"
	"maps"
	"slices"
	"testing"
)

// BenchmarkFlow passes tuples through each structure, of which it keeps 100,000.
func BenchmarkFlow(b *testing.B) {
	const kept, batch = 100_000, 1000
	for _, name := range slices.Sorted(maps.Keys(flows)) {
		for _, tuplesPerSave := range []int64{0, kept / 10, 10 * kept} {
			b.Run(fmt.Sprintf("%s/%d", name, tuplesPerSave), func(b *testing.B) {
				f := flows[name](batch)
				for n := range int64(b.N) {
					if f.add(n); n%batch > 0 {
						continue
					}
					if f.advance(n - kept); tuplesPerSave > 0 && n%tuplesPerSave == 0 {
						f.save(whenAsked)
					}
				}
			})
		}
	}
}

// BenchmarkSave adds 1,000 tuples to a million, and saves them.
func BenchmarkSave(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(flows)) {
		b.Run(name, func(b *testing.B) {
			f, n := flows[name](1<<40), int64(0)
			add := func(tuples int) {
				for range tuples {
					f.add(n)
					n++
				}
				f.save(whenAsked)
			}
			for add(1_000_000); b.Loop(); {
				add(1000)
			}
		})
	}
}
