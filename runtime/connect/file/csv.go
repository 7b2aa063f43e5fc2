package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/runtime/connect/file/internal/cells"
	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
	"github.com/topoc-dev/topoc/runtime/connect/record"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// CSV returns a spout that emits a tuple for each row of paths. Each file needs a
// header that names the fields of T, in any order, case and spacing. Other
// columns, title rows above the header, blank rows and repeated headers are skipped.
func CSV[T any](t *topo.Task, out *topo.Emitter[T], paths []string, opts ...Option) (topo.Spout, error) {
	options, err := newReadOptions(opts)
	if err != nil {
		return nil, err
	}
	rows, err := newCSVRows[T](options)
	if err != nil {
		return nil, err
	}
	return newSpout(t, paths, options, func(in *input) (parser, error) {
		p := &csvParser[T]{input: in, layout: &in.at.CSV, rows: *rows, out: out}
		if p.layout.Header != nil {
			if err := p.rows.SetHeader(p.layout.Header); err != nil {
				return nil, err
			}
		}
		return p.next, nil
	})
}

// A csvLayout is what has been learned about a CSV file. It is stored in checkpoints.
type csvLayout struct {
	Delimiter string   `json:"delimiter,omitempty"`
	Header    []string `json:"header,omitempty"`
	Titles    []title  `json:"titles,omitempty"` // until there is a header
	Width     int      `json:"width,omitempty"`  // of the first row
	Padded    bool     `json:"padded,omitempty"` // a space follows each delimiter
	EndsInCR  bool     `json:"cr,omitempty"`     // lines end in CR alone
	EndsInLF  bool     `json:"lf,omitempty"`     // lines end in LF alone
}

// lineBreak returns what a line end inside a quoted cell stands for: LF if saving
// the file may have made it out of one, and otherwise itself.
func (l *csvLayout) lineBreak(ending []byte) string {
	switch {
	case string(ending) == "\r" && !l.EndsInCR:
		return "\r"
	case string(ending) == "\r\n" && l.EndsInLF:
		return "\r\n"
	}
	return "\n"
}

type csvParser[T any] struct {
	*input
	layout *csvLayout
	rows   csvRows[T]
	out    *topo.Emitter[T]
	tuple  T

	splitter cells.Splitter
	lines    int  // of the row so far
	endsInCR bool // its last line does
	endsInLF bool
	search   headerSearch

	warnedOfApostrophe bool
}

// A quoteError is a row that cannot be split.
type quoteError struct{ error }

// readRow goes on with the pending row. Its errors are those of
// [text.Reader.Line], and quoteError.
func (p *csvParser[T]) readRow(delimiter string, maxLines int) ([]string, error) {
	if p.lines == 0 {
		p.splitter.Reset(delimiter, p.layout.Padded)
	}
	for {
		line, ending, err := p.text.Line()
		if p.lines > 0 && (errors.Is(err, io.EOF) || p.lines == maxLines) {
			return nil, quoteError{cells.ErrOpenQuote}
		} else if err != nil {
			return nil, err
		}
		p.lines++
		p.endsInCR, p.endsInLF = string(ending) == "\r", string(ending) == "\n"
		if err := p.splitter.Add(line, ending, p.layout.lineBreak(ending)); err == nil {
			p.lines = 0
			return p.splitter.Cells(), nil
		} else if !errors.Is(err, cells.ErrOpenQuote) {
			return nil, quoteError{err}
		}
	}
}

// rewindToFirstLine leaves only the row's first line pending.
func (p *csvParser[T]) rewindToFirstLine() {
	p.rewind()
	_, _, _ = p.text.Line() // it was there before
}

func (p *csvParser[T]) rewind() {
	p.text.Rewind()
	p.lines = 0
}

func (p *csvParser[T]) next() error {
	if p.layout.Header == nil {
		return p.findHeader()
	}
	row, err := p.readRow(p.layout.Delimiter, -1)
	if err != nil {
		return p.rejectUnsplit(err)
	}
	if offset, err := p.text.Check(p.text.Pending()); err != nil {
		return p.reject(offset, err)
	}
	if p.isBlank(row) || len(row) > 1 && p.takeRepeatedHeader(row) {
		p.text.Accept()
		return nil
	}
	if err := p.decode(row); err == nil {
		p.warnOfApostrophe()
		p.out.Emit(p.tuple)
	} else if !slices.Equal(row, p.layout.Header) {
		return p.reject(p.offsetOf(err), err)
	}
	p.text.Accept()
	return nil
}

func (p *csvParser[T]) rejectUnsplit(err error) error {
	if quote, ok := errors.AsType[quoteError](err); ok {
		// The lines that the quote swallowed are rows in their own right.
		bad := p.fault(p.splitter.LastStart(), quote.error)
		p.rewindToFirstLine()
		bad.Text = string(p.text.Pending())
		return p.pass(bad)
	}
	if !errors.Is(err, text.ErrTooLong) {
		return err
	}
	if bytes.Contains(p.text.Pending(), []byte{'"'}) {
		// There is no telling where the next row starts, so a handler cannot help.
		return p.oversized("a quote may not be closed, or else ")
	}
	return p.rejectLongLine()
}

func isBlankCell(cell string) bool { return strings.TrimSpace(cell) == "" }

func countFilled(row []string) (n int) {
	for _, cell := range row {
		if !isBlankCell(cell) {
			n++
		}
	}
	return n
}

// isBlank is false for a row with quotes that makes a tuple, since that is how
// one of empty texts is written.
func (p *csvParser[T]) isBlank(row []string) bool {
	if slices.ContainsFunc(row, func(cell string) bool { return !isBlankCell(cell) }) {
		return false
	}
	if len(row) != len(p.layout.Header) || !bytes.Contains(p.text.Pending(), []byte{'"'}) {
		return true
	}
	return len(row) > 1 && p.rows.Decode(row, &p.tuple) != nil
}

var errApostrophe = errors.New("an apostrophe before a formula is dropped, here and in the rest of the file; settle that with file.DropApostrophes() or file.KeepApostrophes()")

func (p *csvParser[T]) warnOfApostrophe() {
	if cell := p.rows.Unguarded(); cell >= 0 && !p.warnedOfApostrophe && !p.options.dropApostrophes {
		p.warnedOfApostrophe = true
		p.log().Warn(p.fault(p.splitter.Start(cell), errApostrophe).Error())
	}
}

func (p *csvParser[T]) decode(row []string) error {
	width := len(p.layout.Header)
	// An empty cell at the end is harmless if all rows have it. In one row it
	// means that a delimiter inside a cell has shifted the rest.
	if len(row) > width && p.layout.Width != 0 && len(row) != p.layout.Width {
		return &record.Error{Cell: width, Offset: -1, Err: fmt.Errorf("the row has %d cells and the header %d; quote a cell that holds the delimiter", len(row), width)}
	}
	if err := p.rows.Decode(row, &p.tuple); err != nil {
		return err
	}
	if p.layout.Width == 0 {
		p.layout.Width = len(row)
	}
	return nil
}

// offsetOf returns where in the row the cell starts that err is about.
func (p *csvParser[T]) offsetOf(err error) int {
	if e, ok := errors.AsType[*record.Error](err); ok && e.Cell >= 0 {
		return p.splitter.Start(e.Cell)
	}
	return wholeRecord
}
