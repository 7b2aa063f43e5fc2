package eventtime

import "math/bits"

// A bitSet is a set of indexes that takes time for its members alone to list. Its zero value is empty.
type bitSet struct {
	words []uint64
	used  []uint32 // the words that are not zero
}

func (s *bitSet) has(i uint) bool { return i/64 < uint(len(s.words)) && s.words[i/64]&(1<<(i%64)) != 0 }

func (s *bitSet) add(i uint) {
	if missing := int(i/64) + 1 - len(s.words); missing > 0 {
		s.words = append(s.words, make([]uint64, missing)...)
	}
	if s.words[i/64] == 0 {
		s.used = append(s.used, uint32(i/64))
	}
	s.words[i/64] |= 1 << (i % 64)
}

// each yields the members in no order.
func (s *bitSet) each(yield func(i uint)) {
	for _, w := range s.used {
		for word := s.words[w]; word != 0; word &= word - 1 {
			yield(uint(w)*64 + uint(bits.TrailingZeros64(word)))
		}
	}
}

func (s *bitSet) clear() {
	for _, w := range s.used {
		s.words[w] = 0
	}
	s.used = s.used[:0]
}
