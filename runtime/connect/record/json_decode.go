package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"
)

var errOneof = errors.New("the oneof of a protobuf message cannot be read from JSON; " + useProtoJSON)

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
	if s.kind >= kindOptional || s.isArray {
		if next := d.tokens.PeekKind(); next == '{' || next == '[' {
			if f, ok := d.takeApart(next == '{', s, v); ok {
				return f
			}
		}
	}
	raw, start, f := d.raw()
	if f != nil {
		return f
	}
	return faultAt(start, d.leaf(raw, s, v))
}

// takeApart sets v from an object or an array, unless that is for the type's method or does not suit it.
func (d *decoder) takeApart(isObject bool, s *shape, v reflect.Value) (_ *fault, ok bool) {
	// A list of columns stays one, since a store's array has its elements as columns.
	if s.inJSON != nil && (s.kind != kindList || s.inJSON.own != 0) {
		s = s.inJSON
	}
	switch {
	case s.own.has(unmarshalJSON):
	case s.kind == kindOptional:
		return d.takeApart(isObject, s.elem, s.fillOne(v))
	case s.kind == kindStruct && isObject:
		return d.object(s, v), true
	case s.kind == kindMap && isObject:
		return d.entries(s, v), true
	case s.kind == kindList && !isObject:
		return d.list(s, v), true
	}
	return nil, false
}

// quoted is for a field whose tag has the option "string". It also takes a value without those quotes.
func (d *decoder) quoted(s *shape, v reflect.Value) *fault {
	raw, start, f := d.raw()
	if f != nil {
		return f
	}
	if raw[0] == '"' {
		inner := bytes.TrimSpace(d.unquote(raw))
		if json.Valid(inner) && (inner[0] == '"') == (s.innermost().kind == kindString) {
			raw = bytes.Clone(inner)
		}
	}
	return faultAt(start, d.leaf(raw, s, v))
}

// leaf sets v from a value that is not taken apart.
func (d *decoder) leaf(raw []byte, s *shape, v reflect.Value) error {
	if raw[0] == 'n' {
		return decodeNull(raw, s, v)
	}
	var err error
	switch inner, value := s.fill(v); {
	case inner.own == 0 && inner.isScalar() && d.plain(raw, inner, value.Addr().UnsafePointer()):
	case !inner.isScalar() && inner.inJSON != nil:
		err = d.byMethods(raw, inner.inJSON, value)
	default:
		err = d.byMethods(raw, inner, value)
	}
	if err != nil && raw[0] == '"' {
		return s.excuseMissing(string(d.unquote(raw)), v, err)
	}
	return err
}

// byMethods has the type read itself, if it can.
func (d *decoder) byMethods(raw []byte, s *shape, v reflect.Value) error {
	switch {
	case s.own.has(unmarshalJSON):
		err := d.custom(raw, s, v)
		if err != nil && s.isScalar() && s.own&marshalers == 0 { // it is written by its kind
			if v.SetZero(); d.scalar(raw, s, v) == nil {
				return nil
			}
		}
		return err
	case s.own.has(unmarshalText) && raw[0] == '"':
		return s.parseCustom(string(d.unquote(raw)), v, s.parseText, d.options)
	case s.own.isWriteOnly():
		// No other spelling is taken, or the 12.00 that it writes for 1200 cents would be 12.
		if s.kind >= kindText || json.Unmarshal(raw, v.Addr().Interface()) != nil {
			return s.cannotRead(string(raw))
		}
		return nil
	case s.isScalar():
		return d.scalar(raw, s, v)
	case s.kind == kindForeign:
		return errOneof
	case s.kind == kindList:
		return badValue(string(raw), "is not a JSON array")
	}
	return badValue(string(raw), "is not a JSON object")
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
	if s.mayBeEmpty() || s.kind == kindForeign {
		return nil
	} else if s.kind == kindStruct {
		return badValue(string(raw), "is not a JSON object")
	}
	// By convention UnmarshalJSON accepts null, whether or not the type has one.
	if s.own.has(marshalJSON|unmarshalJSON) && setFromJSON(v, string(raw)) == nil {
		if again, err := jsonOf(v); err == nil && bytes.Equal(again, raw) {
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
	if !s.isArray {
		v.Set(reflect.MakeSlice(s.typ, 0, 0))
		return d.elements(s, v)
	}
	var f *fault
	start := d.offset() - 1
	err := s.setList(v, func(list reflect.Value) error {
		f = d.elements(s, list)
		return nil
	})
	return cmp.Or(f, faultAt(start, err))
}

func (d *decoder) elements(s *shape, v reflect.Value) *fault {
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

// parseKey is the reverse of appendKey.
func (s *shape) parseKey(key string, v reflect.Value, o *Options) error {
	switch {
	case s.own.has(unmarshalText):
		err := s.parseCustom(key, v, s.parseText, o)
		if err == nil || v.Kind() != reflect.String || !s.own.has(marshalText) {
			return err
		}
		// A string is written as it is, even if its text is another.
		v.SetString(key)
		if text, textErr := textOf(v); textErr == nil && string(text) != key {
			return nil
		}
		return err
	case v.Kind() == reflect.String:
		v.SetString(key)
		return nil
	case s.own.has(marshalText):
		return s.cannotRead(key)
	case v.CanInt(), v.CanUint():
		return parseInteger(strings.TrimSpace(key), v, o)
	case v.CanFloat():
		o = &jsonSpelling
	}
	if f := s.parseCell(key, v, o); f != nil {
		return f.cause()
	}
	return nil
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
		if err := s.key.parseKey(key, index, d.options); err != nil {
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
		if i == unknown && s.hasOneof { // protojson has a oneof's value under the name of its case
			return faultAt(offset, fmt.Errorf("the key %s names no field, and %w", quote(string(key)), errOneof))
		} else if i == unknown || s.fields[i].stays {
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
		value := v.Field(field.index[0])
		if len(field.index) > 1 {
			value = fillPath(value, field.index[1:])
		}
		if field.isQuoted {
			f = d.quoted(field.shape, value)
		} else {
			f = d.value(field.shape, value)
		}
		if f != nil {
			return f.under(field.name)
		}
	}
	for i, present := range seen {
		if !present && !s.fields[i].mayBeMissing && s.fields[i].in(v).IsValid() {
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
