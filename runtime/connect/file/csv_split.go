package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/topoc-dev/topoc/runtime/connect/file/internal/cells"
	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
)

// anyLines lets a row have any number of lines.
const anyLines = -1

// A quoteError is a row that cannot be split.
type quoteError struct{ error }

// A strayQuote is a quote that was open at the end of each line before the one
// where its row failed. A row that leaves a quote open on one of those lines is
// in the same state there, and would fail alike. So it is refused at once, and no
// line is split more than twice.
type strayQuote struct {
	delimiter string
	failedAt  int64 // a line number
	cause     error
}

// A csvReader splits an input into rows. It is apart from the generic [csvParser],
// in which calls to other packages are not inlined.
type csvReader struct {
	*input
	layout *csvLayout

	splitter cells.Splitter
	lines    int  // of the row so far
	endsInCR bool // its last line does
	endsInLF bool
	strays   []strayQuote
}

func (p *csvReader) dialect(delimiter string) cells.Dialect {
	return cells.Dialect{Delimiter: delimiter, Padded: p.layout.Padded, NoQuotes: p.options.noQuotes}
}

// readPlainRow reads the usual row, which is known to be text. It returns nil for
// any other, and leaves it to readRow.
func (p *csvReader) readPlainRow(delimiter string) []string {
	line := p.text.PeekLine()
	if line == "" {
		return nil
	}
	if p.splitter.Reset(p.dialect(delimiter)); !p.splitter.SplitPlain(line) {
		return nil
	}
	p.text.TakeLine()
	return p.splitter.Cells()
}

// readRow goes on with the pending row. Its errors are those of
// [text.Reader.Line], and quoteError.
func (p *csvReader) readRow(delimiter string, maxLines int) ([]string, error) {
	if p.lines == 0 {
		p.splitter.Reset(p.dialect(delimiter))
	}
	for {
		line, ending, err := p.text.Line()
		if p.lines > 0 && (errors.Is(err, io.EOF) || p.lines == maxLines) {
			return nil, p.failRow(delimiter, cells.ErrOpenQuote)
		} else if err != nil {
			return nil, err
		}
		p.endsInCR, p.endsInLF = string(ending) == "\r", string(ending) == "\n"
		if err := p.splitter.Add(line, ending, p.layout.lineBreak(ending)); err == nil {
			p.lines = 0
			return p.splitter.Cells(), nil
		} else if !errors.Is(err, cells.ErrOpenQuote) {
			return nil, p.failRow(delimiter, err)
		}
		p.lines++
		for _, stray := range p.strays {
			if stray.delimiter == delimiter && p.text.LineNumber() < stray.failedAt {
				return nil, quoteError{stray.cause}
			}
		}
	}
}

// failRow gives up on the pending row, whose first p.lines lines end in an open quote.
func (p *csvReader) failRow(delimiter string, cause error) error {
	if p.lines > 0 || !errors.Is(cause, cells.ErrTooMany) {
		cause = fmt.Errorf("%w; if quotes are only text in this file, use file.NoQuotes()", cause)
	}
	if p.lines > 0 {
		p.strays = slices.DeleteFunc(p.strays, func(s strayQuote) bool { return s.delimiter == delimiter })
		p.strays = append(p.strays, strayQuote{delimiter, p.text.LineNumber() + int64(p.lines), cause})
	}
	return quoteError{cause}
}

// rewindToFirstLine leaves only the row's first line pending.
func (p *csvReader) rewindToFirstLine() {
	p.rewind()
	_, _, _ = p.text.Line() // it was there before
}

func (p *csvReader) rewind() {
	p.text.Rewind()
	p.lines = 0
}

// rejectUnsplit handles an error of readRow.
func (p *csvReader) rejectUnsplit(err error) error {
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
	if !p.options.noQuotes && bytes.Contains(p.text.Pending(), []byte{'"'}) {
		// There is no telling where the next row starts, so a handler cannot help.
		return p.oversized("a quote may not be closed (file.NoQuotes() reads quotes as text), or else ")
	}
	return p.rejectLongLine()
}
