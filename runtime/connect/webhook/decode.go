package webhook

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/topoc-dev/topoc/runtime/connect/record"
)

// between may stand before and after a value. The last is a byte order mark.
const between = " \t\r\n\uFEFF"

var errEmpty = errors.New("the body is empty; want a JSON object, an array of objects, or JSON Lines")

// framing leaves it to the codec to judge keys and strings.
var framing = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// A bodyDecoder reads objects, and arrays of them, that are laid out in any way.
type bodyDecoder[T any] struct {
	codec  *record.JSON[T]
	body   []byte
	yield  func(*T)
	tuple  T
	tokens jsontext.Decoder
	source bytes.Buffer // which tokens reads in place
}

// decodeBody yields each tuple up to the first fault, and gives the place of that.
func decodeBody[T any](codec *record.JSON[T], body []byte, yield func(*T)) error {
	rest := bytes.TrimLeft(body, between)
	if len(rest) == 0 {
		return errEmpty
	}
	d := &bodyDecoder[T]{codec: codec, body: body, yield: yield}
	for len(rest) > 0 {
		d.source = *bytes.NewBuffer(rest)
		d.tokens.Reset(&d.source, framing...)
		if err := d.value(len(body) - len(rest)); err != nil {
			return err
		}
		rest = bytes.TrimLeft(rest[d.tokens.InputOffset():], between)
	}
	return nil
}

// value reads the top-level value that is at start.
func (d *bodyDecoder[T]) value(start int) error {
	if d.body[start] != '[' {
		return d.object(start)
	}
	_, _ = d.tokens.ReadToken() // the bracket
	for d.tokens.PeekKind() != ']' {
		if err := d.object(start); err != nil {
			return err
		}
	}
	if _, err := d.tokens.ReadToken(); err != nil {
		return d.malformed(start)
	}
	return nil
}

func (d *bodyDecoder[T]) object(start int) error {
	text, err := d.tokens.ReadValue()
	if err != nil {
		return d.malformed(start)
	}
	if err := d.codec.Decode(text, &d.tuple); err != nil {
		return d.placed(err, start+int(d.tokens.InputOffset())-len(text))
	}
	d.yield(&d.tuple)
	return nil
}

// malformed has the codec find the fault of syntax again, since it words it better.
func (d *bodyDecoder[T]) malformed(start int) error {
	return d.placed(d.codec.Decode(d.body[start:], &d.tuple), start)
}

// placed is for an error of the codec about the text from start on.
func (d *bodyDecoder[T]) placed(err error, start int) error {
	offset := start
	if cause, ok := errors.AsType[*record.Error](err); ok {
		offset += max(cause.Offset, 0)
	}
	line, column := d.place(offset)
	// A line that is cut short shows only in a later one.
	if first, _ := d.place(start); first != line {
		return fmt.Errorf("line %d, column %d, in the value that starts on line %d: %w", line, column, first, err)
	}
	return fmt.Errorf("line %d, column %d: %w", line, column, err)
}

func (d *bodyDecoder[T]) place(offset int) (line, column int) {
	before := d.body[:min(offset, len(d.body))]
	last := bytes.TrimPrefix(before[bytes.LastIndexByte(before, '\n')+1:], []byte("\uFEFF"))
	return bytes.Count(before, []byte("\n")) + 1, utf8.RuneCount(last) + 1
}
