package postgres

import (
	"bytes"
	"iter"
	"strings"
)

// In COPY's text format a row is a line, and tabs part its cells.
const (
	nullCell = `\N`
	// A backslash and a letter of escapeLetters stand for the byte of escapedBytes at the same index.
	escapedBytes  = "\\\t\n\r"
	escapeLetters = `\tnr`
)

var escapeLetter = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

// escapeFrom makes a cell of the text in row[start:].
func escapeFrom(row []byte, start int) []byte {
	for start < len(row) && escapeLetter[row[start]] == 0 {
		start++
	}
	rest := string(row[start:])
	row = row[:start]
	for _, b := range []byte(rest) {
		if letter := escapeLetter[b]; letter != 0 {
			row = append(row, '\\', letter)
		} else {
			row = append(row, b)
		}
	}
	return row
}

func appendUnescaped(dst, cell []byte) []byte {
	for {
		plain, rest, found := bytes.Cut(cell, []byte(`\`))
		if dst = append(dst, plain...); !found {
			return dst
		}
		dst, cell = append(dst, escapedBytes[strings.IndexByte(escapeLetters, rest[0])]), rest[1:]
	}
}

func isNull(cell []byte) bool { return string(cell) == nullCell }

// cells takes a row with its line end.
func cells(row []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		rest, more := bytes.TrimSuffix(row, []byte("\n")), len(row) > 0
		for i := 0; more; i++ {
			var cell []byte
			if cell, rest, more = bytes.Cut(rest, []byte("\t")); !yield(i, cell) {
				return
			}
		}
	}
}
