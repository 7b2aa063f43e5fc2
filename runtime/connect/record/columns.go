package record

import (
	"encoding/json"
	"reflect"
	"strconv"
	"time"
)

// A Column describes a field to a store whose columns have types.
type Column struct {
	Name     string // as declared
	Kind     Kind
	Bits     int     // the size of a number's type; 0 for other kinds
	Optional bool    // only then can the value be nil
	Elem     *Column // for KindList: its elements, which have no name
}

// A Kind says which Go type [Rows.Values] gives for a column.
type Kind string

// The kinds. More may be added.
const (
	KindBool     Kind = "bool"     // bool
	KindInt      Kind = "int"      // int64
	KindUint     Kind = "uint"     // uint64
	KindFloat    Kind = "float"    // float32 or float64, by Bits
	KindTime     Kind = "time"     // time.Time
	KindDuration Kind = "duration" // time.Duration
	KindString   Kind = "string"   // string
	KindBytes    Kind = "bytes"    // []byte
	KindText     Kind = "text"     // string: an enum's member, or a custom type's MarshalText
	KindList     Kind = "list"     // []any, of one of the kinds above
	KindJSON     Kind = "json"     // json.RawMessage: a map, a struct, a deeper list or a custom type's MarshalJSON
)

var scalarKinds = [...]Kind{
	kindBool: KindBool, kindInt: KindInt, kindUint: KindUint, kindFloat: KindFloat, kindTime: KindTime,
	kindDuration: KindDuration, kindString: KindString, kindBytes: KindBytes, kindText: KindText,
}

// Columns describes T's fields, in order.
func (r *Rows[T]) Columns() []Column {
	columns := make([]Column, len(r.shape.fields))
	for i, f := range r.shape.fields {
		columns[i] = f.column()
		columns[i].Name = f.name
	}
	return columns
}

func (s *shape) column() Column {
	c := Column{Kind: KindJSON, Optional: s.kind == kindOptional}
	switch s = s.innermost(); {
	case s.isScalar():
		c.Kind = scalarKinds[s.kind]
	case s.isFlatList():
		c.Kind, c.Elem = KindList, new(s.elem.column())
	}
	if s.kind == kindInt || s.kind == kindUint || s.kind == kindFloat {
		c.Bits = s.typ.Bits()
	}
	return c
}

func (s *shape) isFlatList() bool { return s.kind == kindList && s.elem.innermost().isScalar() }

// Values appends a value for each field of *t, in the order and of the kind that
// Columns gives. Bytes are shared with *t. An error is an [*Error].
func (r *Rows[T]) Values(values []any, t *T) ([]any, error) {
	v := reflect.ValueOf(t).Elem()
	for i := range r.shape.fields {
		field := &r.shape.fields[i]
		value, f := field.typedValue(v.Field(i))
		if f != nil {
			return nil, &Error{Cell: i, Offset: -1, Err: f.under(field.name).cause()}
		}
		values = append(values, value)
	}
	return values, nil
}

func (s *shape) typedValue(v reflect.Value) (any, *fault) {
	switch s, v, _ = s.open(v); {
	case s.kind == kindOptional:
		return nil, nil
	case s.isScalar():
		return s.scalarValue(v)
	case !s.isFlatList():
		text, f := s.appendJSON(nil, v)
		return json.RawMessage(text), f
	}
	list := make([]any, v.Len())
	for i := range list {
		var f *fault
		if list[i], f = s.elem.typedValue(v.Index(i)); f != nil {
			return nil, f.under("[" + strconv.Itoa(i) + "]")
		}
	}
	return list, nil
}

func (s *shape) scalarValue(v reflect.Value) (any, *fault) {
	switch s.kind {
	case kindBool:
		return v.Bool(), nil
	case kindInt:
		return v.Int(), nil
	case kindUint:
		return v.Uint(), nil
	case kindFloat:
		if s.typ.Bits() == 32 {
			return float32(v.Float()), nil
		}
		return v.Float(), nil
	case kindTime:
		return *v.Addr().Interface().(*time.Time), nil
	case kindDuration:
		return time.Duration(v.Int()), nil
	case kindString:
		return v.String(), nil
	case kindBytes:
		if v.IsNil() {
			return []byte{}, nil // drivers take a nil slice for NULL
		}
		return v.Bytes(), nil
	default:
		text, err := asText(v).MarshalText()
		return string(text), faultOf(err)
	}
}
