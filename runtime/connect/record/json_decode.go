package record

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"unicode/utf8"
	"unsafe"
)

// jsonSpelling reads what JSON's grammar leaves no doubt about.
var jsonSpelling = Options{DecimalPoint: true}

// decodeJSON sets v, which is zero, from a whole JSON text. A fault of syntax
// comes before any other, since it may be their cause.
func (s *shape) decodeJSON(data []byte, v reflect.Value, o *Options) (f *fault, malformed bool) {
	if utf8.Valid(data) {
		d := newDecoder(data, o)
		if f = d.value(s, v); f == nil {
			f = d.end()
		}
		d.release()
		if f == nil {
			return nil, false
		}
	}
	if syntax := checkJSON(data); syntax != nil {
		return syntax, true
	}
	return f, false
}

func (d *decoder) value(s *shape, v reflect.Value) *fault {
	switch inner := s.innermost(); {
	case inner.kind == kindStruct && d.tokens.PeekKind() == '{':
		return d.object(s.fill(v))
	case inner.kind == kindMap && d.tokens.PeekKind() == '{':
		return d.entries(s.fill(v))
	case inner.kind == kindList && d.tokens.PeekKind() == '[':
		return d.list(s.fill(v))
	}
	raw, start, f := d.raw()
	if f != nil {
		return f
	}
	return faultAt(start, d.leaf(raw, s, v))
}

// leaf sets v from a value that is not taken apart.
func (d *decoder) leaf(raw []byte, s *shape, v reflect.Value) error {
	if raw[0] == 'n' && s.kind != kindStruct {
		return decodeNull(raw, s, v)
	}
	var err error
	switch inner, value := s.fill(v); {
	case inner.isScalar() && d.plain(raw, inner, value.Addr().UnsafePointer()):
	case inner.ownJSON:
		err = d.custom(raw, inner, value)
	case inner.isScalar():
		err = d.scalar(raw, inner, value)
	case inner.kind == kindList:
		err = badValue(string(raw), "is not a JSON array")
	default:
		err = badValue(string(raw), "is not a JSON object")
	}
	if err != nil && raw[0] == '"' {
		return s.excuseMissing(string(d.unquote(raw)), v, err)
	}
	return err
}

// plain sets the value at to, if raw is in the usual form for it.
func (d *decoder) plain(raw []byte, s *shape, to unsafe.Pointer) bool {
	switch quoted := raw[0] == '"'; {
	case quoted && s.kind == kindString:
		*(*string)(to) = string(d.unquote(raw))
		return true
	case quoted:
		raw = raw[1 : len(raw)-1]
	case s.kind == kindString:
		return false
	}
	// Only a string would keep the text.
	return s.shortCut(unsafe.String(unsafe.SliceData(raw), len(raw)), to)
}

func decodeNull(raw []byte, s *shape, v reflect.Value) error {
	if s.mayBeEmpty() {
		return nil
	}
	// By convention UnmarshalJSON accepts null, whether or not the type has one.
	if s.ownJSON && asJSON(v).UnmarshalJSON(bytes.Clone(raw)) == nil {
		if again, err := asJSON(v).MarshalJSON(); err == nil && bytes.Equal(again, raw) {
			return nil
		}
	}
	return errors.New("the value is null; " + declareOptional)
}

func (d *decoder) custom(raw []byte, s *shape, v reflect.Value) error {
	if raw[0] != '"' {
		return s.parseOwnJSON(string(raw), v)
	}
	original := string(d.unquote(raw))
	return s.parseCustom(original, v, func(text string, v reflect.Value) error {
		quoted := raw
		if text != original {
			quoted = appendString(nil, text)
		}
		err := s.parseOwnJSON(string(quoted), v)
		if err != nil && s.kind == kindText {
			v.SetZero()
			return s.parseText(text, v)
		}
		return err
	}, d.options)
}

func (d *decoder) scalar(raw []byte, s *shape, v reflect.Value) error {
	first := raw[0]
	switch {
	case first == '"':
		return s.parse(string(d.unquote(raw)), v, d.options)
	case first == '[' || first == '{':
		return badValue(string(raw), "is not a single value")
	case s.kind == kindBytes || (first == 't' || first == 'f') && s.kind != kindBool:
		return badValue(string(raw), "is not of type %v", s.typ)
	case s.kind == kindTime:
		return s.parse(string(raw), v, d.options)
	case s.kind == kindText:
		return s.parseText(string(raw), v)
	case s.kind == kindDuration:
		// Only what encoding/json writes: 1.0 is more likely to be a second.
		if !allDigits(string(bytes.TrimPrefix(raw, []byte("-")))) {
			return badValue(string(raw), `is not a count of nanoseconds; write a unit, as in "1.5s", or declare the field a number`)
		}
		return parseInteger(string(raw), v, &jsonSpelling)
	}
	return s.parse(string(raw), v, &jsonSpelling)
}

func (d *decoder) list(s *shape, v reflect.Value) *fault {
	if f := d.bracket(); f != nil {
		return f
	}
	v.Set(reflect.MakeSlice(s.typ, 0, 0))
	for i := 0; d.tokens.PeekKind() != ']'; i++ {
		v.Grow(1)
		v.SetLen(i + 1)
		if f := d.value(s.elem, v.Index(i)); f != nil {
			return f.under("[" + strconv.Itoa(i) + "]")
		}
	}
	return d.bracket()
}

func repeatedKey(key string, offset int) *fault {
	return faultAt(offset, fmt.Errorf("the key %s repeats an earlier one", quote(key)))
}

func (d *decoder) entries(s *shape, v reflect.Value) *fault {
	if f := d.bracket(); f != nil {
		return f
	}
	v.Set(reflect.MakeMap(s.typ))
	index, elem := reflect.New(s.key.typ).Elem(), reflect.New(s.elem.typ).Elem()
	for d.tokens.PeekKind() != '}' {
		raw, offset, f := d.raw()
		if f != nil {
			return f
		}
		key := string(d.unquote(raw))
		index.SetZero()
		elem.SetZero()
		if err := s.key.parse(key, index, d.options); err != nil {
			return faultAt(offset, fmt.Errorf("in a key: %w", err))
		}
		if v.MapIndex(index).IsValid() {
			return repeatedKey(key, offset)
		}
		if f := d.value(s.elem, elem); f != nil {
			return f.under("[" + quote(key) + "]")
		}
		v.SetMapIndex(index, elem)
	}
	return d.bracket()
}

func (d *decoder) object(s *shape, v reflect.Value) *fault {
	if f := d.bracket(); f != nil {
		return f
	}
	start := d.offset() - 1
	var room [64]bool
	seen := append(room[:0], make([]bool, len(s.fields))...)
	for next := 0; d.tokens.PeekKind() != '}'; {
		raw, offset, f := d.raw()
		if f != nil {
			return f
		}
		// Keys mostly come in the order of the fields.
		i, key := next, d.unquote(raw)
		if i == len(s.fields) || string(key) != s.names.list[i] {
			i = s.names.find(string(key))
		}
		if i == unknown {
			if _, _, f := d.raw(); f != nil {
				return f
			}
			continue
		}
		field := &s.fields[i]
		if seen[i] {
			return repeatedKey(string(key), offset).under(field.name)
		}
		seen[i], next = true, i+1
		if f := d.value(field.shape, v.Field(i)); f != nil {
			return f.under(field.name)
		}
	}
	for i, present := range seen {
		if !present && !s.fields[i].mayBeMissing {
			return faultAt(start, d.missingKey(s.names.list[i], s.fields[i].renamed)).under(s.fields[i].name)
		}
	}
	return d.bracket()
}

func (d *decoder) missingKey(key string, renamed bool) error {
	key, rename := quote(key), advice("name another with %s", d.options.Names.Columns)
	if renamed {
		key, rename = key+", which was given,", ""
	} else if d.tokens.StackDepth() > 1 {
		rename = "" // the option has no effect on nested fields
	}
	return fmt.Errorf("the key %s is missing%s", key, either(rename, advice("allow that with %s", d.options.Names.Optional)))
}
