package text

import (
	"bytes"
	"io"
)

// Unread returns the buffered text after the last accepted record, for a format
// whose records are not lines. Its error says what comes after that text:
// [ErrMore] or [io.EOF]. Any other is a failure.
func (r *Reader) Unread() ([]byte, error) {
	for r.mark.Seam != seamNone {
		if err := r.crossSeam(); err != nil {
			return nil, err
		}
	}
	if r.eof {
		return r.buf[r.start:], io.EOF
	}
	return r.buf[r.start:], ErrMore
}

// Take makes the first n bytes of [Reader.Unread] the pending record, which must
// then be accepted. It returns the part of them that is on their last line, and
// whether that is a new line.
func (r *Reader) Take(n int) (last []byte, isNew bool) {
	last = r.buf[r.start : r.start+n]
	r.cursor, r.scanned = r.start+n, r.start+n
	r.pendingLines = int64(bytes.Count(last, []byte("\n")))
	if bytes.IndexByte(last, '\r') >= 0 {
		r.pendingLines += int64(bytes.Count(last, []byte("\r")) - bytes.Count(last, []byte("\r\n")))
		if last[n-1] == '\r' {
			r.pendingSeam = seamLF
		}
	}
	if r.pendingLines == 0 {
		return last, false
	}
	for last[n-1] != '\n' && last[n-1] != '\r' {
		n--
	}
	return last[n:], true
}
