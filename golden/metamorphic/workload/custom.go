package workload

import (
	"slices"
	"strings"
)

// A Blob is a custom type that marshals itself, and that assignment does not copy.
type Blob struct{ data []byte }

// MarshalBinary returns the blob's bytes.
func (b *Blob) MarshalBinary() ([]byte, error) { return slices.Clone(b.data), nil }

// UnmarshalBinary keeps a copy of data.
func (b *Blob) UnmarshalBinary(data []byte) error {
	b.data = slices.Clone(data)
	return nil
}

// Words is a custom type that needs a serializer. No word is empty or has a space.
type Words []string

// WordsSerializer is the serializer of [Words].
type WordsSerializer struct{}

// Append adds the words with spaces between them.
func (WordsSerializer) Append(dst []byte, w Words) ([]byte, error) {
	return append(dst, strings.Join(w, " ")...), nil
}

// Decode reads what Append added.
func (WordsSerializer) Decode(src []byte) (Words, error) { return strings.Fields(string(src)), nil }
