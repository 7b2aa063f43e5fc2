package format

import (
	"bytes"
	"encoding/json"
	"math"
	"math/big"
	"net/netip"
	"strings"
	"testing"
	"time"
)

// pin checks both directions of a vector. The format is frozen, so a vector never changes.
func pin[T any, P tuple[T]](t *testing.T, v T, vector string) {
	t.Helper()
	want := unhex(t, vector)
	if got, err := P(&v).MarshalBinary(); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%+v encodes as %x, %v; want %x", v, got, err, want)
	}
	var decoded T
	if err := P(&decoded).UnmarshalBinary(want); err != nil {
		t.Errorf("decoding %x: %v", want, err)
	}
	if d := diff(v, decoded); d != "" {
		t.Errorf("decoding %x (-want +got):\n%s", want, d)
	}
}

func TestScalarVectors(t *testing.T) {
	pin(t, Empty{}, "")
	pin(t, Scalars{
		Ok: true, I8: -2, I16: -3, I32: 0x01020304, I64: math.MinInt64,
		U8: 200, U16: 0xbeef, U32: 7, U64: math.MaxUint64,
		F32: 1.5, F64: math.Copysign(0, -1), Took: time.Second, Color: ColorBlue,
	}, `01 fe fdff 04030201 0000000000000080
		c8 efbe 07000000 ffffffffffffffff
		0000c03f 0000000000000080 00ca9a3b00000000 02000000`)
	pin(t, Scalars{Color: -1}, strings.Repeat("00", 51)+"ffffffff")
	pin(t, Flat{Name: "hi", ID: 1, Count: 2, Score: 0.5, Ok: true, Body: []byte{9}, Port: 443},
		"02 6869  0100000000000000 02000000 000000000000e03f 01  02 09  bb01")
	pin(t, Flat{Name: strings.Repeat("a", 128), Body: []byte{}},
		"8001"+strings.Repeat("61", 128)+strings.Repeat("00", 21)+"01 0000")
}

func TestTimeVectors(t *testing.T) {
	pin(t, Moment{time.Unix(0, 5).UTC()}, "00f791770e000000 05000000 00")
	pin(t, Moment{time.Unix(1, 0).In(time.FixedZone("", 0))}, "01f791770e000000 00000000 01 00")
	pin(t, Moment{time.Unix(0, 0).In(time.FixedZone("", -3600))}, "00f791770e000000 00000000 01 9f38")
	pin(t, Moment{time.Time{}.Add(-time.Nanosecond)}, "ffffffffffffffff ffc99a3b 00")
}

func TestCollectionVectors(t *testing.T) {
	pin(t, Collections{
		Words:    []string{"a", ""},
		Grid:     [][]int16{nil, {}, {5}},
		Path:     []Point{{X: 1, Y: 2}},
		Nothings: []Nothing{{}, {}},
		Note:     new("b"),
		Twice:    new(*[]byte),
		Person:   &Person{Age: 3, Name: "c"},
		Flats:    &[]Flat{},
	}, `03 0161 00
		04 00 01 020500
		02 000000000000f03f 0000000000000040
		03 00 00
		01 0162
		01 00
		01 0300 0163
		01 01`)
	pin(t, Maps{
		Headers: map[string][]string{"b": nil, "aa": {"x"}},
		Ranks:   map[int8]bool{1: false, -1: true},
		Flags:   map[bool]*float32{true: nil, false: new(float32(2))},
		Colors:  map[Color]Nothing{ColorDarkGreen: {}},
		Nested:  map[uint64]map[string][]byte{},
	}, `03 026161 020178 0162 00
		03 ff 01 01 00
		03 00 0100000040 01 00
		02 01000000
		01`)
}

func TestCustomVectors(t *testing.T) {
	pin(t, Customs{
		Addr:   netip.MustParseAddr("192.0.2.1"),
		Big:    big.NewInt(256),
		Ratio:  &ratio{1, 2},
		Label:  label{bytes.Repeat([]byte{7}, 127)},
		Labels: []label{{}},
		Bigs:   []*big.Int{nil, big.NewInt(0)},
	}, "05 c0000201  03 0100  03 0102  8001"+strings.Repeat("07", 127)+"02 01  03 00 01")
}

// A reader can supply a field that older bytes lack by appending zeros.
func TestZeroBytesAreTheZeroValue(t *testing.T) {
	pin(t, Flat{}, strings.Repeat("00", 25))
	pin(t, Moment{}, strings.Repeat("00", 13))
	pin(t, Collections{}, strings.Repeat("00", 8))
	pin(t, Maps{}, strings.Repeat("00", 5))

	got := Customs{Ratio: &ratio{}, Label: label{[]byte("old")}}
	if err := got.UnmarshalBinary(make([]byte, 6)); err != nil || diff(Customs{}, got) != "" {
		t.Errorf("got %+v, %v; want the zero value", got, err)
	}
}

func TestUTCTimesStayIdentical(t *testing.T) {
	for _, at := range []time.Time{{}, time.Unix(math.MaxInt64, 1).UTC(), time.Unix(math.MinInt64, 0).UTC()} {
		b, _ := Moment{at}.MarshalBinary()
		var got Moment
		if err := got.UnmarshalBinary(b); err != nil || got != (Moment{at}) {
			t.Errorf("%#v came back as %#v, %v", at, got.At, err)
		}
	}
}

func TestEnumText(t *testing.T) {
	const text = `{"dark_green":"blue"}`
	if got, err := json.Marshal(map[Color]Color{ColorDarkGreen: ColorBlue}); err != nil || string(got) != text {
		t.Errorf("got %s, %v; want %s", got, err, text)
	}
	var colors map[Color]Color
	if err := json.Unmarshal([]byte(text), &colors); err != nil || colors[ColorDarkGreen] != ColorBlue {
		t.Errorf("got %v, %v", colors, err)
	}
	for c, want := range map[Color]string{-1: "Color(-1)", 3: "Color(3)"} {
		if _, err := c.MarshalText(); err == nil || c.String() != want {
			t.Errorf("got %q, %v; want %q and an error", c, err, want)
		}
	}
	c := ColorBlue
	if err := c.UnmarshalText([]byte("Red")); err == nil || c != ColorBlue {
		t.Errorf("an unknown name gave %v, %v", c, err)
	}
}
