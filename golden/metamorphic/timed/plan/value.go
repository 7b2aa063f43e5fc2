package plan

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/topoc-dev/topoc/internal/gofield"
)

// A Value is a tuple or a part of one, for streams whose Go types the model cannot know.
// It keeps only what tells keys apart: -0 is 0, there is one NaN, and a time is its instant.
type Value struct {
	Form Form
	word uint64 // a number's bits, or else a hash
	text string
	// Items are the fields of a struct, the elements of a list, or the one value or none of an optional.
	Items []Value
}

// A Form says how a value is held and ordered.
type Form uint8

// The forms.
const (
	Signed   Form = iota // also a bool, an enum, a duration and a narrow unsigned integer
	Unsigned             // only a uint64
	Float
	Instant
	Text    // also a UUID
	Decimal // held as its bytes
	Composite
)

// IntValue returns a signed value.
func IntValue(n int64) Value { return Value{Form: Signed, word: uint64(n)} }

// UintValue returns an unsigned value.
func UintValue(n uint64) Value { return Value{Form: Unsigned, word: n} }

// TimeValue returns an instant.
func TimeValue(t time.Time) Value { return Value{Form: Instant, word: uint64(t.UnixNano())} }

// FloatValue returns a float.
func FloatValue(f float64) Value {
	switch {
	case f == 0:
		f = 0
	case math.IsNaN(f):
		f = math.NaN()
	}
	return Value{Form: Float, word: math.Float64bits(f)}
}

func textValue(s string) Value { return Value{Form: Text, word: HashString(s), text: s} }

// DecimalValue returns a decimal.
func DecimalValue(n decimal.Decimal) Value {
	data, _ := n.MarshalBinary() // it cannot fail
	v := textValue(string(data))
	v.Form = Decimal
	return v
}

// Compose returns a struct, a list or an optional.
func Compose(items ...Value) Value {
	v := Value{Form: Composite, Items: items}
	for _, item := range items {
		v.word = Mix(v.word, uint64(item.Form), item.word)
	}
	return v
}

// ValueOf converts a Go value.
func ValueOf(v reflect.Value) Value {
	switch kind := v.Kind(); {
	case kind == reflect.Bool && v.Bool():
		return IntValue(1)
	case kind == reflect.Bool:
		return IntValue(0)
	case v.CanInt():
		return IntValue(v.Int())
	case kind == reflect.Uint64:
		return UintValue(v.Uint())
	case v.CanUint():
		return IntValue(int64(v.Uint()))
	case v.CanFloat():
		return FloatValue(v.Float())
	case kind == reflect.String:
		return textValue(v.String())
	case v.Type() == reflect.TypeFor[[]byte]():
		return textValue(string(v.Bytes()))
	case v.Type() == reflect.TypeFor[time.Time]():
		t, _ := reflect.TypeAssert[time.Time](v)
		return TimeValue(t)
	case v.Type() == reflect.TypeFor[uuid.UUID]():
		id, _ := reflect.TypeAssert[uuid.UUID](v)
		return textValue(string(id[:]))
	case v.Type() == reflect.TypeFor[decimal.Decimal]():
		n, _ := reflect.TypeAssert[decimal.Decimal](v)
		return DecimalValue(n)
	case kind == reflect.Pointer && v.IsNil():
		return Compose()
	case kind == reflect.Pointer:
		return Compose(ValueOf(v.Elem()))
	case kind == reflect.Slice, kind == reflect.Array:
		items := make([]Value, v.Len())
		for i := range items {
			items[i] = ValueOf(v.Index(i))
		}
		return Compose(items...)
	}
	return Compose(appendFields(make([]Value, 0, v.NumField()), v)...)
}

// appendFields leaves out a field that does not travel only if it is zero, as it is in the model.
func appendFields(items []Value, v reflect.Value) []Value {
	for i := range v.NumField() {
		switch field := v.Type().Field(i); {
		case field.Anonymous:
			items = appendFields(items, v.Field(i))
		case gofield.Travels(field.Tag) || !v.Field(i).IsZero():
			items = append(items, ValueOf(v.Field(i)))
		}
	}
	return items
}

// Int returns a signed value.
func (v Value) Int() int64 { return int64(v.word) }

// Uint returns an unsigned value.
func (v Value) Uint() uint64 { return v.word }

// Float returns a number of any form.
func (v Value) Float() float64 {
	switch v.Form {
	case Signed:
		return float64(v.Int())
	case Unsigned:
		return float64(v.word)
	}
	return math.Float64frombits(v.word)
}

// Decimal returns a decimal.
func (v Value) Decimal() (n decimal.Decimal) {
	_ = n.UnmarshalBinary([]byte(v.text)) // it has written them
	return n
}

// IsNaN reports whether v is that float.
func (v Value) IsNaN() bool { return v.Form == Float && math.IsNaN(v.Float()) }

// Hash stands for the value among those of its type.
func (v Value) Hash() uint64 { return v.word }

// Compare orders values of one type, ascending, with NaN and nil first. Decimals go by their bytes.
func (v Value) Compare(w Value) int {
	switch v.Form {
	case Unsigned:
		return cmp.Compare(v.word, w.word)
	case Float:
		return cmp.Compare(v.Float(), w.Float())
	case Text, Decimal:
		return cmp.Compare(v.text, w.text)
	case Composite:
		return slices.CompareFunc(v.Items, w.Items, Value.Compare)
	}
	return cmp.Compare(v.Int(), w.Int())
}

// CompareEncoded orders short decimals as their encodings do, which start with a count.
func (v Value) CompareEncoded(w Value) int {
	return cmp.Or(cmp.Compare(len(v.text), len(w.text)), v.Compare(w))
}

// String gives a composite of several items as their number and a hash.
func (v Value) String() string {
	switch v.Form {
	case Signed:
		return strconv.FormatInt(v.Int(), 10)
	case Unsigned:
		return strconv.FormatUint(v.word, 10)
	case Float:
		return strconv.FormatFloat(v.Float(), 'g', -1, 64)
	case Instant:
		return time.Unix(0, v.Int()).UTC().Format(time.RFC3339Nano)
	case Text:
		return strconv.Quote(v.text)
	case Decimal:
		n := v.Decimal()
		return n.StringFixed(-n.Exponent())
	}
	switch len(v.Items) {
	case 0:
		return "[]"
	case 1:
		return "[" + v.Items[0].String() + "]"
	}
	return fmt.Sprintf("[%d #%04x]", len(v.Items), uint16(v.word))
}
