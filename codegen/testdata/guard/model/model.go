// Package model is what guard_test.go changes, one piece of text at a time.
package model

import (
	"sync"
	"time"

	"github.com/topoc-dev/topoc/codegen/testdata/guard/model/internal/secret"
)

type Order struct {
	Base
	Number int64 `json:"number"`
	Odd    bool  "json:\"odd\" note:\"`*/ \\n}\""
	Items  []Item
	ByCell map[Cell]*Stock
	Inline []struct{ Deep Deep }
	Pair   Pair[Width]
	Weight Weight
	Digest Digest
	Level  Level
	ID     UUID
	Token  Token
	Price  Price
	Cache  *Cache
	Traced Traced
	Parts  Parts
	At     time.Time
	Done   chan Ignored `topo:"-"`
}

type Base struct{ First, Second string }
type Item struct{ SKU string }
type Cell struct{ Row int8 }
type Stock struct{ Left int16 }
type Deep struct{ Bottom float32 }
type Pair[T any] struct{ One, Other T }
type Width int32
type Weight = uint32
type Digest [4]uint16
type Level = level
type level uint8
type Count int32
type Memo struct{ Text string }
type Ignored struct{ Anything int }

// Cache cannot be repeated in another package.
type Cache struct {
	Hits, Misses uint32
	mu           sync.Mutex `topo:"-"`
	next         *Cache     `topo:"-"`
	audit
	Fresh bool
}

type audit struct{ Author, Editor string }

// Traced has only exported fields, but another package cannot name them all.
type Traced struct {
	Serial int
	secret.Trace
}

// Parts leads through every container to types that have no name outside.
type Parts []map[slot]*[2]part

type slot struct {
	Shelf uint8 `json:"shelf"`
}

type part struct {
	Grams uint64
	Seal  seal
	note  string `topo:"-"`
}

type seal struct{ code int8 }

func (seal) MarshalBinary() ([]byte, error) { return nil, nil }
func (*seal) UnmarshalBinary([]byte) error  { return nil }

type UUID [16]byte

func (UUID) MarshalBinary() ([]byte, error) { return nil, nil }
func (*UUID) UnmarshalBinary([]byte) error  { return nil }

type Token struct{ high, low uint64 }

func (Token) MarshalBinary() ([]byte, error) { return nil, nil }
func (*Token) UnmarshalBinary([]byte) error  { return nil }

type Price struct{ Digits []byte }

func (Price) MarshalBinary() ([]byte, error) { return nil, nil }
func (*Price) UnmarshalBinary([]byte) error  { return nil }
