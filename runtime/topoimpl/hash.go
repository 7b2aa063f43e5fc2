package topoimpl

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/topoc-dev/topoc/internal/wire"
)

// NilKey stands in a key for a nil pointer of a custom type. It cannot be the
// empty string, which is how some serializers write a zero.
const NilKey = "\xff\x00nil\x00\xfe\x01"

// HashBytes hashes a key's encoding, or a key that is one byte slice.
func HashBytes(p []byte) uint64 { return xxh3.Hash(p) }

// HashWords hashes a key that is a few words. Up to four need no allocation.
func HashWords(words ...uint64) uint64 {
	b := make([]byte, 0, 4*8)
	for _, w := range words {
		b = AppendWord(b, w)
	}
	return xxh3.Hash(b)
}

// AppendWord appends the eight bytes that a number takes in a key.
func AppendWord(b []byte, w uint64) []byte { return binary.LittleEndian.AppendUint64(b, w) }

// FloatWord returns f's bits, with one pattern for both zeros and one for all NaNs.
func FloatWord(f float64) uint64 {
	switch {
	case f == 0:
		return 0
	case math.IsNaN(f):
		return 0x7ff8 << 48
	}
	return math.Float64bits(f)
}

// AppendKeyLen appends the length of a list in a key, where nil counts as empty.
func AppendKeyLen(b []byte, n int) []byte { return binary.AppendUvarint(b, uint64(n)) }

// AppendKeyBytes appends p after its length.
func AppendKeyBytes(b, p []byte) []byte { return append(AppendKeyLen(b, len(p)), p...) }

// AppendKeyCustom appends a value of the named custom type after its length.
func AppendKeyCustom(b []byte, name string, serialize AppendFunc) ([]byte, error) {
	return wire.AppendPrefixed(b, 0, name, serialize)
}

// AppendKeyTail appends a value of the named custom type that ends a key.
func AppendKeyTail(b []byte, name string, serialize AppendFunc) ([]byte, error) {
	return wire.AppendRaw(b, name, serialize)
}

// NotNil keeps the bytes of a pointer that is not nil apart from [NilKey]:
// should they start with it, they get another in front.
func NotNil(serialize AppendFunc) AppendFunc {
	return func(dst []byte) ([]byte, error) {
		b, err := serialize(dst)
		if err == nil && bytes.HasPrefix(b[len(dst):], []byte(NilKey)) {
			b = slices.Concat(b[:len(dst)], []byte(NilKey), b[len(dst):])
		}
		return b, err
	}
}
