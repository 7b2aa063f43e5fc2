package state

import "hash/maphash"

// NativeIndex is for keys that Go's == finds equal exactly when their key
// encodings are: not floats, times, pointers, slices or custom types.
func NativeIndex[K comparable, V any](size int) Index[K, V] {
	return &nativeIndex[K, V]{table: newSlotTable(size), seed: maphash.MakeSeed()}
}

type nativeIndex[K comparable, V any] struct {
	table   slotTable
	seed    maphash.Seed
	entries *slabs[K, V]
}

// isHash is set in a tag that is a key's hash. A string of 1 to 7 bytes has its
// bytes and length instead, so that finding it takes no comparison of keys.
const isHash tag = 1 << 63

func (x *nativeIndex[K, V]) tagOf(key K) tag {
	if s, _ := any(key).(string); isShort(s) {
		return shortTag(s)
	}
	return tag(maphash.Comparable(x.seed, key)) | isHash
}

func (x *nativeIndex[K, V]) slotFor(p place) slot { return slot{x.tagOf(x.entries.key(p)), p} }

func (x *nativeIndex[K, V]) Fill(entries *slabs[K, V]) {
	x.entries = entries
	x.table.fill(slotsOf(entries, x.slotFor))
}

func (x *nativeIndex[K, V]) Find(key K) (*V, place) {
	if s, _ := any(key).(string); isShort(s) { // the tag alone decides
		t := shortTag(s)
		if found := x.table.search(t, x.table.hash(t)); found.tag != noKey {
			return x.entries.value(found.place), found.place
		}
		return nil, place{}
	}
	t := tag(maphash.Comparable(x.seed, key)) | isHash
	hash := x.table.hash(t)
	for slots := x.table.slotsFor(hash); ; hash++ {
		switch s := slots[hash&uint64(len(slots)-1)]; {
		case s.tag == t && x.entries.key(s.place) == key:
			return x.entries.value(s.place), s.place
		case s.tag == noKey:
			return nil, place{}
		}
	}
}

func (x *nativeIndex[K, V]) Add(p place)    { x.table.add(x.slotFor(p)) }
func (x *nativeIndex[K, V]) Remove(p place) { x.table.remove(x.slotFor(p)) }

func (x *nativeIndex[K, V]) prefetch(places *[prefetchGroup]place) {
	var keys [prefetchGroup]K
	var group [prefetchGroup]slot
	for i, p := range places {
		keys[i] = x.entries.key(p)
	}
	for i := range keys {
		group[i].tag = x.tagOf(keys[i])
	}
	x.table.prefetch(group[:])
}

func isShort(s string) bool { return len(s) > 0 && len(s) < 8 }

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
