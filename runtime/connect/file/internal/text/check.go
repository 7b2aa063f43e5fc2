package text

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"
)

// checkAhead checks the whole lines of a chunk at once, which is quicker than one
// by one. It leaves long records, and chunks with a fault, to [Reader.Check].
func (r *Reader) checkAhead() {
	fresh := r.buf[r.checked:]
	if len(fresh) > restSize+longChunkSize {
		return
	}
	if lines := fresh[:bytes.LastIndexAny(fresh, "\r\n")+1]; r.indexNotText(lines) < 0 {
		r.checked += len(lines)
	}
}

// CheckPending is [Reader.Check] of the pending record.
func (r *Reader) CheckPending() (int, error) {
	if r.scanned <= r.checked {
		return 0, nil
	}
	return r.Check(r.Pending())
}

// Check returns the offset of the first byte of a record that is not text, with
// an error that says why.
func (r *Reader) Check(record []byte) (int, error) {
	i := r.indexNotText(record)
	switch {
	case i < 0:
		return 0, nil
	case r.encoding == "" && record[i] == 0:
		return i, errors.New(`a NUL byte is not text; for UTF-16 with no byte order mark, use file.Encoding("utf-16le") or file.Encoding("utf-16be")`)
	case r.encoding == "":
		return i, fmt.Errorf(`byte 0x%02X is not UTF-8; name the file's encoding, as in file.Encoding("windows-1252")`, record[i])
	}
	fault := "the text is not valid " + r.encoding
	if record[i] == 0 {
		fault = "a NUL is not text in " + r.encoding
	} else if r.encoding == namedUTF8.name {
		fault = fmt.Sprintf("byte 0x%02X is not UTF-8", record[i])
	}
	if r.encoding == r.config.Encoding.name {
		return i, fmt.Errorf("%s, the encoding that was given", fault)
	}
	return i, fmt.Errorf("%s, which the file's byte order mark declares", fault)
}

// indexNotText returns the offset of a NUL, or else of a broken character, or -1.
func (r *Reader) indexNotText(b []byte) int {
	if i := bytes.IndexByte(b, 0); i >= 0 {
		return i
	}
	if r.mark.Encoding != "" && !isUTF16(r.mark.Encoding) {
		return bytes.Index(b, replacement)
	}
	if utf8.Valid(b) {
		return -1
	}
	for i := 0; ; {
		c, size := utf8.DecodeRune(b[i:])
		if c == utf8.RuneError && size == 1 {
			return i
		}
		i += size
	}
}
