package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// checkJSON finds the first fault of encoding or syntax.
func checkJSON(data []byte) *fault {
	if !utf8.Valid(data) {
		for i := 0; ; {
			r, size := utf8.DecodeRune(data[i:])
			if r == utf8.RuneError && size == 1 {
				return &fault{offset: i, err: fmt.Errorf("the byte 0x%02X is not UTF-8", data[i])}
			}
			i += size
		}
	}
	if json.Valid(data) {
		return nil
	}
	err := json.Unmarshal(data, new(json.RawMessage))
	f := &fault{err: fmt.Errorf("not valid JSON: %w", err)}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		f.offset = max(int(syntax.Offset)-1, 0)
	}
	return f
}

// A scanner walks JSON that has passed checkJSON. Unlike encoding/json's
// decoder, it shows repeated keys and where each value starts.
type scanner struct {
	data []byte
	pos  int
}

// peek moves to the next value or closing bracket, and returns its first byte.
func (s *scanner) peek() byte {
	for ; ; s.pos++ {
		switch c := s.data[s.pos]; c {
		case ' ', '\t', '\r', '\n', ',', ':':
		default:
			return c
		}
	}
}

// more reports whether the array or object goes on, and leaves it if not.
func (s *scanner) more() bool {
	if c := s.peek(); c == ']' || c == '}' {
		s.pos++
		return false
	}
	return true
}

// raw passes the next value and returns its source.
func (s *scanner) raw() []byte {
	first := s.peek()
	start := s.pos
	s.pos++
	switch first {
	case '"':
		for ; s.data[s.pos] != '"'; s.pos++ {
			if s.data[s.pos] == '\\' {
				s.pos++
			}
		}
		s.pos++
	case '[', '{':
		for s.more() {
			s.raw()
		}
	default:
		for s.pos < len(s.data) && !endsLiteral(s.data[s.pos]) {
			s.pos++
		}
	}
	return s.data[start:s.pos]
}

func endsLiteral(c byte) bool { return c <= ' ' || c == ',' || c == ']' || c == '}' }

// unquote returns the text of a JSON string. It may be part of raw.
func unquote(raw []byte) ([]byte, error) {
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1], nil
	}
	var text string
	if err := json.Unmarshal(raw, &text); err != nil {
		return nil, err
	}
	if hasLoneSurrogate(raw) {
		return nil, badValue(text, `has half of a surrogate pair in a \u escape`)
	}
	return []byte(text), nil
}

// hasLoneSurrogate finds the escapes that encoding/json would turn into U+FFFD.
func hasLoneSurrogate(raw []byte) bool {
	const size = len(`\u0000`)
	escapeAt := func(i int) rune {
		if !bytes.HasPrefix(raw[i:], []byte(`\u`)) {
			return 0
		}
		n, _ := strconv.ParseUint(string(raw[i+2:i+size]), 16, 16) // the syntax is checked
		return rune(n)
	}
	for i := 0; i < len(raw); i++ {
		if raw[i] != '\\' {
			continue
		}
		if r := escapeAt(i); utf16.IsSurrogate(r) {
			if i += size; utf16.DecodeRune(r, escapeAt(i)) == utf8.RuneError {
				return true
			}
		}
		i++
	}
	return false
}
