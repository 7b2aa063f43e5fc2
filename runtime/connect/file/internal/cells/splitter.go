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
	"strings"
	"unsafe"
)

// maxCells bounds the memory that a line of nothing but delimiters takes.
const maxCells = 1 << 17

var (
	// ErrOpenQuote means that the row goes on in the next line.
	ErrOpenQuote = errors.New("the quote is never closed")
	// ErrTooMany means that the row has more cells than any table.
	ErrTooMany = fmt.Errorf("the row has more than %d cells", maxCells)

	errAfterQuote = errors.New(`the quote is not closed at the end of its cell; write "" for a quote inside one`)
)

// A Dialect says how rows are written.
type Dialect struct {
	Delimiter string
	Padded    bool // spaces at the start of a cell are not text
	NoQuotes  bool // a quote is text
}

// A span is the place of a cell.
type span struct {
	start    int // in the row
	from, to int // in the splitter's text
}

// A Splitter splits one row after another.
type Splitter struct {
	dialect    Dialect
	text       []byte // the row's lines, with quoted cells unescaped in place
	spans      []span // none if the row is plain
	plain      string // the row, if it is
	offset     int    // of the next line in the row
	inQuote    bool
	cells      []string
	apostrophe bool // starts one of them
}

// Reset begins a row.
func (s *Splitter) Reset(dialect Dialect) {
	if cap(s.text) > 1<<20 {
		s.text = nil
	}
	s.text, s.spans, s.cells = s.text[:0], s.spans[:0], s.cells[:0]
	s.dialect, s.offset, s.inQuote, s.apostrophe = dialect, 0, false, false
}

// Add splits the row's next line. If that ends inside a quoted cell, the cell
// gets lineBreak for the line's ending, and Add returns [ErrOpenQuote]. An error
// is about the cell at [Splitter.LastStart].
func (s *Splitter) Add(line, ending []byte, lineBreak string) error {
	at := len(s.text)
	shift := s.offset - at
	s.offset += len(line) + len(ending)
	s.text = append(s.text, line...)
	for text := s.text; at <= len(text); at += len(s.dialect.Delimiter) {
		if !s.inQuote {
			if len(s.spans) == maxCells {
				return ErrTooMany
			}
			start := at + shift
			if at < len(text) && (text[at] == '"' || text[at] == ' ') {
				at = s.openCell(at)
			}
			if !s.inQuote {
				from := at
				at = s.nextDelimiter(at)
				s.spans = append(s.spans, span{start, from, at})
				continue
			}
			s.spans = append(s.spans, span{start, at, at})
		}
		cell := &s.spans[len(s.spans)-1]
		if at = s.addQuoted(cell, at); s.inQuote {
			s.text = append(s.text[:cell.to], lineBreak...)
			cell.to = len(s.text)
			return ErrOpenQuote
		}
		if at = s.skipPadding(at); s.nextDelimiter(at) != at {
			return errAfterQuote
		}
	}
	text := string(s.text)
	for _, span := range s.spans {
		cell := text[span.from:span.to]
		s.cells, s.apostrophe = append(s.cells, cell), s.apostrophe || strings.HasPrefix(cell, "'")
	}
	return nil
}

// nextDelimiter returns the length of the text if there is none.
func (s *Splitter) nextDelimiter(at int) int {
	text, delimiter := unsafe.String(unsafe.SliceData(s.text), len(s.text)), s.dialect.Delimiter
	for ; ; at++ {
		at = index(text, at, ones*uint64(delimiter[0]))
		if len(delimiter) == 1 || at == len(text) || strings.HasPrefix(text[at:], delimiter) {
			return at
		}
	}
}

// openCell returns where the text of the cell at an index begins.
func (s *Splitter) openCell(at int) int {
	switch first := s.skipPadding(at); {
	case first < len(s.text) && s.text[first] == '"' && !s.dialect.NoQuotes:
		s.inQuote = true
		return first + 1
	case s.dialect.Padded:
		return first
	}
	return at
}

// skipPadding passes the spaces that people type between a delimiter and a quote.
func (s *Splitter) skipPadding(at int) int {
	for at < len(s.text) && s.text[at] == ' ' && s.dialect.Delimiter != " " {
		at++
	}
	return at
}

// addQuoted returns the index after the closing quote, if the line has it.
func (s *Splitter) addQuoted(cell *span, at int) int {
	for {
		part, rest, found := bytes.Cut(s.text[at:], []byte{'"'})
		if cell.to < at {
			copy(s.text[cell.to:], part)
		}
		cell.to, at = cell.to+len(part), at+len(part)+1
		if len(rest) == 0 || rest[0] != '"' {
			s.inQuote = !found
			return at
		}
		s.text[cell.to] = '"'
		cell.to, at = cell.to+1, at+1
	}
}

// Cells returns the cells of a whole row. The slice is valid until the next Reset.
func (s *Splitter) Cells() []string { return s.cells }

// HasApostrophe reports whether a cell of a whole row starts with one.
func (s *Splitter) HasApostrophe() bool { return s.apostrophe }

// Len returns how many cells have been begun.
func (s *Splitter) Len() int { return max(len(s.spans), len(s.cells)) }

// Start returns the byte offset of a cell in the row.
func (s *Splitter) Start(cell int) int {
	if len(s.spans) == 0 {
		return s.plainStart(cell)
	}
	return s.spans[cell].start
}

// LastStart returns the byte offset of the last cell begun.
func (s *Splitter) LastStart() int { return s.Start(s.Len() - 1) }
