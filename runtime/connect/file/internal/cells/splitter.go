// Package cells splits CSV rows into cells, a line at a time.
//
// It agrees with encoding/csv on what that accepts, but never reads by itself, so
// a row can wait for the rest of a growing file. Like a spreadsheet it takes a
// quote inside an unquoted cell as text, and unlike csv.Reader.LazyQuotes it
// still refuses a quote that is not closed.
package cells

import (
	"bytes"
	"errors"
	"fmt"
)

// maxCells bounds the memory that a line of nothing but delimiters takes.
const maxCells = 1 << 17

// ErrOpenQuote means that the row goes on in the next line.
var ErrOpenQuote = errors.New("the quote is never closed")

var errAfterQuote = errors.New(`the quote is not closed at the end of its cell; write "" for a quote inside one`)

// A Splitter splits one row after another.
type Splitter struct {
	delimiter []byte
	padded    bool
	text      []byte // of all cells
	ends      []int  // of each cell in text
	starts    []int  // of each cell in the row
	offset    int    // of the next line in the row
	inQuote   bool
	cells     []string
}

// Reset begins a row. If it is padded, spaces at the start of a cell are not text.
func (s *Splitter) Reset(delimiter string, padded bool) {
	if cap(s.text) > 1<<20 {
		s.text = nil
	}
	s.delimiter = append(s.delimiter[:0], delimiter...)
	s.text, s.ends, s.starts = s.text[:0], s.ends[:0], s.starts[:0]
	s.padded, s.offset, s.inQuote = padded, 0, false
}

// Add splits the row's next line. If that ends inside a quoted cell, the cell
// gets lineBreak for the line's ending, and Add returns [ErrOpenQuote]. An error
// is about the cell at [Splitter.LastStart].
func (s *Splitter) Add(line, ending []byte, lineBreak string) error {
	end := s.offset + len(line)
	s.offset = end + len(ending)
	for more := true; more; {
		if !s.inQuote {
			if len(s.starts) == maxCells {
				return fmt.Errorf("the row has more than %d cells", maxCells)
			}
			s.starts = append(s.starts, end-len(line))
			if trimmed := s.trimPadding(line); len(trimmed) > 0 && trimmed[0] == '"' {
				line, s.inQuote = trimmed[1:], true
			} else if s.padded {
				line = trimmed
			}
		}
		if s.inQuote {
			if line = s.addQuoted(line); s.inQuote {
				s.text = append(s.text, lineBreak...)
				return ErrOpenQuote
			}
			if line, more = bytes.CutPrefix(s.trimPadding(line), s.delimiter); !more && len(line) > 0 {
				return errAfterQuote
			}
		} else {
			var cell []byte
			cell, line, more = bytes.Cut(line, s.delimiter)
			s.text = append(s.text, cell...)
		}
		s.ends = append(s.ends, len(s.text))
	}
	return nil
}

// trimPadding drops the spaces that people type between a delimiter and a quote.
func (s *Splitter) trimPadding(b []byte) []byte {
	for len(b) > 0 && b[0] == ' ' && s.delimiter[0] != ' ' {
		b = b[1:]
	}
	return b
}

// addQuoted returns what follows the closing quote, if the line has it.
func (s *Splitter) addQuoted(line []byte) []byte {
	for {
		text, rest, found := bytes.Cut(line, []byte{'"'})
		s.text = append(s.text, text...)
		if len(rest) == 0 || rest[0] != '"' {
			s.inQuote = !found
			return rest
		}
		s.text, line = append(s.text, '"'), rest[1:]
	}
}

// Cells returns the cells of a whole row. The slice is valid until the next call.
func (s *Splitter) Cells() []string {
	text, start := string(s.text), 0
	s.cells = s.cells[:0]
	for _, end := range s.ends {
		s.cells, start = append(s.cells, text[start:end]), end
	}
	return s.cells
}

// Start returns the byte offset of a cell in the row.
func (s *Splitter) Start(cell int) int { return s.starts[cell] }

// LastStart returns the byte offset of the last cell begun.
func (s *Splitter) LastStart() int { return s.starts[len(s.starts)-1] }
