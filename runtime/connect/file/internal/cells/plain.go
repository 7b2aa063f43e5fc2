package cells

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// maxPlainSize keeps plainStart cheap, and a plain row below maxCells.
const maxPlainSize = 8 << 10

// splitPlain is the quick way to split the usual row: one line, whose quotes, if
// it has any, are only around whole cells. It returns false for any other.
func (s *Splitter) splitPlain(line []byte) bool {
	d := &s.dialect
	if len(d.Delimiter) > 1 || d.Padded || len(line) > maxPlainSize {
		return false
	}
	quotes := 0 // those not yet found around a cell
	if !d.NoQuotes && bytes.IndexByte(line, '"') >= 0 {
		if quotes = bytes.Count(line, []byte{'"'}); quotes > 2 && bytes.Contains(line, []byte(`""`)) {
			return false // that is nearly always a quote inside a cell
		}
	}
	// The copy has a delimiter after the last cell, and fills up its last word.
	delimiter := d.Delimiter[0]
	s.text = append(append(s.text, line...), delimiter, 0, 0, 0, 0, 0, 0, 0)
	words, text, cells, from := s.text, string(line), s.cells, 0
	s.text = s.text[:0]

	const ones, lows = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	for at := 0; at <= len(text); at += 8 {
		// found has the top bit of each of eight bytes that is the delimiter.
		diff := binary.LittleEndian.Uint64(words[at:]) ^ ones*uint64(delimiter)
		for found := ^(diff&lows + lows | diff | lows); found != 0; found &= found - 1 {
			to := at + bits.TrailingZeros64(found)/8
			cell := text[from:to]
			if quotes > 0 && cell != "" && cell[0] == '"' {
				if len(cell) == 1 || cell[len(cell)-1] != '"' {
					continue // the delimiter is in the cell
				}
				cell, quotes = cell[1:len(cell)-1], quotes-2
			}
			cells, from = append(cells, cell), to+1
		}
	}
	if quotes > 0 {
		return false
	}
	s.plain, s.cells = text, cells
	return true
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
