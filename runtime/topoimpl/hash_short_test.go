package topoimpl

import (
	"math/rand/v2"
	"testing"

	"github.com/zeebo/xxh3"
)

func TestHashStringIsXXH3(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for i := range 100_000 {
		key := make([]byte, i%20)
		_, _ = random.Read(key)
		if got, want := HashString(string(key)), xxh3.Hash(key); got != want {
			t.Fatalf("%q hashes to %#x, want %#x", key, got, want)
		}
	}
}

func TestHashWordIsXXH3(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for i := range 10_000 {
		word := random.Uint64() >> (i % 64)
		if got, want := HashWord(word), xxh3.Hash(AppendWord(nil, word)); got != want {
			t.Fatalf("%#x hashes to %#x, want %#x", word, got, want)
		}
	}
}
