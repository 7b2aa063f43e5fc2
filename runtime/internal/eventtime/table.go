package eventtime

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"unsafe"
)

// Both are random, so that no input can be made to collide.
var (
	tableSeed = maphash.MakeSeed()
	tableSalt = rand.Uint64()
)

// A Table has a value for each key, and its zero value is empty. Its entries lie in one
// array, so that closing a window reads them in order and frees them all at once.
//
// A key holds no float and no pointer but nil. A pointer to a value is good until the next
// key is added or deleted.
type Table[K comparable, V any] struct {
	Entries []Entry[K, V]
	// slots are probed linearly, and at most half of them are used. Each has the upper
	// half of a hash, whose upper bits are its home, and the number of an entry from 1.
	slots []uint64
	shift uint8
}

// An Entry is a key of a [Table], and its value.
type Entry[K comparable, V any] struct {
	Key   K
	Value V
}

const (
	entryBits = 1<<32 - 1
	// A table of up to roomyEntries is in cache anyway, and has twice the slots so that fewer searches go on.
	roomyEntries = 1 << 12
)

// IsWord reports whether a K is one integer. The compiler knows the answer.
func IsWord[K comparable](key K) bool {
	return unsafe.Sizeof(key) == 8 && unsafe.Alignof(key) == 8
}

// HashWord is the hash of a key that is a word.
func HashWord[K comparable](key K) uint64 {
	const odd = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(*(*uint64)(unsafe.Pointer(&key))^tableSalt, odd)
	return (high ^ low) * odd
}

func hashKey[K comparable](key K) uint64 {
	if IsWord(key) {
		return HashWord(key)
	}
	return maphash.Comparable(tableSeed, key)
}

// Get returns the value of a key, after adding a zero one if need be.
func (t *Table[K, V]) Get(key K) (value *V, isNew bool) {
	var hash uint64
	switch {
	case unsafe.Sizeof(key) == 0 && len(t.Entries) > 0:
		return &t.Entries[0].Value, false
	case IsWord(key):
		hash = HashWord(key)
	default:
		hash = maphash.Comparable(tableSeed, key)
	}
	slots := t.slots
	for i := hash >> (t.shift & 63); i < uint64(len(slots)) && slots[i] != 0; i = (i + 1) & uint64(len(slots)-1) {
		if slot := slots[i]; slot^hash <= entryBits {
			if e := &t.Entries[uint32(slot)-1]; e.Key == key {
				return &e.Value, false
			}
		}
	}
	return t.add(key, hash), true
}

// Guess returns the entry that is likeliest to have the key with a hash, in a table that is not empty.
// Unlike Get it is small enough to inline.
func (t *Table[K, V]) Guess(hash uint64) *Entry[K, V] {
	return &t.Entries[max(uint32(t.slots[hash>>(t.shift&63)]), 1)-1]
}

// indexOf returns the index of the entry that has a value from Get.
func (t *Table[K, V]) indexOf(value *V) int {
	return int((uintptr(unsafe.Pointer(value)) - uintptr(unsafe.Pointer(unsafe.SliceData(t.Entries)))) / max(unsafe.Sizeof(Entry[K, V]{}), 1))
}

// Find returns the index of a key's entry, or -1.
func (t *Table[K, V]) Find(key K) int {
	if len(t.slots) == 0 {
		return -1
	}
	hash := hashKey(key)
	for i := t.home(hash); t.slots[i] != 0; i = t.next(i) {
		if slot := t.slots[i]; slot^hash <= entryBits && t.Entries[uint32(slot)-1].Key == key {
			return int(uint32(slot)) - 1
		}
	}
	return -1
}

func (t *Table[K, V]) home(hash uint64) uint64 { return hash >> (t.shift & 63) }
func (t *Table[K, V]) next(i uint64) uint64    { return (i + 1) & uint64(len(t.slots)-1) }

func (t *Table[K, V]) add(key K, hash uint64) *V {
	n := len(t.Entries)
	if n == cap(t.Entries) {
		t.resize(max(2*n, 1))
	}
	t.Entries = t.Entries[:n+1]
	t.Entries[n].Key = key
	t.place(hash&^entryBits | uint64(n+1))
	return &t.Entries[n].Value
}

func (t *Table[K, V]) place(slot uint64) {
	i := t.home(slot)
	for t.slots[i] != 0 {
		i = t.next(i)
	}
	t.slots[i] = slot
}

// resize makes room for a number of entries that is a power of two.
func (t *Table[K, V]) resize(room int) {
	old := t.slots
	t.Entries = append(make([]Entry[K, V], 0, room), t.Entries...)
	slots := 2 * room
	if room <= roomyEntries {
		slots *= 2
	}
	t.slots, t.shift = make([]uint64, slots), uint8(64-bits.TrailingZeros(uint(slots)))
	for _, slot := range old {
		if slot != 0 {
			t.place(slot)
		}
	}
}

// Delete removes an entry, and moves the last one to its index.
func (t *Table[K, V]) Delete(index int) {
	gap, mask := t.slotOf(index), uint64(len(t.slots)-1)
	// Later slots move up, so that no search stops at the gap.
	for i := t.next(gap); t.slots[i] != 0; i = t.next(i) {
		if (i-t.home(t.slots[i]))&mask >= (i-gap)&mask {
			t.slots[gap], gap = t.slots[i], i
		}
	}
	t.slots[gap] = 0
	last := len(t.Entries) - 1
	if index != last {
		t.slots[t.slotOf(last)] -= uint64(last - index)
		t.Entries[index] = t.Entries[last]
	}
	t.Entries[last] = Entry[K, V]{}
	if t.Entries = t.Entries[:last]; t.isOversized() {
		t.resize(cap(t.Entries) / 4)
	}
}

func (t *Table[K, V]) slotOf(index int) uint64 {
	i := t.home(hashKey(t.Entries[index].Key))
	for uint32(t.slots[i]) != uint32(index+1) {
		i = t.next(i)
	}
	return i
}

func (t *Table[K, V]) isOversized() bool { return cap(t.Entries) > 16*len(t.Entries)+32 }

// Clear removes every entry. It keeps the memory, if a fair part of that was in use.
func (t *Table[K, V]) Clear() {
	if t.isOversized() {
		*t = Table[K, V]{}
		return
	}
	clear(t.slots)
	clear(t.Entries)
	t.Entries = t.Entries[:0]
}
