package checkpoint

import (
	"encoding/binary"

	"github.com/topoc-dev/topoc/internal/wire"
)

// Skip reads past one value.
func (t *Type) Skip(d *wire.Decoder) {
	switch t.Kind {
	case Bool:
		d.Bool(d.Uint8())
	case Time:
		d.Time()
	case String, Bytes, Custom:
		t.ReadBytes(d)
	case Struct:
		// Structs of empty structs can hold any number of them in no bytes.
		for i := 0; t.Size > 0 && i < len(t.Fields) && d.Err() == nil; i++ {
			t.Fields[i].Type.Skip(d)
		}
	case List, Map, Optional:
		for n, _ := t.ReadLen(d); n > 0 && d.Err() == nil; n-- {
			t.SkipToElem(d)
			t.Elem.Skip(d)
		}
	default:
		d.Next(t.Size)
	}
}

// readWord reads a value of at most 8 bytes, and extends its sign if it has one. A float keeps its bits.
func (t *Type) readWord(d *wire.Decoder) uint64 {
	var raw [8]byte
	copy(raw[:], d.Next(t.Size))
	word := binary.LittleEndian.Uint64(raw[:])
	if spare := 64 - 8*t.Size; t.Kind == Int || t.Kind == Enum {
		return uint64(int64(word<<spare) >> spare)
	}
	return word
}

// SkipToElem reads past the key or padding that comes with an element of t.
func (t *Type) SkipToElem(d *wire.Decoder) {
	if t.Kind == Map {
		t.Key.Skip(d)
	}
	if t.padded() {
		d.Padding()
	}
}

// padded reports whether t is a list or a map that has a zero byte for each element,
// because those take none.
func (t *Type) padded() bool {
	return (t.Kind == List || t.Kind == Map && t.Key.Size == 0) && t.Elem.Size == 0
}

// ReadLen reads the number of elements of a list, a map or an optional. It
// returns false for nil.
func (t *Type) ReadLen(d *wire.Decoder) (int, bool) {
	if t.Kind != Optional {
		return d.Count(max(1, t.Elem.Size))
	}
	if d.Present(t.Elem.Size) {
		return 1, true
	}
	return 0, false
}

// ReadBytes reads a string, bytes or a custom value without copying it. It
// returns false for nil.
func (t *Type) ReadBytes(d *wire.Decoder) ([]byte, bool) {
	n, ok := d.Count(1)
	if ok && t.Kind == String {
		n++ // a string has a plain length, which Count takes for one more than it means
	}
	return d.Next(n), ok || t.Kind == String
}
