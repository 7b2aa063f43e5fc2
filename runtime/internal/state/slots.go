package state

import (
	"iter"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// A segment has at most so many slots, and splits when two thirds are used.
// That takes about 0.1 ms.
const segmentSlots, segmentLimit = 8192, segmentSlots / 3 * 2

// A tag stands for a key in a [slotTable]. No key has noKey.
type tag uint64

const noKey tag = 0

type slot struct {
	tag tag
	place
}

// A slotTable finds places by their tags. Go's map cannot be filled in bulk, which
// leaves a restore waiting on memory for one key at a time. It leaves garbage as
// it grows, and never shrinks.
//
// This is extendible hashing. The high half of a hash picks a segment, and the low
// half a slot in that, from which it is probed linearly. A full segment splits in
// place, so growth takes no long pause and leaves no garbage. Sparse ones merge.
//
// Invariants:
//  1. The lengths of the directory and of each segment are powers of two.
//  2. A segment of depth d is at each index that has the same low d bits. The
//     first of these copies is its head.
//  3. Only a segment of depth 0 has fewer than segmentSlots.
type slotTable struct {
	directory []segment
	salt      uint64 // random, so that no input can be made to collide
	touched   tag    // keeps the compiler from dropping the loads that prefetch
}

type segment struct {
	slots []slot
	depth int32
	used  int32 // right only in the head
}

// newSlotTable returns a table that has room for so many slots.
func newSlotTable(size int) slotTable {
	depth := bits.Len(uint(size / (segmentLimit + 1)))
	t := slotTable{directory: make([]segment, 1<<depth), salt: rand.Uint64()}
	for i := range t.directory {
		t.directory[i] = segment{slots: newSlots(min(1<<bits.Len(uint(size+size/2+8)), segmentSlots)), depth: int32(depth)}
	}
	return t
}

func newSlots(n int) []slot {
	slots := make([]slot, n)
	for i := 0; i < n; i += 64 {
		slots[i].tag = noKey // a fresh page that is read first faults twice
	}
	return slots
}

func (t *slotTable) hash(of tag) uint64 {
	const odd = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(uint64(of)^t.salt, odd)
	return high ^ low
}

// slotsFor returns the slots of the segment for a hash.
func (t *slotTable) slotsFor(hash uint64) []slot {
	return t.directory[hash>>32&uint64(len(t.directory)-1)].slots
}

// search returns the first slot that has the tag or is empty.
func (t *slotTable) search(of tag, hash uint64) *slot {
	for slots := t.slotsFor(hash); ; hash++ {
		if s := &slots[hash&uint64(len(slots)-1)]; s.tag == of || s.tag == noKey {
			return s
		}
	}
}

// headFor returns the index of that segment's head.
func (t *slotTable) headFor(hash uint64) int {
	i := int(hash >> 32 & uint64(len(t.directory)-1))
	return i & (1<<t.directory[i].depth - 1)
}

// set puts a segment at its head and at all of its other indexes.
func (t *slotTable) set(head int, s segment) {
	for i := head; i < len(t.directory); i += 1 << s.depth {
		t.directory[i] = s
	}
}

func (s *segment) insert(added slot, hash uint64) {
	mask := uint64(len(s.slots) - 1)
	for s.slots[hash&mask].tag != noKey {
		hash++
	}
	s.slots[hash&mask] = added
	s.used++
}

func (t *slotTable) insertAll(into *segment, slots []slot) {
	for _, s := range slots {
		if s.tag != noKey {
			into.insert(s, t.hash(s.tag))
		}
	}
}

func (t *slotTable) add(s slot) {
	for hash := t.hash(s.tag); ; {
		switch head := t.headFor(hash); {
		case int(t.directory[head].used) < len(t.directory[head].slots)/3*2:
			t.directory[head].insert(s, hash)
			return
		case len(t.directory[head].slots) < segmentSlots:
			doubled := segment{slots: newSlots(2 * len(t.directory[head].slots))}
			t.insertAll(&doubled, t.directory[head].slots)
			t.set(head, doubled)
		default:
			t.split(head)
		}
	}
}

func (t *slotTable) split(head int) {
	slots, depth := t.directory[head].slots, t.directory[head].depth
	if 1<<depth == len(t.directory) {
		t.directory = append(t.directory, t.directory...)
	}
	halves := [2]segment{{slots: slots, depth: depth + 1}, {slots: newSlots(segmentSlots), depth: depth + 1}}
	// Taken in order from a gap, a slot that stays lands no later than it was.
	gap := slices.Index(slots, slot{})
	for i := range segmentSlots {
		if at := &slots[(gap+i)%segmentSlots]; at.tag != noKey {
			s, hash := *at, t.hash(at.tag)
			*at = slot{}
			halves[hash>>32>>depth&1].insert(s, hash)
		}
	}
	t.set(head, halves[0])
	t.set(head|1<<depth, halves[1])
}

// remove moves later slots up, so that no search stops at the gap.
func (t *slotTable) remove(own slot) {
	hash := t.hash(own.tag)
	head := t.headFor(hash)
	s := &t.directory[head]
	slots, mask := s.slots, uint64(len(s.slots)-1)
	gap := hash & mask
	for slots[gap] != own {
		gap = (gap + 1) & mask
	}
	for i := (gap + 1) & mask; slots[i].tag != noKey; i = (i + 1) & mask {
		if fromHome := (i - t.hash(slots[i].tag)) & mask; fromHome >= (i-gap)&mask {
			slots[gap], gap = slots[i], i
		}
	}
	slots[gap] = slot{}
	if s.used--; s.used <= segmentSlots/16 {
		t.merge(head)
	}
}

// merge undoes the splits that made a segment, while an eighth of its slots would hold both halves.
func (t *slotTable) merge(head int) {
	for t.directory[head].depth > 0 {
		bit := 1 << (t.directory[head].depth - 1)
		low, high := t.directory[head&^bit], t.directory[head|bit]
		if low.depth != high.depth || low.used+high.used > segmentSlots/8 {
			return
		}
		t.insertAll(&low, high.slots)
		head, low.depth = head&^bit, low.depth-1
		t.set(head, low)
		if half := len(t.directory) / 2; !slices.ContainsFunc(t.directory, func(s segment) bool { return 1<<s.depth > half }) {
			t.directory = slices.Clone(t.directory[:half])
		}
	}
}

// fill adds many slots, a group at a time.
func (t *slotTable) fill(slots iter.Seq[slot]) {
	group := make([]slot, 0, 2*prefetchGroup)
	flush := func() {
		t.prefetch(group)
		for _, s := range group {
			t.add(s)
		}
		group = group[:0]
	}
	for s := range slots {
		if group = append(group, s); len(group) == cap(group) {
			flush()
		}
	}
	flush()
}

// prefetch reads where some slots belong, so that their cache misses overlap.
func (t *slotTable) prefetch(group []slot) {
	var tags tag
	for _, s := range group {
		hash := t.hash(s.tag)
		slots := t.slotsFor(hash)
		mask := uint64(len(slots) - 1)
		tags |= slots[hash&mask].tag | slots[(hash+2)&mask].tag
	}
	t.touched = tags
}
