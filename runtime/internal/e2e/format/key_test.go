package format

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/zeebo/xxh3"
	"pgregory.net/rapid"

	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

// keys holds the generated keys by name. A topology does not export them.
var keys = func() map[string]topoimpl.Key[Keys] {
	hidden := reflect.ValueOf(NewFormat(nil)).Elem().FieldByName("components")
	byName := map[string]topoimpl.Key[Keys]{}
	for _, component := range reflect.NewAt(hidden.Type(), hidden.Addr().UnsafePointer()).Elem().Seq2() {
		for _, input := range component.FieldByName("Inputs").Seq2() {
			key := input.Elem().FieldByName("By").FieldByName("Key").Interface().(topoimpl.Key[Keys])
			byName[key.Name] = key
		}
	}
	return byName
}()

// encodeKey also checks that the shortcut, if there is one, hashes that encoding.
func encodeKey(t rapid.TB, name string, k Keys) []byte {
	t.Helper()
	b, err := keys[name].Append([]byte("x"), k)
	if err != nil {
		t.Fatal(err)
	}
	b = b[1:]
	if hash := keys[name].Hash; hash != nil && hash(k) != xxh3.Hash(b) {
		t.Fatalf("the key %s hashes %+v otherwise than its encoding %x", name, k, b)
	}
	return b
}

// The key encoding is frozen, so a vector never changes.
func TestKeyVectors(t *testing.T) {
	const nilKey = "ff006e696c00fe01"
	ann := Person{Age: 2, Name: "ann"}
	for _, test := range []struct {
		key   string
		tuple Keys
		want  string
	}{
		{"first", Keys{First: "ab"}, "6162"},
		{"raw", Keys{Raw: []byte("ab")}, "6162"},
		{"raw", Keys{}, ""},
		{"first, second", Keys{First: "ab", Second: "c"}, "02 6162 63"},
		{"first, second", Keys{First: "a", Second: "bc"}, "01 61 6263"},
		{"raw, second", Keys{Raw: []byte("ab"), Second: "c"}, "02 6162 63"},
		{"raw, second", Keys{Second: "c"}, "00 63"},
		{"raw, second", Keys{Raw: []byte{}, Second: "c"}, "00 63"},
		{"small", Keys{Small: -2}, "feffffffffffffff"},
		{"large", Keys{Large: -2}, "feffffffffffffff"},
		{"huge", Keys{Huge: 2}, "0200000000000000"},
		{"took", Keys{Took: 2}, "0200000000000000"},
		{"color", Keys{Color: ColorBlue}, "0200000000000000"},
		{"ok, large", Keys{Ok: true, Large: 2}, "0100000000000000 0200000000000000"},
		{"f32", Keys{F32: 1.5}, "000000000000f83f"},
		{"f64", Keys{F64: 1.5}, "000000000000f83f"},
		{"f64", Keys{F64: math.Copysign(0, -1)}, "0000000000000000"},
		{"f64", Keys{F64: math.Float64frombits(0xfff0000000000123)}, "000000000000f87f"},
		{"f32", Keys{F32: math.Float32frombits(0x7fc00123)}, "000000000000f87f"},
		{"at", Keys{At: time.Unix(-1, 3).UTC()}, "ffffffffffffffff 0300000000000000"},
		{"at", Keys{At: time.Unix(-1, 3).In(time.FixedZone("", 60))}, "ffffffffffffffff 0300000000000000"},
		{"person", Keys{Person: ann}, "0200000000000000 616e6e"},
		{"person.age, person.name", Keys{Person: ann}, "0200000000000000 616e6e"},
		{"person, first", Keys{Person: ann, First: "a"}, "0200000000000000 03 616e6e 61"},
		{"words", Keys{}, "00"},
		{"words", Keys{Words: []string{}}, "00"},
		{"words", Keys{Words: []string{"a", "b"}}, "02 0161 0162"},
		{"note", Keys{}, "00"},
		{"note", Keys{Note: new("a")}, "01 0161"},
		{"label", Keys{Label: label{[]byte("ab")}}, "6162"},
		{"label, second", Keys{Label: label{[]byte("ab")}, Second: "c"}, "02 6162 63"},
		{"big", Keys{Big: big.NewInt(0x6162)}, "6162"},
		{"big", Keys{Big: big.NewInt(0)}, ""},
		{"big", Keys{}, nilKey},
		{"big", Keys{Big: new(big.Int).SetBytes(unhex(t, nilKey))}, nilKey + nilKey},
		{"big, first", Keys{First: "a"}, "08" + nilKey + "61"},
		{"big, first", Keys{Big: big.NewInt(1), First: "a"}, "01 01 61"},
	} {
		if got, want := encodeKey(t, test.key, test.tuple), unhex(t, test.want); !bytes.Equal(got, want) {
			t.Errorf("the key %s of %+v is %x, want %x", test.key, test.tuple, got, want)
		}
		wantStoredHash(t, test.key, test.tuple, xxh3.Hash(unhex(t, test.want)))
	}
}

func TestHashVectors(t *testing.T) {
	for _, test := range []struct {
		key   string
		tuple Keys
		want  uint64
	}{
		{"first", Keys{}, 0x2d06800538d394c2},
		{"first", Keys{First: "abc"}, 0x78af5f94892f3950},
		{"large", Keys{Large: 1}, 0x2fbc593564db792e},
	} {
		if got := keys[test.key].Hash(test.tuple); got != test.want {
			t.Errorf("the key %s of %+v hashes to %#x, want %#x", test.key, test.tuple, got, test.want)
		}
	}
}

func TestKeysAreEqualExactlyWhenTheirEncodingsAre(t *testing.T) {
	// Few values, made of bytes that look like lengths, make near misses likely.
	text := rapid.StringOfN(rapid.RuneFrom([]rune{0, 1}), 0, 2, -1)
	number := orNil(rapid.Map(rapid.SampledFrom([]string{"", "\x01", topoimpl.NilKey, topoimpl.NilKey + topoimpl.NilKey}),
		func(s string) *big.Int { return new(big.Int).SetBytes([]byte(s)) }))
	anyKeys := rapid.Custom(func(t *rapid.T) Keys {
		return Keys{
			First: text.Draw(t, "first"), Second: text.Draw(t, "second"), Person: Person{Name: text.Draw(t, "name")},
			Words: listOf(text).Draw(t, "words"), Note: rapid.Ptr(text, true).Draw(t, "note"),
			Label: label{[]byte(text.Draw(t, "label"))}, Big: number.Draw(t, "big"),
		}
	})
	equal := map[string]func(a, b Keys) bool{
		"first, second": func(a, b Keys) bool { return a.First == b.First && a.Second == b.Second },
		"person, first": func(a, b Keys) bool { return a.Person == b.Person && a.First == b.First },
		"words":         func(a, b Keys) bool { return slices.Equal(a.Words, b.Words) },
		"note":          func(a, b Keys) bool { return reflect.DeepEqual(a.Note, b.Note) },
		"label, second": func(a, b Keys) bool { return bytes.Equal(a.Label.text, b.Label.text) && a.Second == b.Second },
		"big":           func(a, b Keys) bool { return a.Big.String() == b.Big.String() },
		"big, first":    func(a, b Keys) bool { return a.Big.String() == b.Big.String() && a.First == b.First },
	}
	rapid.Check(t, func(t *rapid.T) {
		tuples := rapid.SliceOfN(anyKeys, 8, 8).Draw(t, "tuples")
		for name, same := range equal {
			for i, a := range tuples {
				for _, b := range tuples[:i] {
					if x, y := encodeKey(t, name, a), encodeKey(t, name, b); bytes.Equal(x, y) != same(a, b) {
						t.Fatalf("the key %s is %x for %+v and %x for %+v", name, x, a, y, b)
					}
				}
			}
		}
	})
}

func TestEqualValuesMeetWhateverTheirTypes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, f, raw := rapid.Int8Min(0).Draw(t, "n"), rapid.Float32().Draw(t, "f"), anyBytes.Draw(t, "raw")
		k := Keys{
			Small: n, Large: int64(n), Huge: uint64(n), Took: time.Duration(n), Color: Color(n), F32: f, F64: float64(f),
			First: string(raw), Raw: raw, Label: label{raw}, Second: anyString.Draw(t, "second"),
			Person: rapid.Make[Person]().Draw(t, "person"),
		}
		for _, names := range [][]string{
			{"small", "large", "huge", "took", "color"},
			{"f32", "f64"},
			{"first", "raw", "label"},
			{"first, second", "raw, second", "label, second"},
			{"person", "person.age, person.name"},
		} {
			for _, name := range names[1:] {
				if !bytes.Equal(encodeKey(t, names[0], k), encodeKey(t, name, k)) {
					t.Fatalf("the keys %s and %s differ for %+v", names[0], name, k)
				}
			}
		}
	})
}

func TestKeyReportsTheSerializersError(t *testing.T) {
	if _, err := keys["big"].Append(nil, Keys{Big: big.NewInt(-1)}); !errors.Is(err, errNegative) {
		t.Errorf("got %v, want %v", err, errNegative)
	}
}

func TestKeysAllocateNothing(t *testing.T) {
	k := Keys{First: "a", Words: []string{"b"}, Label: label{[]byte("c")}, Big: big.NewInt(0)}
	buf := make([]byte, 0, 64)
	for name, key := range keys {
		allocs := testing.AllocsPerRun(10, func() {
			_, _ = key.Append(buf, k)
			if key.Hash != nil {
				key.Hash(k)
			}
		})
		if allocs > 0 {
			t.Errorf("the key %s makes %v allocations", name, allocs)
		}
	}
}
