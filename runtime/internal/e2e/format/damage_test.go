package format

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/topoc-dev/topoc/internal/wire"
)

func TestDamagedInput(t *testing.T) {
	zeros := func(n int) string { return strings.Repeat("00", n) }
	for name, test := range map[string]struct {
		into  encoding.BinaryUnmarshaler
		input string
		want  error
	}{
		"nothing":              {new(Flat), "", wire.ErrShort},
		"extra byte":           {new(Empty), "00", wire.ErrTrailing},
		"long string":          {new(Flat), "ffffffffffffffffff01" + zeros(24), wire.ErrShort},
		"padded length":        {new(Flat), "8000" + zeros(24), wire.ErrVarint},
		"length over 64 bits":  {new(Flat), "ffffffffffffffffff02" + zeros(24), wire.ErrVarint},
		"boolean in a run":     {new(Scalars), "02" + zeros(54), wire.ErrBool},
		"optional marker":      {new(Collections), zeros(4) + "02" + zeros(4), wire.ErrBool},
		"padding":              {new(Collections), zeros(3) + "0201" + zeros(4), wire.ErrPadding},
		"endless empty list":   {new(Collections), zeros(3) + "ffffffff07" + zeros(4), wire.ErrShort},
		"a second of nanos":    {new(Moment), zeros(8) + "00ca9a3b 00", wire.ErrTime},
		"zone marker":          {new(Moment), zeros(12) + "02", wire.ErrBool},
		"repeated key":         {new(Maps), "03 016100 016100" + zeros(4), wire.ErrKeyOrder},
		"keys in byte order":   {new(Maps), "00 03 0100 ff00" + zeros(3), wire.ErrKeyOrder},
		"true before false":    {new(Maps), "0000 03 0100 0000" + zeros(2), wire.ErrKeyOrder},
		"custom past the end":  {new(Customs), "09" + zeros(5), wire.ErrShort},
		"many absent and huge": {new(Pages), "8108" + zeros(1024), wire.ErrTooLarge},
	} {
		if err := test.into.UnmarshalBinary(unhex(t, test.input)); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}

func TestPanicInUsersDecoderIsAnError(t *testing.T) {
	err := new(Customs).UnmarshalBinary(unhex(t, "00 00 0207 00 00 00"))
	if _, ok := errors.AsType[runtime.Error](err); !ok || !strings.Contains(err.Error(), "decoding Customs: deserializing Ratio: panic") {
		t.Errorf("got %v", err)
	}
}

func TestAllocationIsInProportionToTheInput(t *testing.T) {
	const n = 100_000
	count := binary.AppendUvarint(nil, n+1)
	ones := bytes.Repeat([]byte{1}, n+100)
	for name, test := range map[string]struct {
		into    encoding.BinaryUnmarshaler
		input   []byte
		perByte int
	}{
		"nested counts":         {new(Deep), slices.Concat(bytes.Repeat(count, 8), ones), 32},
		"map count":             {new(Maps), slices.Concat(count, ones, ones), 32},
		"huge elements":         {new(Pages), slices.Concat(count, ones), 128},
		"huge, absent elements": {new(Pages), slices.Concat(count, make([]byte, n)), 512},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := test.into.UnmarshalBinary(test.input)
		runtime.ReadMemStats(&after)
		if got := after.TotalAlloc - before.TotalAlloc; err == nil || got > uint64(test.perByte*len(test.input)) {
			t.Errorf("%s: %d bytes allocated for %d of input, error %v", name, got, len(test.input), err)
		}
	}
}

func FuzzFlat(f *testing.F)        { fuzzDecoder(f, anyFlat, true) }
func FuzzMoment(f *testing.F)      { fuzzDecoder(f, anyMoment, true) }
func FuzzCollections(f *testing.F) { fuzzDecoder(f, anyCollections, true) }
func FuzzMaps(f *testing.F)        { fuzzDecoder(f, anyMaps, true) }
func FuzzCustoms(f *testing.F)     { fuzzDecoder(f, anyCustoms, false) }

// fuzzDecoder checks that whatever decodes can be encoded again, and if the
// type is canonical, as it is without custom types, to the very same bytes.
func fuzzDecoder[T any, P tuple[T]](f *testing.F, seeds *rapid.Generator[T], canonical bool) {
	for i := range 8 {
		b, err := P(new(seeds.Example(i))).MarshalBinary()
		if err != nil {
			f.Fatal(err)
		}
		f.Add(b)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		v := P(new(T))
		if v.UnmarshalBinary(input) != nil {
			return
		}
		if again, err := v.MarshalBinary(); err != nil || canonical && !bytes.Equal(again, input) {
			t.Fatalf("%x came back as %x, %v", input, again, err)
		}
	})
}
