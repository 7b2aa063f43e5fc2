package record

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
)

// jsonSpelling reads what JSON's grammar leaves no doubt about.
var jsonSpelling = Options{DecimalPoint: true}

type decoder struct {
	scanner
	options *Options
}

func faultAt(offset int, err error) *fault {
	if err == nil {
		return nil
	}
	return &fault{offset: offset, err: err}
}

func (d *decoder) value(s *shape, v reflect.Value) *fault {
	first := d.peek()
	start := d.pos
	if first == 'n' && s.kind != kindStruct {
		return faultAt(start, decodeNull(d.raw(), s, v))
	}
	if s.kind == kindOptional && s.innermost().kind <= kindDuration && bytes.HasPrefix(d.data[start:], []byte(`""`)) {
		d.raw()
		return nil
	}
	s, v = s.fill(v)
	switch {
	case s.ownJSON:
		return faultAt(start, d.custom(d.raw(), s, v))
	case s.isScalar():
		return faultAt(start, d.scalar(d.raw(), s, v))
	case s.kind == kindList && first == '[':
		return d.list(s, v)
	case s.kind == kindList:
		return faultAt(start, badValue(string(d.raw()), "is not a JSON array"))
	case first != '{':
		return faultAt(start, badValue(string(d.raw()), "is not a JSON object"))
	case s.kind == kindMap:
		return d.entries(s, v)
	}
	return d.object(s, v)
}

func decodeNull(raw []byte, s *shape, v reflect.Value) error {
	if s.mayBeEmpty() {
		return nil
	}
	// By convention UnmarshalJSON accepts null, whether or not the type has one.
	if s.ownJSON && asJSON(v).UnmarshalJSON(raw) == nil {
		if again, err := asJSON(v).MarshalJSON(); err == nil && bytes.Equal(again, raw) {
			return nil
		}
	}
	return errors.New("the value is null; declare the field optional (*T) to allow that")
}

func (d *decoder) custom(raw []byte, s *shape, v reflect.Value) error {
	err := asJSON(v).UnmarshalJSON(bytes.Clone(raw))
	switch {
	case err == nil:
		return nil
	case s.kind == kindText && raw[0] == '"':
		v.SetZero()
		return d.scalar(raw, s, v)
	}
	return s.refused(string(raw), err)
}

func (d *decoder) scalar(raw []byte, s *shape, v reflect.Value) error {
	first := raw[0]
	switch {
	case first == '"':
		text, err := unquote(raw)
		if err != nil {
			return err
		}
		return s.parse(string(text), v, d.options)
	case first == '[' || first == '{':
		return badValue(string(raw), "is not a single value")
	case s.kind == kindBytes || (first == 't' || first == 'f') && s.kind != kindBool:
		return badValue(string(raw), "is not of type %v", s.typ)
	case s.kind == kindTime:
		return s.parse(string(raw), v, d.options)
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
	d.pos++
	v.Set(reflect.MakeSlice(s.typ, 0, 0))
	for i := 0; d.more(); i++ {
		v.Grow(1)
		v.SetLen(i + 1)
		if f := d.value(s.elem, v.Index(i)); f != nil {
			return f.under("[" + strconv.Itoa(i) + "]")
		}
	}
	return nil
}

// A key is the name of an object's member, and where it stands.
type key struct {
	text   []byte
	offset int
}

func (d *decoder) key() (key, *fault) {
	offset := d.pos
	text, err := unquote(d.raw())
	return key{text, offset}, faultAt(offset, err)
}

func (k key) repeated() *fault {
	return faultAt(k.offset, fmt.Errorf("the key %s repeats an earlier one", quote(string(k.text))))
}

func (d *decoder) entries(s *shape, v reflect.Value) *fault {
	d.pos++
	v.Set(reflect.MakeMap(s.typ))
	for d.more() {
		k, f := d.key()
		if f != nil {
			return f
		}
		index, elem := reflect.New(s.key.typ).Elem(), reflect.New(s.elem.typ).Elem()
		if err := s.key.parse(string(k.text), index, d.options); err != nil {
			return faultAt(k.offset, fmt.Errorf("in a key: %w", err))
		}
		if v.MapIndex(index).IsValid() {
			return k.repeated()
		}
		if f := d.value(s.elem, elem); f != nil {
			return f.under("[" + quote(string(k.text)) + "]")
		}
		v.SetMapIndex(index, elem)
	}
	return nil
}

func (d *decoder) object(s *shape, v reflect.Value) *fault {
	start := d.pos
	d.pos++
	seen := make([]bool, len(s.fields))
	var extra []key
	for d.more() {
		k, f := d.key()
		if f != nil {
			return f
		}
		i, exact := s.names.exact[string(k.text)]
		if !exact {
			i = s.names.find(string(k.text))
		}
		if i == unknown {
			extra = append(extra, k)
			d.raw()
			continue
		}
		if seen[i] {
			return k.repeated().under(s.fields[i].name)
		}
		seen[i] = true
		if f := d.value(s.fields[i].shape, v.Field(i)); f != nil {
			return f.under(s.fields[i].name)
		}
	}
	for i, present := range seen {
		if !present && !s.fields[i].mayBeMissing {
			err := fmt.Errorf("the key %s is missing%s", quote(s.names.list[i]),
				either(advice("name another with %s", d.options.Names.Columns), advice("allow that with %s", d.options.Names.Optional)))
			return faultAt(start, err).under(s.fields[i].name)
		}
	}
	return firstRepeat(extra)
}

func firstRepeat(keys []key) *fault {
	slices.SortStableFunc(keys, func(a, b key) int { return bytes.Compare(a.text, b.text) })
	for i := 1; i < len(keys); i++ {
		if bytes.Equal(keys[i-1].text, keys[i].text) {
			return keys[i].repeated()
		}
	}
	return nil
}
