package state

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
	index, model := NativeIndex[K, int](0), map[K]*int{}
	var entries slabs[K, int]
	add := func(key K) place {
		p := entries.add(key)
		model[key] = entries.value(p)
		return p
	}
	for n := range keys / 2 {
		add(keyNumbered(n))
	}
	index.Fill(&entries)
	for range 50_000 {
		key := keyNumbered(random.IntN(keys))
		switch value, p := index.Find(key); {
		case value != model[key]:
			t.Fatalf("among %d keys, %#v has its value at %p, want %p", keys, key, value, model[key])
		case value == nil:
			index.Add(add(key))
		case random.IntN(3) == 0:
			index.Remove(p)
			entries.remove(p)
			entries.sweep()
			delete(model, key)
		}
	}
}
