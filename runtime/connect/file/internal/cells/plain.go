package cells

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// SplitPlain is the quick way to split the usual row: one line, with no more cells
// than an earlier row, whose quoted cells have no quote inside and no space around
// them. The cells are parts of line. For any other row it returns false, and that
// is for [Splitter.Add] after a Reset.
func (s *Splitter) SplitPlain(line string) bool {
	d := &s.dialect
	if len(d.Delimiter) != 1 || d.Padded {
		return false
	}
	// The loop makes no calls, not even to append, so its variables stay in registers.
	cells, delimiters, at := s.cells[:min(cap(s.cells), maxCells)], ones*uint64(d.Delimiter[0]), 0
	for i := range cells {
		from, stop := at, delimiters
		// One test passes most cells, since a space and a quote sort before an apostrophe.
		if uint(at) < uint(len(line)) && line[at] <= '\'' {
			if line[at] == '"' && !d.NoQuotes {
				from, stop = at+1, ones*'"'
			} else if byte(delimiters) != ' ' && hasPaddedQuote(line[at:]) {
				return false
			}
			s.apostrophe = s.apostrophe || from < len(line) && line[from] == '\'' && byte(stop) != '\''
		}
		end := index(line, from, stop)
		cells[i] = line[from:end]
		if from > at { // the closing quote must end the cell
			if end++; end > len(line) || end < len(line) && line[end] != byte(delimiters) {
				return false
			}
		}
		if at = end + 1; at > len(line) {
			s.plain, s.cells = line, s.cells[:i+1]
			return true
		}
	}
	return false
}

func hasPaddedQuote(text string) bool {
	at := 0
	for at < len(text) && text[at] == ' ' {
		at++
	}
	return at > 0 && at < len(text) && text[at] == '"'
}

// ones and tops have the lowest and the highest bit of each byte in a word.
const ones, tops = 0x0101010101010101, 0x8080808080808080

// index returns the offset of the next byte that is the one that fills pattern, or
// else the length of text.
func index(text string, at int, pattern uint64) int {
	for ; at < len(text)-7; at += 8 {
		// The load has no bounds check of its own, which would cost as much as the search.
		diff := binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), at))[:]) ^ pattern
		if found := (diff - ones) &^ diff & tops; found != 0 {
			return at + bits.TrailingZeros64(found)>>3
		}
	}
	for at < len(text) && text[at] != byte(pattern) {
		at++
	}
	return at
}

// plainStart returns the byte offset of a cell in a plain row.
func (s *Splitter) plainStart(cell int) (offset int) {
	for _, before := range s.cells[:cell] {
		if s.plain[offset] == '"' && !s.dialect.NoQuotes {
			offset += len(`""`)
		}
		offset += len(before) + 1
	}
	return offset
}
