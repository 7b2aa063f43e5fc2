package engine

import (
	"fmt"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/topoc-dev/topoc/internal/wire"
)

// TaskIndex returns which of n tasks owns the key with this hash. Stored keyed
// state and every worker rely on it, so it never changes.
func TaskIndex(hash uint64, n int) int {
	index, _ := bits.Mul64(hash, uint64(n))
	return int(index)
}

// twoTaskIndexes returns the key's owner and another task, unless n is 1.
func twoTaskIndexes(hash uint64, n int) (first, second int) {
	first = TaskIndex(hash, n)
	second = first + 1 + TaskIndex(bits.RotateLeft64(hash, 32), n-1)
	if second >= n {
		second -= n
	}
	return first, second
}

func (e *edge[T]) isKeyed() bool { return e.by.Kind == Fields || e.by.Kind == PartialKey }

// hasher returns the hash function of the edge's key.
//
//go:noinline
func (e *edge[T]) hasher() func(T) uint64 {
	key := e.by.Key
	if key.Hash != nil {
		return key.Hash
	}
	buffer := make([]byte, 0, len(cacheLinePad{}))
	return func(t T) uint64 {
		defer e.from.errs.failOnPanic()
		encoded, err := key.Append(buffer, t)
		if err != nil {
			e.from.errs.Fail(fmt.Errorf("serializing the key %s: %w", key.Name, err))
			return 0
		}
		if cap(encoded) != cap(buffer) {
			buffer = wire.Reusable(encoded)
		}
		return xxh3.Hash(encoded)
	}
}

// sharedHashes returns a hash function for each edge whose key another one
// has too. The first computes the hash and the later ones recall it, so they
// must be called in order for each tuple.
func sharedHashes[T any](edges []*edge[T]) []func(T) uint64 {
	byKey := map[string][]int{}
	for i, e := range edges {
		if e.isKeyed() && e.combiner == nil { // which hashes only some tuples
			byKey[e.by.Key.Name] = append(byKey[e.by.Key.Name], i)
		}
	}
	hashes := make([]func(T) uint64, len(edges))
	for _, group := range byKey {
		if len(group) == 1 {
			continue
		}
		compute := edges[group[0]].hasher()
		last := &struct {
			_    cacheLinePad
			hash uint64
			_    cacheLinePad
		}{}
		hashes[group[0]] = func(t T) uint64 {
			last.hash = compute(t)
			return last.hash
		}
		for _, i := range group[1:] {
			hashes[i] = func(T) uint64 { return last.hash }
		}
	}
	return hashes
}
