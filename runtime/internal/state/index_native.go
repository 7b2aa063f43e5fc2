package state

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
)

// NativeIndex is for keys that Go's == finds equal exactly when their key
// encodings are: not floats, times, pointers, slices or custom types.
func NativeIndex[K comparable, V any](size int) Index[K, V] {
	x := &nativeIndex[K, V]{seed: maphash.MakeSeed(), salt: rand.Uint64()}
	x.allocate(size)
	return x
}

// A nativeIndex is a table with linear probing. Go's map cannot be filled in
// bulk, which leaves a restore waiting on memory for one key at a time. And the
// collector would follow its pointers, at the cost of a task that is saving state.
type nativeIndex[K comparable, V any] struct {
	// Both are random, so that no input can be made to collide.
	seed    maphash.Seed
	salt    uint64
	entries *slabs[K, V]
	slots   []slot // a power of two, at most two thirds of them used
	used    int
	touched bool // keeps the compiler from dropping the loads that prefetch
}

type slot struct {
	tag tag
	place
}

func (x *nativeIndex[K, V]) tagOf(key K) tag {
	if s, _ := any(key).(string); len(s) > 0 && len(s) < 8 {
		return shortTag(s)
	}
	return tag(maphash.Comparable(x.seed, key)) | isHash
}

func (x *nativeIndex[K, V]) slotFor(p place) slot { return slot{x.tagOf(x.entries.key(p)), p} }

func (x *nativeIndex[K, V]) home(t tag) uint {
	const odd = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(uint64(t)^x.salt, odd)
	high, low = bits.Mul64(high^low, odd)
	return uint(high^low) & x.mask()
}

func (x *nativeIndex[K, V]) mask() uint { return uint(len(x.slots) - 1) }

func (x *nativeIndex[K, V]) Find(key K) (*V, place) {
	t := x.tagOf(key)
	for i := x.home(t); x.slots[i].tag != noKey; i = (i + 1) & x.mask() {
		if s := x.slots[i]; s.tag == t && (t < isHash || x.entries.key(s.place) == key) {
			return x.entries.value(s.place), s.place
		}
	}
	return nil, place{}
}

func (x *nativeIndex[K, V]) Add(p place) {
	x.makeRoom(1)
	x.insert(x.slotFor(p))
}

func (x *nativeIndex[K, V]) insert(s slot) {
	i := x.home(s.tag)
	for x.slots[i].tag != noKey {
		i = (i + 1) & x.mask()
	}
	x.slots[i] = s
	x.used++
}

func (x *nativeIndex[K, V]) makeRoom(n int) {
	if x.used+n <= len(x.slots)/3*2 {
		return
	}
	old := x.slots
	x.allocate(x.used + n)
	for _, s := range old {
		if s.tag != noKey {
			x.insert(s)
		}
	}
}

func (x *nativeIndex[K, V]) allocate(size int) {
	x.slots, x.used = make([]slot, 1<<bits.Len(uint(size+size/2+8))), 0
	for i := 0; i < len(x.slots); i += 64 {
		x.slots[i].tag = noKey // a fresh page that is read first faults twice
	}
}

// Fill reads the slots of a group of keys before it fills any, so that their
// cache misses overlap.
func (x *nativeIndex[K, V]) Fill(entries *slabs[K, V]) {
	x.entries = entries
	group := make([]slot, 0, 64)
	flush := func() {
		x.makeRoom(len(group))
		touched := false
		for _, s := range group {
			touched = touched != (x.slots[x.home(s.tag)].tag == noKey)
		}
		for _, s := range group {
			x.insert(s)
		}
		x.touched, group = touched, group[:0]
	}
	for p := range entries.places() {
		if group = append(group, x.slotFor(p)); len(group) == cap(group) {
			flush()
		}
	}
	flush()
}

func (x *nativeIndex[K, V]) prefetch(places *[prefetchGroup]place) {
	var keys [prefetchGroup]K
	var homes [prefetchGroup]uint
	for i, p := range places {
		keys[i] = x.entries.key(p)
	}
	for i := range keys {
		homes[i] = x.home(x.tagOf(keys[i]))
	}
	var tags tag
	for _, home := range homes {
		tags |= x.slots[home].tag | x.slots[(home+2)&x.mask()].tag
	}
	x.touched = tags == noKey
}

// Remove moves later slots up, so that no search stops at the gap.
func (x *nativeIndex[K, V]) Remove(p place) {
	own, mask := x.slotFor(p), x.mask()
	gap := x.home(own.tag)
	for x.slots[gap] != own {
		gap = (gap + 1) & mask
	}
	for i := (gap + 1) & mask; x.slots[i].tag != noKey; i = (i + 1) & mask {
		if fromHome := (i - x.home(x.slots[i].tag)) & mask; fromHome >= (i-gap)&mask {
			x.slots[gap], gap = x.slots[i], i
		}
	}
	x.slots[gap] = slot{}
	x.used--
}

// A tag is a key's hash with the bit isHash set. A string of 1 to 7 bytes has its
// bytes and length instead, so that finding it takes no comparison of keys.
type tag uint64

const noKey, isHash tag = 0, 1 << 63

// shortTag has no branch on the length, which words make hard to predict.
func shortTag(s string) tag {
	n := uint(len(s))
	three := tag(s[0]) | tag(s[n/2])<<8 | tag(s[n-1])<<16
	isLong := n / 4
	s = [2]string{"four", s}[isLong&1]
	seven := fourBytes(s) | fourBytes(s[len(s)-4:])<<(8*uint(len(s)-4)&31)
	return three ^ (three^seven)&-tag(isLong) | tag(n)<<56
}

func fourBytes(s string) tag {
	_ = s[3]
	return tag(s[0]) | tag(s[1])<<8 | tag(s[2])<<16 | tag(s[3])<<24
}
