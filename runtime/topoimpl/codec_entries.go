package topoimpl

import (
	"bytes"
	"cmp"
	"errors"
	"iter"
	"slices"

	"github.com/topoc-dev/topoc/internal/wire"
)

var errSameKeys = errors.New("two keys of a map have the same encoding")

// An EntrySorter puts the entries of a map in the order of their keys' bytes,
// once they have been appended in any order.
type EntrySorter struct {
	start   int // of the next entry
	entries []entrySpan
}

type entrySpan struct{ start, keyEnd, end int }

// SortEntries returns the sorter of n entries that are about to be appended to b.
func SortEntries(b []byte, n int) EntrySorter {
	return EntrySorter{start: len(b), entries: make([]entrySpan, 0, n)}
}

// EndKey says that b ends with a key.
func (s *EntrySorter) EndKey(b []byte) {
	s.entries = append(s.entries, entrySpan{start: s.start, keyEnd: len(b)})
}

// EndValue says that b ends with that key's value.
func (s *EntrySorter) EndValue(b []byte) {
	s.entries[len(s.entries)-1].end, s.start = len(b), len(b)
}

// Sort sorts the entries in b. It fails if two keys could not be told apart when they are read.
func (s *EntrySorter) Sort(b []byte) ([]byte, error) {
	if len(s.entries) < 2 {
		return b, nil
	}
	start := s.entries[0].start
	compare := func(x, y entrySpan) int { return bytes.Compare(b[x.start:x.keyEnd], b[y.start:y.keyEnd]) }
	slices.SortFunc(s.entries, compare)
	sorted := borrowScratch()
	defer sorted.release()
	for i, e := range s.entries {
		if i > 0 && compare(s.entries[i-1], e) == 0 {
			return nil, errSameKeys
		}
		sorted.bytes = append(sorted.bytes, b[e.start:e.end]...)
	}
	return append(b[:start], sorted.bytes...), nil
}

// An Entry is an entry of a map that is being read.
type Entry[K comparable, V any] struct {
	Key   K
	Value V
	// unreadAfterKey is how much input follows the key.
	unreadAfterKey int
}

// EndKey says that the key is the last that d has read.
func (e *Entry[K, V]) EndKey(d *Decoder) { e.unreadAfterKey = d.Len() }

// ReadEntries undoes an [EntrySorter]. It sets *m to a map whose entries take at
// least size bytes each, and yields each for the caller to read into.
func ReadEntries[M ~map[K]V, K comparable, V any](d *Decoder, size int, m *M) iter.Seq[*Entry[K, V]] {
	var last []byte
	return readEntries(d, size, m, func(e *Entry[K, V], from []byte) bool {
		before := last
		last = from[:len(from)-e.unreadAfterKey]
		return bytes.Compare(before, last) < 0
	})
}

// ReadOrderedEntries is [ReadEntries] for keys that ascend by value. It needs no [Entry.EndKey].
func ReadOrderedEntries[M ~map[K]V, K cmp.Ordered, V any](d *Decoder, size int, m *M) iter.Seq[*Entry[K, V]] {
	var last K
	return readEntries(d, size, m, func(e *Entry[K, V], _ []byte) bool {
		before := last
		last = e.Key
		return before < last
	})
}

// readEntries gives ascends each entry, with the input from its start on.
func readEntries[M ~map[K]V, K comparable, V any](d *Decoder, size int, m *M, ascends func(*Entry[K, V], []byte) bool) iter.Seq[*Entry[K, V]] {
	return func(yield func(*Entry[K, V]) bool) {
		n, ok := d.Count(size)
		if *m = nil; !ok {
			return
		}
		if *m = make(M, entriesToTrust[K, V](n)); n == 0 {
			return
		}
		var e Entry[K, V]
		for i := range n {
			from := wire.Unread(d)
			if !yield(&e) || d.Err() != nil {
				return
			}
			// Keys with different bytes may yet be equal, as the two zeros of a float are.
			if (*m)[e.Key] = e.Value; !ascends(&e, from) && i > 0 || len(*m) <= i {
				d.Fail(wire.ErrKeyOrder)
				return
			}
		}
	}
}
