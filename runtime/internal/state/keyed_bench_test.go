package state

import (
	"math/rand/v2"
	"testing"
)

// BenchmarkSave saves 10,000 changes among 10 million keys.
func BenchmarkSave(b *testing.B) {
	const keys, changes = 10_000_000, 10_000
	spec := encodedSpec
	spec.NewIndex = NativeIndex[uint64, uint64]
	k, j := newKeyed(b, spec), newJournal()
	for key := range uint64(keys) {
		increment(k, key)
	}
	mustSave(b, j, k.Save)
	b.ReportAllocs()
	for b.Loop() {
		b.StopTimer()
		if _, err := j.End(); err != nil {
			b.Fatal(err)
		}
		for range changes {
			increment(k, rand.Uint64N(keys))
		}
		b.StartTimer()
		if err := k.Save(j); err != nil {
			b.Fatal(err)
		}
	}
}
