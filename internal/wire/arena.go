package wire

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

// take returns n bytes of the current chunk, if it is to supply them.
func (a *arena) take(n int) ([]byte, bool) {
	if n == 0 || n > maxShared || n > len(a.chunk)-a.used {
		return nil, false
	}
	a.used += n
	return a.chunk[a.used-n : a.used : a.used], true
}

// clone returns a copy of src that is not nil and has no spare capacity.
// The first chunk is no larger than expect, which counts src, so that an
// arena used for a single tuple wastes little.
func (a *arena) clone(src []byte, expect int) []byte {
	if len(src) == 0 || len(src) > maxShared {
		p := make([]byte, len(src))
		copy(p, src)
		return p
	}
	if len(src) > len(a.chunk)-a.used {
		size := chunkSize
		if a.chunk == nil {
			size = min(size, expect)
		}
		a.chunk, a.used = make([]byte, size), 0
	}
	p, _ := a.take(len(src))
	copy(p, src)
	return p
}
