package wire

import "sync"

const (
	// chunkSize is the most memory that one kept small value holds on to.
	chunkSize = 1024
	// maxShared is the size of the largest value that is put in a chunk.
	maxShared = chunkSize / 4
)

// An arena hands out small byte slices from shared chunks, because allocation
// is most of the cost of decoding. It never hands out a byte twice.
type arena struct {
	chunk []byte
	used  int
}

// clone returns a copy of src that is not nil and has no spare capacity.
func (a *arena) clone(src []byte) []byte {
	n := len(src)
	if n == 0 || n > maxShared {
		p := make([]byte, n)
		copy(p, src)
		return p
	}
	if n > len(a.chunk)-a.used {
		a.chunk, a.used = make([]byte, chunkSize), 0
	}
	a.used += n
	p := a.chunk[a.used-n : a.used : a.used]
	copy(p, src)
	return p
}

// arenas serves decoders that read a single tuple.
var arenas = sync.Pool{New: func() any { return new(arena) }}

func pooledClone(src []byte) []byte {
	a := arenas.Get().(*arena)
	p := a.clone(src)
	arenas.Put(a)
	return p
}

// keptBufferBytes bounds a scratch buffer between tuples, so that one huge
// tuple does not hold memory for the rest of the run.
const keptBufferBytes = 4 << 20

// Reusable returns b emptied, or nil if it is too large to keep.
func Reusable(b []byte) []byte {
	if cap(b) > keptBufferBytes {
		return nil
	}
	return b[:0]
}
