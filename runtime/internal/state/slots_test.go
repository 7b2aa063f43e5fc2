package state

import (
	"math/rand/v2"
	"testing"
)

func TestAnIndexSplitsAndMerges(t *testing.T) {
	eachIndex(t, func(t *testing.T, spec Spec[uint64, uint64]) {
		const keys = 4 * segmentLimit // so that some segments have split once more than others
		var s store[uint64, uint64]
		s.init(spec, func(err error) { t.Error(err) })
		has, random := make([]bool, keys), rand.New(rand.NewPCG(1, 2))
		for _, want := range []int{keys, keys / 12, keys / 2, 10} {
			for _, key := range random.Perm(keys) {
				switch value, p := s.index.Find(uint64(key)); {
				case has[key] != (value != nil) || has[key] && s.entries.key(p) != uint64(key):
					t.Fatalf("on the way to %d keys, key %d is wrong", want, key)
				case !has[key] && s.entries.live < want:
					s.add(uint64(key))
					has[key] = true
				case has[key] && s.entries.live > want:
					s.discard(p)
					has[key] = false
				}
			}
		}
		if x, ok := s.index.(*nativeIndex[uint64, uint64]); ok && len(x.table.directory) != 1 {
			t.Errorf("10 keys have a directory of %d", len(x.table.directory))
		}
	})
}
