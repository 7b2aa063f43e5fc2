package format

import (
	"encoding"
	"math/big"
	"net/netip"
	"testing"
)

// BenchmarkCodec encodes into a buffer with room, and decodes into values that own their data.
func BenchmarkCodec(b *testing.B) {
	flat := Flat{Name: "twelve bytes", ID: 1 << 40, Count: 7, Score: 0.5, Ok: true, Body: make([]byte, 32), Port: 80}
	words := []string{"in", "the", "beginning", "was", "the", "word"}
	benchmarkCodec(b, "scalars", Scalars{Ok: true, I64: -1, F64: 0.5})
	benchmarkCodec(b, "flat", flat)
	benchmarkCodec(b, "lists", Collections{Words: words, Path: make([]Point, 16), Flats: &[]Flat{flat, flat}})
	benchmarkCodec(b, "maps", Maps{Headers: map[string][]string{"accept": words[:2], "host": words[2:3], "via": words[3:]}})
	benchmarkCodec(b, "customs", Customs{Addr: netip.IPv6Loopback(), Big: big.NewInt(1 << 40)})
}

func benchmarkCodec[T encoding.BinaryAppender, P tuple[T]](b *testing.B, name string, v T) {
	encoded, err := v.AppendBinary(nil)
	if err != nil {
		b.Fatal(err)
	}
	run := func(op string, do func() error) {
		b.Run("tuple="+name+"/op="+op, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(encoded)))
			for b.Loop() {
				if err := do(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	var (
		buffer  []byte
		decoded T
	)
	run("encode", func() (err error) {
		buffer, err = v.AppendBinary(buffer[:0])
		return err
	})
	run("decode", func() error { return P(&decoded).UnmarshalBinary(encoded) })
}
