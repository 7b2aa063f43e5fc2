package connect

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// losslessJSON is that of encoding/json, which alters a string that is not UTF-8, as a
// file's name or a tuple's text may not be. One of a named type is refused instead.
var losslessJSON = json.JoinOptions(
	jsonv1.DefaultOptionsV1(), jsontext.AllowInvalidUTF8(false), jsontext.EscapeForHTML(false),
	json.WithMarshalers(json.MarshalToFunc(func(e *jsontext.Encoder, s string) error {
		return e.WriteToken(jsontext.String(escape(s)))
	})),
	json.WithUnmarshalers(json.UnmarshalFromFunc(func(d *jsontext.Decoder, s *string) error {
		if d.PeekKind() != '"' {
			return errors.ErrUnsupported
		}
		token, err := d.ReadToken()
		if err == nil {
			*s, err = unescape(token.String())
		}
		return err
	})),
)

func marshal[T any](value T) ([]byte, error) { return json.Marshal(value, losslessJSON) }

func unmarshal[T any](data []byte, value *T) error { return json.Unmarshal(data, value, losslessJSON) }

// escapeMark comes before a Go literal.
const escapeMark = "\ufffd"

func escape(s string) string {
	if !utf8.ValidString(s) || strings.HasPrefix(s, escapeMark) {
		return escapeMark + strconv.Quote(s)
	}
	return s
}

func unescape(s string) (string, error) {
	if literal, isEscaped := strings.CutPrefix(s, escapeMark); isEscaped {
		return strconv.Unquote(literal)
	}
	return s, nil
}
