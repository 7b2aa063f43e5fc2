package checkpoint

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/internal/wire"
)

// nilKey stands for a nil pointer of a custom type in a key's encoding.
const nilKey = "\xff\x00nil\x00\xfe\x01"

// appendKey reads a value, and appends the encoding that groupings hash, as generated
// code would have. isLast says that nothing follows the value in its key.
func (t *Type) appendKey(b []byte, d *wire.Decoder, isLast bool) []byte {
	switch t.Kind {
	case String, Bytes, Custom:
		return t.appendKeyBytes(b, d, isLast)
	case Struct:
		end := len(t.Fields)
		for end > 0 && (t.Size == 0 || t.Fields[end-1].Type.Size == 0) {
			end--
		}
		for i := 0; i < end && d.Err() == nil; i++ {
			b = t.Fields[i].Type.appendKey(b, d, isLast && i == end-1)
		}
		return b
	case List, Map, Optional:
		n, _ := t.ReadLen(d)
		for b = binary.AppendUvarint(b, uint64(n)); n > 0 && d.Err() == nil; n-- {
			t.SkipToElem(d)
			b = t.Elem.appendKey(b, d, false)
		}
		return b
	case Time:
		at := d.Time()
		return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b, uint64(at.Unix())), uint64(at.Nanosecond()))
	}
	return binary.LittleEndian.AppendUint64(b, t.keyWord(d))
}

func (t *Type) appendKeyBytes(b []byte, d *wire.Decoder, isLast bool) []byte {
	content, isPresent := t.ReadBytes(d)
	prefix := ""
	if strings.HasPrefix(t.goType, "*") && (!isPresent || bytes.HasPrefix(content, []byte(nilKey))) {
		prefix = nilKey
	}
	if !isLast {
		b = binary.AppendUvarint(b, uint64(len(prefix)+len(content)))
	}
	return append(append(b, prefix...), content...)
}

func (t *Type) keyWord(d *wire.Decoder) uint64 {
	word := t.readWord(d)
	if t.Kind == Float {
		f := math.Float64frombits(word)
		if t.Size == 4 {
			f = float64(math.Float32frombits(uint32(word)))
		}
		if f == 0 {
			return 0
		} else if math.IsNaN(f) {
			return 0x7ff8000000000000
		}
		return math.Float64bits(f)
	}
	return word
}

// holdsCustom reports whether a value can have a custom one in it.
func (t *Type) holdsCustom(seen map[*Type]bool) bool {
	if t == nil || seen[t] {
		return false
	}
	seen[t] = true
	return t.Kind == Custom || t.Elem.holdsCustom(seen) ||
		slices.ContainsFunc(t.Fields, func(f TypedField) bool { return f.Type.holdsCustom(seen) })
}
