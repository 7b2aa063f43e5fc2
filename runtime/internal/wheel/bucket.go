package wheel

import (
	"math"
	"math/bits"
	"sync"
)

const (
	digitBits  = 6
	fanOut     = 1 << digitBits
	levelCount = (64 + digitBits - 1) / digitBits
	chunkItems = 32
)

var (
	levelPool = sync.Pool{New: func() any { return new(level) }}
	chunkPool = sync.Pool{New: func() any { return new(chunk) }}
)

// A level has a bucket for each value of one digit of a time.
type level struct {
	occupied uint64 // a bit for each bucket that has items
	buckets  [fanOut]bucket
}

// A bucket has items in the order that they came.
type bucket struct {
	first, last      *chunk
	count            uint
	earliest, latest int64
}

type chunk struct {
	next  *chunk
	items [chunkItems]Item
}

func (l *level) first() *bucket { return &l.buckets[bits.TrailingZeros64(l.occupied)%fanOut] }

// extend gives a bucket room for more items.
func (l *level) extend(digit uint64) {
	b, c := &l.buckets[digit], chunkPool.Get().(*chunk)
	if b.count == 0 {
		b.first, b.earliest, b.latest = c, math.MaxInt64, math.MinInt64
		l.occupied |= 1 << digit
	} else {
		b.last.next = c
	}
	b.last = c
}

// itemsOf returns the part of one of b's chunks that is in use.
func (b *bucket) itemsOf(c *chunk) []Item {
	if c == b.last {
		return c.items[:(b.count-1)%chunkItems+1]
	}
	return c.items[:]
}

// drain gives up each chunk once use has seen its items.
func (b bucket) drain(use func([]Item)) {
	for c := b.first; c != nil; {
		use(b.itemsOf(c))
		next := c.next
		c.next = nil
		chunkPool.Put(c)
		c = next
	}
}
