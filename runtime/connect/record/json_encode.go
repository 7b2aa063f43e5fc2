package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// appendJSON appends what encoding/json would, without its HTML escapes. It also has a form
// for what that refuses: NaN, the infinities, and keys that are neither text nor integers.
// v is addressable.
func (s *shape) appendJSON(dst []byte, v reflect.Value) ([]byte, *fault) {
	if s.inJSON != nil {
		s = s.inJSON
	}
	switch {
	case s.own.has(marshalJSON):
		return appendCustom(dst, v)
	case s.own.has(marshalText):
		text, err := textOf(v)
		return appendString(dst, string(text)), faultOf(err)
	case s.own.has(marshalStandard):
		dst, err := appendStandard(dst, v.Addr().Interface())
		return dst, faultOf(err)
	case s.kind != kindString && s.mayBeEmpty() && v.IsNil():
		return append(dst, "null"...), nil
	}
	switch s.kind {
	case kindString:
		return appendString(dst, v.String()), nil
	case kindDuration:
		return strconv.AppendInt(dst, v.Int(), 10), nil
	case kindOptional:
		return s.elem.appendJSON(dst, v.Elem())
	case kindList:
		return s.appendList(dst, v)
	case kindMap:
		return s.appendMap(dst, v)
	case kindStruct:
		return s.appendStruct(dst, v)
	}
	if s.kind == kindTime || s.kind == kindBytes || s.kind == kindFloat && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)) {
		dst, err := s.appendText(append(dst, '"'), v)
		return append(dst, '"'), faultOf(err)
	}
	dst, err := s.appendText(dst, v)
	return dst, faultOf(err)
}

func appendCustom(dst []byte, v reflect.Value) ([]byte, *fault) {
	raw, err := jsonOf(v)
	if err != nil {
		return dst, faultOf(err)
	}
	out := bytes.NewBuffer(dst)
	if err := json.Compact(out, raw); err != nil {
		return dst, faultOf(fmt.Errorf("what %v marshals is not JSON: %w", v.Type(), err))
	}
	return out.Bytes(), nil
}

func separate(dst []byte, i int) []byte {
	if i > 0 {
		return append(dst, ',')
	}
	return dst
}

func (s *shape) appendList(dst []byte, v reflect.Value) (_ []byte, f *fault) {
	dst = append(dst, '[')
	for i := range v.Len() {
		if dst, f = s.elem.appendJSON(separate(dst, i), v.Index(i)); f != nil {
			return dst, f.under("[" + strconv.Itoa(i) + "]")
		}
	}
	return append(dst, ']'), nil
}

func (s *shape) appendStruct(dst []byte, v reflect.Value) (_ []byte, f *fault) {
	dst = append(dst, '{')
	first := len(dst)
	for i := range s.fields {
		field := &s.fields[i]
		value, start := field.in(v), len(dst)
		if !value.IsValid() || field.isOmitted != nil && field.isOmitted(value) {
			continue
		}
		dst = append(separate(dst, start-first), field.label...)
		at := len(dst)
		switch dst, f = field.appendJSON(dst, value); {
		case f != nil && field.stays:
			dst = dst[:start]
		case f != nil:
			return dst, f.under(field.name)
		case field.isQuoted && dst[at] != 'n' && (dst[at] != '"' || pointee(field.typ).Kind() == reflect.String): // NaN has its quotes
			dst = appendString(dst[:at], string(dst[at:]))
		}
	}
	return append(dst, '}'), nil
}

// appendKey goes by a key's kind before its methods, as encoding/json does.
func (s *shape) appendKey(dst []byte, v reflect.Value) ([]byte, error) {
	switch {
	case v.Kind() == reflect.String:
		return append(dst, v.String()...), nil
	case s.own.has(marshalText):
		text, err := textOf(v)
		return append(dst, text...), err
	case v.CanInt():
		return strconv.AppendInt(dst, v.Int(), 10), nil
	case v.CanUint():
		return strconv.AppendUint(dst, v.Uint(), 10), nil
	}
	cell, f := s.encodeCell(v)
	if f != nil {
		return dst, f.cause()
	}
	return append(dst, cell...), nil
}

func (s *shape) appendMap(dst []byte, v reflect.Value) (_ []byte, f *fault) {
	type entry struct {
		key   string
		value reflect.Value
	}
	entries := make([]entry, 0, v.Len())
	index, elem := reflect.New(s.key.typ).Elem(), reflect.New(s.elem.typ).Elem()
	for it := v.MapRange(); it.Next(); {
		index.SetIterKey(it)
		text, err := s.key.appendKey(nil, index)
		if err != nil {
			return dst, faultOf(err)
		}
		entries = append(entries, entry{string(text), it.Value()})
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	dst = append(dst, '{')
	for i, e := range entries {
		elem.Set(e.value)
		if dst, f = s.elem.appendJSON(append(appendString(separate(dst, i), e.key), ':'), elem); f != nil {
			return dst, f.under("[" + quote(e.key) + "]")
		}
	}
	return append(dst, '}'), nil
}

// appendString also escapes what encoding/json does and jsontext does not: the
// line separators of JavaScript, and the U+FFFD that replaces an invalid byte.
func appendString(dst []byte, text string) []byte {
	if utf8.ValidString(text) && !strings.Contains(text, "\u2028") && !strings.Contains(text, "\u2029") {
		dst, _ = jsontext.AppendQuote(dst, text) // it fails only on invalid UTF-8
		return dst
	}
	dst, _ = appendStandard(dst, text) // it takes any string
	return dst
}

// appendStandard returns dst as it was after an error.
func appendStandard(dst []byte, value any) ([]byte, error) {
	out := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return dst, err
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), nil
}
