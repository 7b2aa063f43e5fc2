package format

import (
	"bytes"
	"errors"
	"math/big"
	"net/netip"
	"reflect"
	"slices"
	"testing"
	"time"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

func TestRoundTrips(t *testing.T) {
	checkStream(t, Flat{}.topocFormatStream(), anyFlat)
	checkStream(t, Scalars{}.topocFormatStream(), anyScalars)
	checkStream(t, Moment{}.topocFormatStream(), anyMoment)
	checkStream(t, Collections{}.topocFormatStream(), anyCollections)
	checkStream(t, Maps{}.topocFormatStream(), anyMaps)
	checkStream(t, Customs{}.topocFormatStream(), anyCustoms)
}

func checkStream[T any, P tuple[T]](t *testing.T, s topoimpl.Stream[T], tuples *rapid.Generator[T]) {
	t.Run(s.Name+"/serialize", rapid.MakeCheck(func(t *rapid.T) { checkSerialize(t, s, tuples) }))
	t.Run(s.Name+"/truncate", rapid.MakeCheck(func(t *rapid.T) { checkTruncate[T, P](t, s, tuples) }))
	t.Run(s.Name+"/copy", rapid.MakeCheck(func(t *rapid.T) { checkCopy(t, s, tuples) }))
}

func encode[T any](t *rapid.T, s topoimpl.Stream[T], b []byte, v T) []byte {
	b, err := s.Append(v, b)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// Tuples follow one another in a frame, and are decoded over one another.
func checkSerialize[T any](t *rapid.T, s topoimpl.Stream[T], tuples *rapid.Generator[T]) {
	want := rapid.SliceOfN(tuples, 1, 3).Draw(t, "tuples")
	var frame []byte
	for _, v := range want {
		frame = encode(t, s, frame, v)
	}
	var d topoimpl.Decoder
	d.Reset(frame)
	var got []T
	var v T
	for range want {
		s.Decode(&v, &d)
		got = append(got, v)
	}
	if err := d.Finish(); err != nil {
		t.Fatal(err)
	}
	spoil(reflect.ValueOf(frame))
	if d := diff(want, got); d != "" {
		t.Fatalf("(-want +got):\n%s", d)
	}
}

func checkTruncate[T any, P tuple[T]](t *rapid.T, s topoimpl.Stream[T], tuples *rapid.Generator[T]) {
	b := encode(t, s, nil, tuples.Draw(t, "tuple"))
	receiver := tuples.Draw(t, "receiver")
	before := encode(t, s, nil, receiver)
	for _, bad := range [][]byte{b[:rapid.IntRange(0, len(b)-1).Draw(t, "length")], append(b, 0)} {
		if P(&receiver).UnmarshalBinary(bad) == nil {
			t.Fatalf("accepted %d bytes of %x", len(bad), b)
		}
		if !bytes.Equal(encode(t, s, nil, receiver), before) {
			t.Fatal("a failure changed the receiver")
		}
	}
}

func checkCopy[T any](t *rapid.T, s topoimpl.Stream[T], tuples *rapid.Generator[T]) {
	original := tuples.Draw(t, "tuple")
	want := encode(t, s, nil, original)
	copied := original
	if s.Copy != nil {
		var c topoimpl.Copier
		copied = s.Copy(original, &c)
		if _, err := c.Take(); err != nil {
			t.Fatal(err)
		}
	}
	if d := diff(original, copied); d != "" {
		t.Fatalf("(-original +copy):\n%s", d)
	}
	spoil(reflect.ValueOf(&original).Elem())
	if got := encode(t, s, nil, copied); !bytes.Equal(got, want) {
		t.Fatalf("changing the original changed the copy from %x to %x", want, got)
	}
}

// spoil changes all the memory that can be reached from v.
func spoil(v reflect.Value) {
	switch x := v.Interface().(type) {
	case []byte:
		for i := range x {
			x[i] ^= 0xff
		}
		return
	case label:
		spoil(reflect.ValueOf(x.text))
	}
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			spoil(v.Elem())
		}
	case reflect.Slice:
		for _, elem := range v.Seq2() {
			spoil(elem)
		}
	case reflect.Map:
		for _, elem := range v.Seq2() {
			spoil(elem)
		}
		v.Clear()
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				spoil(value)
			}
		}
	}
	if v.CanSet() {
		v.SetZero()
	}
}

func TestAppendingToDecodedBytesSpoilsNoNeighbor(t *testing.T) {
	want := []Flat{{Body: []byte("one")}, {Name: "two", Body: []byte("three")}}
	b, _ := Collections{Flats: &want}.MarshalBinary()
	var decoded Collections
	if err := decoded.UnmarshalBinary(b); err != nil {
		t.Fatal(err)
	}
	for _, got := range []Collections{decoded, decoded.topocFormatCopy(new(topoimpl.Copier))} {
		_ = append((*got.Flats)[0].Body, "!!!"...)
		if d := diff(want, *got.Flats); d != "" {
			t.Errorf("(-want +got):\n%s", d)
		}
	}
}

func TestCopierReportsSizeAndErrors(t *testing.T) {
	var c topoimpl.Copier
	bad := Customs{Big: big.NewInt(-1)}
	bad.topocFormatCopy(&c)
	if _, err := c.Take(); !errors.Is(err, errNegative) {
		t.Errorf("copying gave %v, want %v", err, errNegative)
	}
	if _, err := bad.MarshalBinary(); !errors.Is(err, errNegative) {
		t.Errorf("encoding gave %v, want %v", err, errNegative)
	}
	Customs{Ratio: &ratio{}, Labels: []label{{[]byte("abc")}}}.topocFormatCopy(&c)
	if size, err := c.Take(); size != 5 || err != nil {
		t.Errorf("Take() = %d, %v; want 5, nil", size, err)
	}
}

func TestSizeCountsMemoryOutsideTheTuple(t *testing.T) {
	const stringSize, sliceSize = int(unsafe.Sizeof("")), int(unsafe.Sizeof([]int16{}))
	c := Collections{Words: []string{"abc", "d"}, Grid: [][]int16{{1, 2, 3}}, Note: new("ef")}
	if got, want := c.topocFormatSize(), (2*stringSize+4)+(sliceSize+6)+(stringSize+2); got != want {
		t.Errorf("size %d, want %d", got, want)
	}
	m := Maps{Nested: map[uint64]map[string][]byte{1: {"k": make([]byte, 5000)}}}
	if got := m.topocFormatSize(); got < 5000 || got > 5300 {
		t.Errorf("size %d, want a little over 5000", got)
	}
	if got := (Maps{}).topocFormatSize(); got != 0 {
		t.Errorf("size %d for nil maps", got)
	}
}

func TestAllocations(t *testing.T) {
	flat := Flat{Name: "twelve bytes", Body: make([]byte, 32)}
	long := Flat{Name: string(make([]byte, 300)), Body: make([]byte, 20000)}
	moment := Moment{time.Now()}
	collections := Collections{Words: []string{"a"}, Note: new("b"), Flats: &[]Flat{flat}}
	customs := Customs{Addr: netip.IPv6Loopback(), Big: big.NewInt(0), Label: label{make([]byte, 200)}}
	encoded, _ := flat.MarshalBinary()
	frame := slices.Repeat(encoded, 4)
	buf := make([]byte, 0, 1024)
	var d topoimpl.Decoder
	var c topoimpl.Copier

	for name, test := range map[string]struct {
		most float64 // on average, rounded down
		run  func()
	}{
		"append flat":        {0, func() { _, _ = flat.AppendBinary(buf) }},
		"append time":        {0, func() { _, _ = moment.AppendBinary(buf) }},
		"append collections": {0, func() { _, _ = collections.AppendBinary(buf) }},
		"append customs":     {0, func() { _, _ = customs.AppendBinary(buf) }},
		"marshal":            {1, func() { _, _ = long.MarshalBinary() }},
		"unmarshal":          {1, func() { _ = new(Flat).UnmarshalBinary(encoded) }},
		"copy":               {0, func() { flat.topocFormatCopy(&c) }},
		"decode a frame": {0, func() {
			for d.Reset(frame); d.Len() > 0; {
				new(Flat).topocFormatDecode(&d)
			}
		}},
	} {
		if got := testing.AllocsPerRun(100, test.run); got > test.most {
			t.Errorf("%s: %v allocations, want at most %v", name, got, test.most)
		}
	}
}
