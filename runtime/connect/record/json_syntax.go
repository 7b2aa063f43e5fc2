package record

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// lenient lets through what matters only in a key or a string that a field
// takes: repeated keys, and half a surrogate pair, which counts as invalid UTF-8.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// A decoder reads one JSON text.
type decoder struct {
	tokens  jsontext.Decoder
	source  bytes.Buffer // which tokens reads in place
	options *Options
	text    []byte // the last string that had escapes
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

func newDecoder(data []byte, o *Options) *decoder {
	d := decoders.Get().(*decoder)
	d.source, d.options = *bytes.NewBuffer(data), o
	d.tokens.Reset(&d.source, lenient...)
	return d
}

func (d *decoder) release() { decoders.Put(d) }

func (d *decoder) offset() int { return int(d.tokens.InputOffset()) }

// raw passes the next value, and returns its source and where that starts.
func (d *decoder) raw() ([]byte, int, *fault) {
	raw, err := d.tokens.ReadValue()
	if err != nil {
		return nil, 0, d.syntaxFault(err)
	}
	return raw, d.offset() - len(raw), nil
}

// bracket passes the bracket that PeekKind has seen.
func (d *decoder) bracket() *fault {
	if _, err := d.tokens.ReadToken(); err != nil {
		return d.syntaxFault(err)
	}
	return nil
}

// unquote returns the text of a valid JSON string, which lasts until the next call.
func (d *decoder) unquote(raw []byte) []byte {
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	d.text, _ = jsontext.AppendUnquote(d.text[:0], raw) // half a surrogate pair becomes U+FFFD
	return d.text
}

// end checks that only blanks follow the value.
func (d *decoder) end() *fault {
	unread := d.tokens.UnreadBuffer()
	rest := bytes.TrimLeft(unread, " \t\r\n")
	if len(rest) == 0 {
		return nil
	}
	return faultAt(d.offset()+len(unread)-len(rest), errors.New("not valid JSON: text follows the value"))
}

func (d *decoder) syntaxFault(err error) *fault {
	offset := d.offset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = int(syntax.ByteOffset), syntax.Err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		// Not wrapped, or a connector could take it for the end of its input.
		return faultAt(offset, errors.New("not valid JSON: unexpected end of JSON input"))
	}
	return faultAt(offset, fmt.Errorf("not valid JSON: %w", err))
}

// checkJSON finds the first fault of encoding or syntax.
func checkJSON(data []byte) *fault {
	for i := 0; i < len(data); {
		r, size := utf8.DecodeRune(data[i:])
		if r == utf8.RuneError && size == 1 {
			return faultAt(i, fmt.Errorf("the byte 0x%02X is not UTF-8", data[i]))
		}
		i += size
	}
	d := newDecoder(data, nil)
	defer d.release()
	_, _, f := d.raw()
	if f == nil {
		return d.end()
	}
	// Python writes these unless it is told not to.
	if rest := data[min(f.offset, len(data)):]; bytes.HasPrefix(rest, []byte("NaN")) || bytes.HasPrefix(rest, []byte("Infinity")) {
		f.err = errors.New("not valid JSON: NaN or Infinity must be a string, or null")
	}
	return f
}
