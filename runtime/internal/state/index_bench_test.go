package state

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/topoc-dev/topoc/internal/wire"
)

// BenchmarkKeyTable does to keyed state what one call of a bolt does, for keys in random order.
func BenchmarkKeyTable(b *testing.B) {
	text := Codec[string]{
		Append: func(v string, b []byte) ([]byte, error) {
			return append(binary.AppendUvarint(b, uint64(len(v))), v...), nil
		},
		Decode: func(v *string, d *wire.Decoder) { *v = d.Text() },
	}
	textSpec := Spec[string, uint64]{
		Name: "count", Key: text, Value: longCodec,
		AppendKey: func(b []byte, key string) ([]byte, error) { return append(b, key...), nil },
	}
	b.Run("key=long", func(b *testing.B) { benchmarkIndexes(b, encodedSpec, func(i int) uint64 { return uint64(i) }) })
	b.Run("key=string", func(b *testing.B) {
		benchmarkIndexes(b, textSpec, func(i int) string { return fmt.Sprint("user-", i) })
	})
}

func benchmarkIndexes[K comparable](b *testing.B, encoded Spec[K, uint64], keyOf func(int) K) {
	native := encoded
	native.NewIndex = NativeIndex[K, uint64]
	for _, size := range []int{1 << 10, 1 << 20} {
		var keys []K
		for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(size) {
			keys = append(keys, keyOf(i))
		}
		b.Run(fmt.Sprintf("keys=%d/index=native", size), func(b *testing.B) { benchmarkCalls(b, native, keys) })
		b.Run(fmt.Sprintf("keys=%d/index=encoded", size), func(b *testing.B) { benchmarkCalls(b, encoded, keys) })
	}
}

// benchmarkCalls needs a number of keys that is a power of two.
func benchmarkCalls[K comparable](b *testing.B, spec Spec[K, uint64], keys []K) {
	k := NewKeyed(spec, new(Scope[K]), func(err error) { b.Error(err) }, func() {})
	update := func(key K) {
		k.scope.Enter(key)
		*k.Current()++
		k.scope.Leave()
	}
	for _, key := range keys {
		update(key)
	}
	// Entries lie in the order that they were added, and visiting them in it would flatter the cache.
	nth := func(i int) K { return keys[i*40503&(len(keys)-1)] }
	b.Run("op=update", func(b *testing.B) {
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			update(nth(i))
		}
	})
	b.Run("op=replace", func(b *testing.B) {
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			k.Delete(nth(i))
			update(nth(i))
		}
	})
	if k.Len() != len(keys) {
		b.Errorf("the table has %d keys, want %d", k.Len(), len(keys))
	}
}
