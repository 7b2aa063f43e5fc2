// Package text reads the lines of a file or a pipe as UTF-8, whatever its
// compression, encoding and line ends, and resumes from a [Mark].
//
// Of a [Reader], only Fill does I/O, so the caller decides when to block.
package text

import (
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"io"
)

var (
	// ErrMore means that the buffer holds no whole line.
	ErrMore = errors.New("no whole line is buffered")
	// ErrWait means that a growing input has nothing more for now.
	ErrWait = errors.New("no input for now")
	// ErrTooLong means that the pending record has passed the limit.
	ErrTooLong = errors.New("the record is too long")
	// ErrChanged means that the file does not start with what was read from it.
	ErrChanged = errors.New("the file has changed since it was read, and not only by growing")

	errLineGrew = errors.New("the file has changed since it was read: its last line had no line end, and has grown")

	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	bom        = []byte("\ufeff")
)

// A Mark is a place between two records. It is stored in checkpoints.
type Mark struct {
	Offset   int64  `json:"offset"` // in the UTF-8 text
	Lines    int64  `json:"lines"`
	Sum      uint32 `json:"crc32c"` // of the text before Offset
	Seam     seam   `json:"seam,omitempty"`
	Encoding string `json:"encoding,omitempty"`
	Stamp
}

// A seam is what the line before a mark still expects.
type seam string

const (
	seamNone    seam = ""
	seamLF      seam = "lf"   // the input ended in CR
	seamLineEnd seam = "end"  // the input ended within the line
	seamSkip    seam = "skip" // the rest of the line is to be dropped
)

// Config says how to read.
type Config struct {
	Encoding Encoding
	Limit    int  // of a record, in bytes
	Follow   bool // the input may grow: return ErrWait instead of ending or blocking
}

// A source gives UTF-8 text.
type source interface {
	read(ctx context.Context, p []byte) (int, error)
	encoding() string
	io.Closer
}

// A Reader hands out lines, which stay pending until they are accepted as a record.
type Reader struct {
	config Config
	source source
	mark   Mark // of buf[summed], but Lines and Seam are of buf[start]
	eof    bool
	err    error // for the next Fill

	encoding string // its name, if it was given or a byte order mark declares it

	buf     []byte
	pooled  *buffer // that holds buf, if one does
	summed  int
	start   int // of the pending record
	cursor  int // the start of the next line
	scanned int // no line ends in buf[cursor:scanned]
	lf, cr  int // no LF is in buf[cursor:lf], and no CR in buf[cursor:cr]
	checked int // all of buf[start:checked] is text

	window window

	pendingLines int64
	pendingSeam  seam
}

// Close releases the input.
func (r *Reader) Close() error {
	r.Release()
	return r.source.Close()
}

func (r *Reader) sum() {
	r.mark.Sum = crc32.Update(r.mark.Sum, castagnoli, r.buf[r.summed:r.start])
	r.mark.Offset += int64(r.start - r.summed)
	r.summed = r.start
}

// Mark returns the place after the last accepted record.
func (r *Reader) Mark() Mark {
	r.sum()
	return r.mark
}

// LineNumber returns the line on which the pending record starts, from 1.
func (r *Reader) LineNumber() int64 { return r.mark.Lines + 1 }

// Line adds a line to the pending record and returns it, with its line end
// apart. Besides failures it returns [ErrMore], [ErrTooLong] and [io.EOF].
func (r *Reader) Line() (line, ending []byte, err error) {
	for r.mark.Seam != seamNone {
		if err := r.crossSeam(); err != nil {
			return nil, nil, err
		}
	}
	end := r.findLineEnd()
	if end-r.start > r.config.Limit {
		return nil, nil, ErrTooLong
	}
	// A byte order mark starts any line at which two files were joined.
	if line = r.buf[r.cursor:end]; len(line) > 0 && line[0] == bom[0] {
		line = bytes.TrimPrefix(line, bom)
	}
	next, rest := end+1, r.buf[end:]
	switch {
	case len(rest) > 0 && rest[0] == '\n':
	case len(rest) > 1:
		if rest[1] == '\n' {
			next++
		}
	case !r.eof:
		return nil, nil, ErrMore
	case len(rest) == 1:
		r.pendingSeam = seamLF
	case len(line) == 0:
		return nil, nil, io.EOF
	default:
		next, r.pendingSeam = end, seamLineEnd
	}
	r.cursor, r.scanned = next, next
	r.pendingLines++
	return line, r.buf[end:next], nil
}

// findLineEnd returns the index of the next CR or LF, or the buffer's length.
func (r *Reader) findLineEnd() int {
	r.lf, r.cr = indexFrom(r.buf, max(r.lf, r.scanned), '\n'), max(r.cr, r.scanned)
	if r.cr < r.lf {
		r.cr = indexFrom(r.buf, r.cr, '\r')
	}
	r.scanned = min(r.lf, r.cr)
	return r.scanned
}

func indexFrom(b []byte, from int, c byte) int {
	if i := bytes.IndexByte(b[from:], c); i >= 0 {
		return from + i
	}
	return len(b)
}

func (r *Reader) crossSeam() error {
	if r.mark.Seam == seamSkip {
		r.dropTo(r.findLineEnd())
	}
	if r.start == len(r.buf) {
		if r.eof {
			return io.EOF
		}
		return ErrMore
	}
	switch c := r.buf[r.start]; {
	case c == '\n':
		r.dropTo(r.start + 1)
	case r.mark.Seam == seamLF:
	case c == '\r':
		r.dropTo(r.start + 1)
		r.mark.Seam = seamLF
		return nil
	case !r.config.Follow:
		return errLineGrew
	}
	r.mark.Seam = seamNone
	return nil
}

func (r *Reader) dropTo(i int) { r.start, r.cursor, r.scanned = i, i, i }

// Pending returns the text of the pending record, without its last line end.
// After [ErrTooLong] that is as much as has been read.
func (r *Reader) Pending() []byte {
	return bytes.TrimPrefix(bytes.TrimRight(r.buf[r.start:r.scanned], "\r\n"), bom)
}

// StartsFile reports whether the pending record starts with a byte order mark, as
// the first of a file does that was joined to another.
func (r *Reader) StartsFile() bool { return bytes.HasPrefix(r.buf[r.start:], bom) }

// Accept moves the mark past the pending record.
func (r *Reader) Accept() {
	r.start = r.cursor
	r.mark.Lines += r.pendingLines
	r.pendingLines = 0
	if r.pendingSeam != seamNone {
		r.mark.Seam, r.pendingSeam = r.pendingSeam, seamNone
	}
}

// Rewind gives the pending lines back, to be read again.
func (r *Reader) Rewind() {
	// Searching the rest of a large buffer again after each rewind would be quadratic.
	if bytes.IndexByte(r.buf[r.start:r.cursor], '\n') >= 0 {
		r.lf = r.start
	}
	if bytes.IndexByte(r.buf[r.start:r.cursor], '\r') >= 0 {
		r.cr = r.start
	}
	r.cursor, r.scanned = r.start, r.start
	r.pendingLines, r.pendingSeam = 0, seamNone
}

// SkipLine accepts a line that was too long, without buffering the rest of it.
func (r *Reader) SkipLine() {
	r.pendingLines++
	r.pendingSeam = seamSkip
	r.Accept()
}
