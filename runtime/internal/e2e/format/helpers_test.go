package format

import (
	"encoding/hex"
	"flag"
	"math"
	"math/big"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// A seed given on the command line is parsed later, and wins.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A tuple is a pointer to a generated stream type.
type tuple[T any] interface {
	*T
	MarshalBinary() ([]byte, error)
	UnmarshalBinary([]byte) error
}

func unhex(t testing.TB, s string) []byte {
	t.Helper()
	b, err := hex.DecodeString(strings.Join(strings.Fields(s), ""))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// diff tells nil from empty, and compares floats by their bits and times by
// instant and offset.
func diff[T any](want, got T) string {
	return cmp.Diff(want, got,
		cmp.AllowUnexported(ratio{}, label{}),
		cmpopts.EquateComparable(netip.Addr{}, page{}),
		cmp.Comparer(func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }),
		cmp.Comparer(func(a, b label) bool { return string(a.text) == string(b.text) }),
		cmp.Comparer(func(a, b *big.Int) bool { return a == b || a != nil && b != nil && a.Cmp(b) == 0 }),
		cmp.Comparer(func(a, b time.Time) bool {
			_, x := a.Zone()
			_, y := b.Zone()
			return a.Equal(b) && x == y && (a.Location() == time.UTC) == (b.Location() == time.UTC)
		}),
	)
}

func orNil[T any](g *rapid.Generator[T]) *rapid.Generator[T] {
	var zero T
	return rapid.OneOf(rapid.Just(zero), g, g)
}

func listOf[E any](g *rapid.Generator[E]) *rapid.Generator[[]E] {
	return orNil(rapid.SliceOfN(g, 0, 4))
}

func mapOf[K comparable, V any](k *rapid.Generator[K], v *rapid.Generator[V]) *rapid.Generator[map[K]V] {
	return orNil(rapid.MapOfN(k, v, 0, 4))
}

var (
	// The sizes straddle a one-byte length, and the largest value that shares a chunk.
	anyBytes = orNil(rapid.OneOf(
		rapid.SliceOfN(rapid.Byte(), 0, 4), rapid.SliceOfN(rapid.Byte(), 125, 130), rapid.SliceOfN(rapid.Byte(), 254, 258),
	))
	anyString = rapid.Map(anyBytes, func(b []byte) string { return string(b) })
	anyLabel  = rapid.Map(anyBytes, func(b []byte) label { return label{b} })
	anyBig    = orNil(rapid.Map(anyBytes, func(b []byte) *big.Int { return new(big.Int).SetBytes(b) }))

	anyFlat = rapid.Custom(func(t *rapid.T) Flat {
		f := rapid.Make[Flat]().Draw(t, "numbers")
		f.Name, f.Body = anyString.Draw(t, "name"), anyBytes.Draw(t, "body")
		return f
	})
	anyScalars = rapid.Custom(func(t *rapid.T) Scalars {
		s := rapid.Make[Scalars]().Draw(t, "numbers")
		s.F64 = math.Float64frombits(rapid.Uint64().Draw(t, "bits"))
		return s
	})
	anyMoment = rapid.Custom(func(t *rapid.T) Moment {
		at := time.Unix(rapid.Int64().Draw(t, "seconds"), rapid.Int64Range(0, 1e9-1).Draw(t, "nanos"))
		zones := []*time.Location{time.UTC, time.Local, time.FixedZone("odd", rapid.Int().Draw(t, "offset"))}
		return Moment{at.In(rapid.SampledFrom(zones).Draw(t, "zone"))}
	})
	anyCollections = rapid.Custom(func(t *rapid.T) Collections {
		return Collections{
			Words:    listOf(anyString).Draw(t, "words"),
			Grid:     listOf(listOf(rapid.Int16())).Draw(t, "grid"),
			Path:     listOf(rapid.Make[Point]()).Draw(t, "path"),
			Nothings: listOf(rapid.Just(Nothing{})).Draw(t, "nothings"),
			Note:     rapid.Ptr(anyString, true).Draw(t, "note"),
			Twice:    rapid.Ptr(rapid.Ptr(anyBytes, true), true).Draw(t, "twice"),
			Person:   rapid.Make[*Person]().Draw(t, "person"),
			Flats:    rapid.Ptr(listOf(anyFlat), true).Draw(t, "flats"),
		}
	})
	anyMaps = rapid.Custom(func(t *rapid.T) Maps {
		return Maps{
			Headers: mapOf(anyString, listOf(anyString)).Draw(t, "headers"),
			Ranks:   mapOf(rapid.Int8(), rapid.Bool()).Draw(t, "ranks"),
			Flags:   mapOf(rapid.Bool(), rapid.Ptr(rapid.Float32(), true)).Draw(t, "flags"),
			Colors:  mapOf(rapid.Make[Color](), rapid.Just(Nothing{})).Draw(t, "colors"),
			Nested:  mapOf(rapid.Uint64(), mapOf(anyString, anyBytes)).Draw(t, "nested"),
		}
	})
	anyCustoms = rapid.Custom(func(t *rapid.T) Customs {
		return Customs{
			Addr:   orNil(rapid.Map(rapid.Make[[16]byte](), netip.AddrFrom16)).Draw(t, "addr"),
			Big:    anyBig.Draw(t, "big"),
			Ratio:  orNil(rapid.Map(rapid.Byte(), func(b byte) *ratio { return &ratio{b, ^b} })).Draw(t, "ratio"),
			Label:  anyLabel.Draw(t, "label"),
			Labels: listOf(anyLabel).Draw(t, "labels"),
			Bigs:   listOf(anyBig).Draw(t, "bigs"),
		}
	})
)
