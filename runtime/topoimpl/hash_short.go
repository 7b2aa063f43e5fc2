package topoimpl

import (
	"math/bits"

	"github.com/zeebo/xxh3"
)

// HashString hashes a key that is one string.
//
// XXH3 has one formula for 1 to 3 bytes and another for 4 to 8. Words fall on
// either side at random, and a wrongly predicted branch costs more than a
// formula, so this works out both and picks one without a branch.
func HashString(s string) uint64 {
	n := uint64(len(s))
	if n-1 >= 8 {
		return xxh3.HashString(s)
	}
	isLong := (n + 4) >> 3 // 0 or 1

	short := uint64(s[0])<<16 | uint64(s[n>>1])<<24 | uint64(s[n-1]) | n<<8
	short ^= 0x396cfeb8 ^ 0xbe4ba423
	short *= 0xc2b2ae3d27d4eb4f
	short ^= short >> 29
	short *= 0x165667b19e3779f9
	short ^= short >> 32

	readable := [2]string{"four", s}
	s = readable[isLong&1]
	long := hashFourToEight(uint64(uint32At(s[len(s)-4:]))|uint64(uint32At(s))<<32, n)

	return short ^ (short^long)&-isLong
}

// HashWord hashes a key that is one word.
func HashWord(w uint64) uint64 { return hashFourToEight(bits.RotateLeft64(w, 32), 8) }

// hashFourToEight is XXH3 of n bytes, given the first four in the upper half and the last four in the lower.
func hashFourToEight(h, n uint64) uint64 {
	h ^= 0x1cad21f72c81017c ^ 0xdb979083e96dd4de
	h ^= bits.RotateLeft64(h, 49) ^ bits.RotateLeft64(h, 24)
	h *= 0x9fb21c651e98df25
	h ^= h>>35 + n
	h *= 0x9fb21c651e98df25
	return h ^ h>>28
}

func uint32At(s string) uint32 {
	_ = s[3]
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}
