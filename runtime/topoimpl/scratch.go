package topoimpl

import "sync"

// maxScratch is the size of the largest buffer that is kept for another use.
const maxScratch = 64 << 10

// A scratch is a buffer for encodings that are needed only for a moment. One on
// the stack would escape, since encoders are called through function values.
type scratch struct{ bytes []byte }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func borrowScratch() *scratch { return scratches.Get().(*scratch) }

// fill takes the results of an encoder, and panics with its error.
func (s *scratch) fill(b []byte, err error) {
	if err != nil {
		panic(err)
	}
	s.bytes = b
}

func (s *scratch) release() {
	if cap(s.bytes) <= maxScratch {
		s.bytes = s.bytes[:0]
		scratches.Put(s)
	}
}
