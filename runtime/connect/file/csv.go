package file

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/runtime/connect/record"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// CSV returns a spout that emits a tuple for each row of paths. Without [NoHeader],
// each file needs a header that names the fields of T, in any order, case and
// spacing. Other columns, title rows above the header, blank rows and repeated
// headers are skipped.
func CSV[T any](t *topo.Task, out *topo.Emitter[T], paths []string, opts ...Option) (topo.Spout, error) {
	options, err := newReadOptions(opts)
	if err != nil {
		return nil, err
	}
	rows, err := newCSVRows[T](options)
	if err != nil {
		return nil, err
	}
	if options.noHeader && options.cells.Columns != nil {
		return nil, errors.New("file.NoHeader() and file.Column exclude each other: with no header, the columns are the fields in their declared order")
	}
	return newSpout(t, paths, options, func(in *input) (parser, error) {
		p := &csvParser[T]{csvReader: csvReader{input: in, layout: &in.at.CSV}, rows: *rows, out: out}
		header := p.layout.Header
		if header == nil {
			header = rows.Header()
		}
		p.setNames(header)
		return p.next, p.rows.SetHeader(header)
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
	csvReader
	rows  csvRows[T]
	out   *topo.Emitter[T]
	tuple T

	names  []string // of the columns, trimmed
	ends   nameEnds
	search headerSearch
	warned []error
}

func (p *csvParser[T]) next() error {
	delimiter := p.layout.Delimiter
	switch {
	case p.layout.Header != nil:
	case !p.options.noHeader:
		return p.findHeader()
	case delimiter == "":
		return p.findDelimiter()
	}
	return p.nextRow(delimiter)
}

func (p *csvParser[T]) nextRow(delimiter string) error {
	var err error
	row := p.readPlainRow(delimiter)
	if row == nil {
		if row, err = p.readRow(delimiter, anyLines); err != nil {
			return p.rejectUnsplit(err)
		}
		if offset, err := p.text.CheckPending(); err != nil {
			return p.reject(offset, err)
		}
	}
	if !startsVisibly(row[0]) && p.isBlank(row) {
		p.text.Accept()
		return nil
	}
	err = p.decode(row)
	if (err != nil || p.startsLikeHeader(row)) && p.isLikeHeader(row) {
		return p.handleHeaderAgain(row, err)
	}
	return p.deliver(row, err)
}

// deliver emits the tuple that a row has made, or rejects the row for its fault.
func (p *csvParser[T]) deliver(row []string, fault error) error {
	if fault != nil {
		return p.reject(p.offsetOf(fault), fault)
	}
	if p.layout.Width == 0 {
		p.layout.Width = len(row)
	}
	if cell := p.rows.Unguarded(); cell >= 0 && !p.options.dropApostrophes {
		p.warnOnce(p.splitter.Start(cell), errApostrophe)
	}
	p.out.Emit(p.tuple)
	p.text.Accept()
	return nil
}

// startsVisibly spares most rows the call of isBlank.
func startsVisibly(cell string) bool { return cell != "" && cell[0] > ' ' && cell[0] <= '~' }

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
	if len(row) != len(p.names) || !bytes.Contains(p.text.Pending(), []byte{'"'}) {
		return true
	}
	return len(row) > 1 && p.rows.Decode(&p.splitter, &p.tuple) != nil
}

var errApostrophe = errors.New("an apostrophe before a formula is dropped, here and in the rest of the file; settle that with file.DropApostrophes() or file.KeepApostrophes()")

// warnOnce logs a doubt about the pending row, unless the file has raised it before.
func (p *csvParser[T]) warnOnce(offset int, doubt error) {
	if !slices.Contains(p.warned, doubt) {
		p.warned = append(p.warned, doubt)
		p.log().Warn(p.fault(offset, doubt).Error())
	}
}

func (p *csvParser[T]) decode(row []string) error {
	// An empty cell at the end is harmless if all rows have it. In one row it
	// means that a delimiter inside a cell has shifted the rest.
	if len(row) > len(p.names) && p.layout.Width != 0 && len(row) != p.layout.Width {
		return p.tooManyCells(row)
	}
	err := p.rows.Decode(&p.splitter, &p.tuple)
	if err == nil {
		return nil
	}
	switch e, ok := errors.AsType[*record.Error](err); {
	case ok && e.Cell >= len(p.names):
		return p.tooManyCells(row)
	case ok && e.Cell < 0 && p.layout.Header == nil:
		return p.tooFewCells(row)
	}
	return err
}

func (p *csvParser[T]) tooManyCells(row []string) error {
	columns, advice := fmt.Sprintf("and the header %d", len(p.names)), "quote a cell that holds the delimiter"
	if p.layout.Header == nil {
		columns = fmt.Sprintf("for %d fields", len(p.names))
	}
	if p.options.noQuotes {
		advice = "without quotes, no cell can hold the delimiter"
	}
	if p.options.delimiter == 0 {
		advice += ", or set file.Delimiter"
	}
	return &record.Error{Cell: len(p.names), Offset: -1, Err: fmt.Errorf("the row has %d cells %s; %s", len(row), columns, advice)}
}

// offsetOf returns where in the row the cell starts that err is about.
func (p *csvParser[T]) offsetOf(err error) int {
	if e, ok := errors.AsType[*record.Error](err); ok && e.Cell >= 0 {
		return p.splitter.Start(e.Cell)
	}
	return wholeRecord
}
