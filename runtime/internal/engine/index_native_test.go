package engine

import (
	"math/rand/v2"
	"testing"
)

func TestNativeIndexActsAsAMap(t *testing.T) {
	for _, keys := range []int{3, 20, 1000} {
		compareWithMap(t, keys, func(n int) int { return n })
		// Every string of two letters, one of them zero, is near another in its tag.
		compareWithMap(t, 2*keys, func(n int) string {
			var key []byte
			for n++; n > 1; n /= 2 {
				key = append(key, "\x00\xff"[n%2])
			}
			return string(key)
		})
	}
}

func compareWithMap[K comparable](t *testing.T, keys int, keyNumbered func(int) K) {
	random := rand.New(rand.NewPCG(1, 2))
	index, model := NativeIndex[K, bool](0), map[K]*entry[K, bool]{}
	var entries slabs[K, bool]
	newEntry := func(key K) *entry[K, bool] {
		model[key] = entries.allocate()
		model[key].key = key
		return model[key]
	}
	for n := range keys / 2 {
		newEntry(keyNumbered(n))
	}
	index.Fill(&entries)
	for range 50_000 {
		key := keyNumbered(random.IntN(keys))
		switch e := index.Find(key); {
		case e != model[key]:
			t.Fatalf("among %d keys, %#v has the entry %v, want %v", keys, key, e, model[key])
		case e == nil:
			index.Add(newEntry(key))
		case random.IntN(3) == 0:
			index.Remove(e)
			entries.remove(e)
			entries.sweep()
			delete(model, key)
		}
	}
}
