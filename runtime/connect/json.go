package connect

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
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

// checkStorable refuses a type whose values would be other ones after a restore. That
// would not show before the first crash.
func checkStorable(t reflect.Type) error { return storableCheck{}.check(t) }

// A storableCheck has the types that it has been to.
type storableCheck map[reflect.Type]bool

func (seen storableCheck) check(t reflect.Type) error {
	pointer := reflect.PointerTo(t)
	if seen[t] || pointer.Implements(reflect.TypeFor[json.Unmarshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Interface:
		return fmt.Errorf("JSON does not say which type a value of %v had", t)
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return seen.check(t.Elem())
	case reflect.Struct:
		return seen.checkFields(t)
	default:
		return nil
	}
}

func (seen storableCheck) checkFields(t reflect.Type) error {
	exported := 0
	for field := range t.Fields() {
		if !field.IsExported() && !field.Anonymous {
			continue
		}
		if exported++; field.Tag.Get("json") == "-" {
			continue
		}
		if err := seen.check(field.Type); err != nil {
			return fmt.Errorf("field %s: %w", field.Name, err)
		}
	}
	if exported == 0 && t.NumField() > 0 {
		return fmt.Errorf("%v has no exported field", t)
	}
	return nil
}
