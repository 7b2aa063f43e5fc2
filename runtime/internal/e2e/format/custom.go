// Package format holds generated code for every kind of field and key, and
// the tests that pin what that code does.
package format

//go:generate go tool topoc generate

import (
	"errors"
	"math/big"
)

// bigSerializer writes a natural number in big-endian bytes, and zero as none.
type bigSerializer struct{}

func (bigSerializer) Append(dst []byte, v *big.Int) ([]byte, error) {
	if v.Sign() < 0 {
		return nil, errNegative
	}
	return append(dst, v.Bytes()...), nil
}

func (bigSerializer) Decode(src []byte) (*big.Int, error) { return new(big.Int).SetBytes(src), nil }

var errNegative = errors.New("negative number")

// A ratio has only MarshalBinary, and a decoder that panics on short input.
type ratio struct{ over, under byte }

func (r *ratio) MarshalBinary() ([]byte, error) { return []byte{r.over, r.under}, nil }

func (r *ratio) UnmarshalBinary(b []byte) error {
	r.over, r.under = b[0], b[1]
	return nil
}

// A label keeps the bytes that it is decoded from, against the rules.
type label struct{ text []byte }

func (l label) AppendBinary(b []byte) ([]byte, error) { return append(b, l.text...), nil }

func (l *label) UnmarshalBinary(b []byte) error {
	l.text = b
	return nil
}

// A page is far larger in memory than the least that it takes on the wire.
type page [4096]byte

func (p *page) AppendBinary(b []byte) ([]byte, error) { return append(b, p[:]...), nil }

func (p *page) UnmarshalBinary(b []byte) error {
	if len(b) != len(p) {
		return errors.New("not a whole page")
	}
	copy(p[:], b)
	return nil
}
