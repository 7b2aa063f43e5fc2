package record

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	shopspring "github.com/shopspring/decimal"
	"google.golang.org/protobuf/types/known/timestamppb"
)

type (
	caption string
	octet   uint8
	level   int16           // has text marshalling alone
	ounces  struct{ n int } // has JSON marshalling alone, and a zero of its own
	code    string          // has a text that encoding/json does not use in a key
)

func (l level) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "<%d>", int(l)), nil }

func (l *level) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "<%d>", (*int16)(l))
	return err
}

func (o ounces) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, "[ %d ]", o.n), nil }
func (o ounces) IsZero() bool                 { return o.n <= 0 }

func (o *ounces) UnmarshalJSON(data []byte) error {
	_, err := fmt.Sscanf(string(data), "[%d]", &o.n)
	return err
}

func (c code) MarshalText() ([]byte, error) { return []byte("#" + c), nil }

func (c *code) UnmarshalText(text []byte) error {
	rest, ok := strings.CutPrefix(string(text), "#")
	if *c = code(rest); !ok {
		return strconv.ErrSyntax
	}
	return nil
}

func samplesOf[V any](values ...V) reflect.Value { return reflect.ValueOf(append(values, *new(V))) }

var (
	keySamples = []reflect.Value{
		samplesOf("<é\u2028\"", "null", `"1"`), samplesOf[caption]("a b"), samplesOf(-1, 10, 1<<30), samplesOf[uint](2, 11), samplesOf[octet](200),
		samplesOf[level](-3, 4), samplesOf[code]("x"), samplesOf(time.Second), samplesOf(uuid.Max),
	}
	leafSamples = append([]reflect.Value{
		samplesOf(true), samplesOf(1e21, -0.1), samplesOf[float32](1e-7), samplesOf(time.Unix(1e9, 5).UTC()), samplesOf([]byte{}, []byte{255}),
		samplesOf([2]byte{1, 2}), samplesOf(ounces{2}, ounces{-1}), samplesOf(json.RawMessage(`{"a": "<"}`)), samplesOf[json.Number]("1.50"),
		samplesOf(shopspring.New(-15, -1)), samplesOf(shopspring.NewNullDecimal(shopspring.New(1, 2))), samplesOf(uuid.NullUUID{UUID: uuid.Max, Valid: true}),
		samplesOf(sql.NullString{String: "a", Valid: true}), samplesOf(sql.Null[int]{V: 1, Valid: true}), samplesOf(&timestamppb.Timestamp{Seconds: 1}),
	}, keySamples...)
)

// A typeDrawer makes types that encoding/json can write, and values of those.
type typeDrawer struct {
	*rand.Rand
	fields int
}

func pick[V any](d *typeDrawer, from ...V) V { return from[d.IntN(len(from))] }

func (d *typeDrawer) anyType(depth int) reflect.Type {
	switch choice := d.IntN(9); {
	case depth == 0 || choice > 4:
		return pick(d, leafSamples...).Type().Elem()
	case choice == 0:
		return reflect.PointerTo(d.anyType(depth - 1))
	case choice == 1:
		return reflect.SliceOf(d.anyType(depth - 1))
	case choice == 2:
		return reflect.ArrayOf(d.IntN(3), d.anyType(depth-1))
	case choice == 3:
		return reflect.MapOf(pick(d, keySamples...).Type().Elem(), d.anyType(depth-1))
	}
	return d.structType(depth - 1)
}

func (d *typeDrawer) structType(depth int) reflect.Type {
	fields := make([]reflect.StructField, 1+d.IntN(4))
	for i := range fields {
		d.fields++
		f := reflect.StructField{Name: fmt.Sprintf("UserID%d", d.fields), Type: d.anyType(depth)}
		if f.Anonymous = depth > 0 && d.IntN(5) == 0; f.Anonymous {
			f.Type = d.structType(depth - 1)
			f.Type = pick(d, f.Type, reflect.PointerTo(f.Type))
		}
		tag := pick(d, "", "", "", fmt.Sprint("<n", d.fields), "it's") + pick(d, "", "", ",omitempty", ",omitzero", ",string", ",omitzero,string,omitempty")
		f.Tag = reflect.StructTag(fmt.Sprintf(`json:"%s"`, pick(d, tag, tag, tag, tag, tag, tag, "-")))
		fields[i] = f
	}
	return reflect.StructOf(fields)
}

func (d *typeDrawer) fill(v reflect.Value) {
	for _, samples := range leafSamples {
		if samples.Type().Elem() == v.Type() {
			v.Set(samples.Index(d.IntN(samples.Len())))
			return
		}
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			d.fill(v.Field(i))
		}
	case kind != reflect.Array && d.IntN(4) == 0:
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.fill(v.Elem())
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range d.IntN(4) {
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			d.fill(key)
			d.fill(value)
			v.SetMapIndex(key, value)
		}
	default:
		if n := d.IntN(3); kind == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), n, n))
		}
		for i := range v.Len() {
			d.fill(v.Index(i))
		}
	}
}

func TestRandomStructsAreWrittenAndReadAsStandardJSON(t *testing.T) {
	compared := 0
	for seed := range uint64(1000) {
		d := &typeDrawer{Rand: rand.New(rand.NewPCG(seed, 0))}
		typ := d.structType(3)
		tuple, ours, theirs := reflect.New(typ), reflect.New(typ), reflect.New(typ)
		d.fill(tuple.Elem())
		s := must(plan(typ, jsonView, &Options{}))
		line, f := s.appendJSON(nil, tuple.Elem())
		if f != nil {
			t.Fatalf("seed %d, %v: %v", seed, typ, f.cause())
		}
		asStandard(t, string(line), tuple.Interface())
		if err := s.decodeRecord(line, ours.Elem()); err != nil {
			t.Fatalf("seed %d, %v: %s: %v", seed, typ, line, err)
		}
		if json.Unmarshal(line, theirs.Interface()) == nil { // it cannot read a key that is a code
			compared++
			asStandard(t, string(must(appendStandard(nil, ours.Interface()))), theirs.Interface())
		}
	}
	if compared < 900 {
		t.Errorf("encoding/json read only %d", compared)
	}
}
