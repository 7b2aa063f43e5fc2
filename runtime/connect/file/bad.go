package file

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// excerptSize is how much of an oversized record a [BadRecord] holds.
const excerptSize = 1 << 10

// A BadRecord is a record that could not be read. It is also the error that ends
// a run with no [OnBadRecord] handler.
type BadRecord struct {
	Path   string // as it was named or matched; "-" for standard input
	Line   int64  // of the fault, from 1
	Column int    // of the fault, in characters from 1; 0 for the record as a whole
	Text   string // the record, which may not be UTF-8; only the first KiB of one over the limit
	Err    error
}

// Error returns the place and the cause.
func (b BadRecord) Error() string {
	place := fmt.Sprintf("%s:%d", displayName(b.Path), b.Line)
	if b.Column > 0 {
		place += fmt.Sprintf(":%d", b.Column)
	}
	return fmt.Sprintf("%s: %v", place, b.Err)
}

// Unwrap returns the cause.
func (b BadRecord) Unwrap() error { return b.Err }

// wholeRecord is the offset of a fault that has no column.
const wholeRecord = -1

// fault describes the pending record, which is wrong at a byte offset.
func (in *input) fault(offset int, err error) BadRecord {
	record := in.text.Pending()
	bad := BadRecord{Path: in.name, Line: in.text.LineNumber(), Err: err}
	if offset != wholeRecord {
		before := record[:min(offset, len(record))]
		bad.Line += int64(bytes.Count(before, []byte("\n")) + bytes.Count(before, []byte("\r")) - bytes.Count(before, []byte("\r\n")))
		bad.Column = 1 + utf8.RuneCount(before[bytes.LastIndexAny(before, "\r\n")+1:])
	}
	bad.Text = string(record)
	return bad
}

// oversized describes the pending record, which has passed the limit.
func (in *input) oversized(hint string) BadRecord {
	record := in.text.Pending()
	return BadRecord{
		Path: in.name, Line: in.text.LineNumber(), Text: string(record[:min(len(record), excerptSize)]),
		Err: fmt.Errorf("the record is longer than the limit of %s; %sfile.MaxRecordSize raises the limit", sizeText(in.options.text.Limit), hint),
	}
}

func sizeText(n int) string {
	if n%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d bytes", n)
}

// report gives a bad record to the handler, or else returns it.
func (in *input) report(bad BadRecord) error {
	if in.options.onBad == nil {
		return bad
	}
	if err := in.options.onBad(bad); err != nil {
		return handlerError{err}
	}
	return nil
}

// A handlerError keeps what a handler returned, io.EOF say, from being taken for
// news of the input.
type handlerError struct{ err error }

func (e handlerError) Error() string { return e.err.Error() }

// reject reports the pending record, and passes it if the handler agrees.
func (in *input) reject(offset int, cause error) error { return in.pass(in.fault(offset, cause)) }

func (in *input) pass(bad BadRecord) error {
	err := in.report(bad)
	if err == nil {
		in.text.Accept()
	}
	return err
}

// rejectLongLine does as reject for a line over the limit.
func (in *input) rejectLongLine() error {
	err := in.report(in.oversized(""))
	if err == nil {
		in.text.SkipLine()
	}
	return err
}
