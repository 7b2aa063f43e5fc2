package gostructs

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/topoc-dev/topoc/internal/wire"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/gostructs/model"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

var (
	samples  = topocStreamSampleForOrders()
	orders   = topocStreamOrderForOrders()
	payments = topocStreamPaymentForOrders()
)

func decode[T any](read func(*T, *topoimpl.Decoder), b []byte) (v T, err error) {
	var d topoimpl.Decoder
	d.Reset(b)
	read(&v, &d)
	return v, d.Finish()
}

func encode[T any](t *testing.T, write func(T, []byte) ([]byte, error), v T) []byte {
	t.Helper()
	b, err := write(v, nil)
	must(t, err)
	return b
}

func fromHex(t *testing.T, text string) []byte {
	t.Helper()
	b, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	must(t, err)
	return b
}

func TestSampleRoundTrips(t *testing.T) {
	for _, pair := range [][2]model.Sample{{}, {model.NewSample(true), model.NewSample(false)}} {
		sent, want := pair[0], pair[1]
		got, err := decode(samples.Decode, encode(t, samples.Append, sent))
		must(t, err)
		expect(t, "decoded", got, want)
		expect(t, "copied", samples.Copy(sent, new(topoimpl.Copier)), want)
	}
}

func TestBytesAreThoseOfTheUnderlyingTypes(t *testing.T) {
	s := model.NewSample(false)
	s.Scalars.Uint = 7
	expect(t, "scalars", topocAppendModelScalarsForOrders(s.Scalars, nil),
		fromHex(t, "01 c8 0000003f 0000000000000ac0 feffffffffffffff 0700000000000000 054bc3b66c6e"))
	lists := model.Lists{Digest: s.Lists.Digest, Corners: s.Lists.Corners, Levels: s.Lists.Levels, Nothing: s.Lists.Nothing}
	expect(t, "lists", encode(t, topocAppendModelListsForOrders, lists), fromHex(t, "0501020304 03ffff0100 00 0303ff 00 00 00 00 030000"))
	maps := model.Maps{ByFlag: s.Maps.ByFlag, ByFloat: s.Maps.ByFloat, ByDigest: s.Maps.ByDigest, ByCell: s.Maps.ByCell}
	for range 20 { // since a map ranges in any order
		expect(t, "maps", encode(t, topocAppendModelMapsForOrders, maps),
			fromHex(t, "00 03 00026e6f 0103796573 00 03 000000000000004000 000000000000f8bf0101 03 0501000000 0502000000 03 0101 ff00"))
	}
}

func TestNilReadsAsTheZeroArray(t *testing.T) {
	got := model.NewSample(false).Lists
	var d topoimpl.Decoder
	d.Reset(make([]byte, reflect.TypeOf(got).NumField()))
	topocDecodeModelListsForOrders(&got, &d)
	must(t, d.Finish())
	expect(t, "lists", got, model.Lists{})
}

func TestDamageIsRefused(t *testing.T) {
	lists := func(b []byte) error { _, err := decode(topocDecodeModelListsForOrders, b); return err }
	maps := func(b []byte) error { _, err := decode(topocDecodeModelMapsForOrders, b); return err }
	vast := func(b []byte) error { _, err := decode(topocDecodeModelVastForOrders, b); return err }
	for _, c := range []struct {
		name   string
		decode func([]byte) error
		input  string
		want   error
	}{
		{"a short array of bytes", lists, "04010203 0000000000000000", wire.ErrArrayLength},
		{"a long array", lists, "00 04010002000300 00000000000000", wire.ErrArrayLength},
		{"a repeated key", maps, "00000000 03 0501000000 0501000000 00", wire.ErrKeyOrder},
		{"keys out of order", maps, "00000000 03 0502000000 0501000000 00", wire.ErrKeyOrder},
		{"a nil key and a zero one", maps, "00000000 03 00 0500000000 00", wire.ErrKeyOrder},
		{"both zeros", maps, "000000 03 000000000000000000 000000000000008000 0000", wire.ErrKeyOrder},
		{"many large arrays", vast, "e907" + strings.Repeat("00", 1001), wire.ErrTooLarge},
		{"a vast array", vast, "00 01 00", wire.ErrShort},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := c.decode(fromHex(t, c.input))
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, c.want) || allocated > 12<<20 {
			t.Errorf("%s: got %v after allocating %d bytes, want %v", c.name, err, allocated, c.want)
		}
	}
}

func TestAnyDamageIsRefusedOrReadAsAValue(t *testing.T) {
	whole := encode(t, samples.Append, model.NewSample(false))
	for i := range whole {
		if _, err := decode(samples.Decode, whole[:i]); err == nil {
			t.Errorf("the first %d bytes of %d decode", i, len(whole))
		}
		damaged := bytes.Clone(whole)
		damaged[i] ^= 3
		if s, err := decode(samples.Decode, damaged); err == nil {
			encode(t, samples.Append, s)
		}
	}
}

func TestKeysThatEncodeAlikeAreRefused(t *testing.T) {
	maps := model.Maps{ByFloat: map[float64]*int8{math.NaN(): new(int8(1))}}
	encode(t, topocAppendModelMapsForOrders, maps)
	expect(t, "entries of a copy", len(topocCopyModelMapsForOrders(maps, nil).ByFloat), 1)
	maps.ByFloat[math.NaN()] = nil
	if _, err := topocAppendModelMapsForOrders(maps, nil); err == nil || !strings.Contains(err.Error(), "same encoding") {
		t.Errorf("got %v", err)
	}
}

func TestTiesGoByWhatTravels(t *testing.T) {
	compare := func(a, b model.Sample) int { return topocCompareSampleForOrders(&a, &b) }
	expect(t, "the order of equal samples", compare(model.NewSample(true), model.NewSample(false)), 0)
	for what, lessen := range map[string]func(*model.Sample){
		"a named boolean":     func(s *model.Sample) { s.Scalars.Flag = false },
		"an int":              func(s *model.Sample) { s.Scalars.Int -= 255 },
		"an array of bytes":   func(s *model.Sample) { s.Lists.Digest[3]-- },
		"an array in a list":  func(s *model.Sample) { s.Lists.Grid[0][1] = "a" },
		"named bytes":         func(s *model.Sample) { s.Lists.Levels[1]-- },
		"a map by bytes":      func(s *model.Sample) { s.Maps.ByCell[model.Cell{Row: 1}] = false },
		"a private struct":    func(s *model.Sample) { s.Private.Part.Tags[0] = "a" },
		"a private list":      func(s *model.Sample) { s.Private.Parts[1][1].State -= 255 },
		"a shorter list":      func(s *model.Sample) { s.Private.Parts[1] = s.Private.Parts[1][:1] },
		"a private pointer":   func(s *model.Sample) { s.Private.Maybe = nil },
		"a private map":       func(s *model.Sample) { delete(s.ByLabel, "one") },
		"a named pointer":     func(s *model.Sample) { *s.Moment = s.At.AddDate(-100, 0, 0) },
		"an anonymous struct": func(s *model.Sample) { s.Inner.Items["tea"].SKU = "sage" },
	} {
		less, more := model.NewSample(false), model.NewSample(false)
		if lessen(&less); compare(less, more) >= 0 || compare(more, less) <= 0 {
			t.Errorf("%s: got %d and %d", what, compare(less, more), compare(more, less))
		}
	}
}

func TestAnIntegerThatDoesNotFitIsRefused(t *testing.T) {
	// An int32 stands for the int of a 32-bit machine.
	for value, fits := range map[int64]bool{math.MinInt32: true, math.MaxInt32: true, math.MinInt32 - 1: false, 1 << 32: false} {
		var d topoimpl.Decoder
		if got := topoimpl.Fit[int32](&d, uint64(value)); fits != (d.Err() == nil) || fits && int64(got) != value {
			t.Errorf("%d reads as %d, %v", value, got, d.Err())
		}
	}
}

// shared returns the path of some memory that a and b share, or "".
func shared(a, b reflect.Value) string {
	switch a.Kind() {
	case reflect.Pointer:
		if a.IsNil() || b.IsNil() {
			return ""
		}
		if a.Pointer() == b.Pointer() {
			return "*"
		}
		return shared(a.Elem(), b.Elem())
	case reflect.Slice, reflect.Array:
		if a.Kind() == reflect.Slice && a.Len() > 0 && a.Type().Elem().Size() > 0 && a.Pointer() == b.Pointer() {
			return "[]"
		}
		for i := range min(a.Len(), b.Len()) {
			if path := shared(a.Index(i), b.Index(i)); path != "" {
				return "[i]" + path
			}
		}
	case reflect.Map:
		if !a.IsNil() && a.Pointer() == b.Pointer() {
			return "[]"
		}
		for k, v := range b.Seq2() {
			if other := a.MapIndex(k); other.IsValid() && shared(other, v) != "" {
				return "[k]" + shared(other, v)
			}
		}
	case reflect.Struct:
		for i := range a.NumField() {
			if path := shared(a.Field(i), b.Field(i)); path != "" {
				return "." + a.Type().Field(i).Name + path
			}
		}
	}
	return ""
}

func TestACopySharesOnlyWhatIsImmutable(t *testing.T) {
	sent := model.NewSample(true)
	copied := samples.Copy(sent, new(topoimpl.Copier))
	expect(t, "shared memory", shared(reflect.ValueOf(sent), reflect.ValueOf(copied)), ".Blob[]")
	copied.Blob = bytes.Clone(copied.Blob)
	expect(t, "other shared memory", shared(reflect.ValueOf(sent), reflect.ValueOf(copied)), "")
	if payments.Copy != nil || payments.Size != nil {
		t.Error("a UUID and an immutable decimal do not take the flat route")
	}
}

func TestSizeCountsWhatIsAssigned(t *testing.T) {
	large := strings.Repeat("x", 1000)
	for what, size := range map[string]int{
		"an immutable slice":      samples.Size(model.Sample{Blob: model.Blob(large)}),
		"strings in an array":     samples.Size(model.Sample{Lists: model.Lists{Grid: [][2]string{{"", large}}}}),
		"a string in a flat type": orders.Size(model.Order{Buyer: model.Customer{Email: model.EmailOf(large)}}),
		"a message":               orders.Size(model.Order{Changed: &fieldmaskpb.FieldMask{Paths: []string{large}}}),
	} {
		if size < len(large) || size > len(large)+50 {
			t.Errorf("%s of %d bytes counts as %d", what, len(large), size)
		}
	}
}

func TestMessages(t *testing.T) {
	for _, message := range []*fieldmaskpb.FieldMask{nil, {}, {Paths: []string{"items"}}} {
		sent := model.Order{Changed: message}
		decoded, err := decode(orders.Decode, encode(t, orders.Append, sent))
		must(t, err)
		for _, got := range []*fieldmaskpb.FieldMask{decoded.Changed, orders.Copy(sent, new(topoimpl.Copier)).Changed} {
			if (got == nil) != (message == nil) || !proto.Equal(got, message) {
				t.Errorf("got %#v, want %#v", got, message)
			}
			if got != nil && (got == message || len(got.Paths) > 0 && &got.Paths[0] == &message.Paths[0]) {
				t.Errorf("%v is shared", got)
			}
		}
	}
}
