package checkpoint

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/internal/wire"
)

// A rewriter appends the values of src to dst in other types.
type rewriter struct {
	d        wire.Decoder
	src, dst []byte
	// renamed has today's name of each component that has a new one.
	renamed map[string]string
	// spans is a stack of the fields or map entries in dst that wait to be put in order.
	spans []span
}

type span struct{ start, end int }

func rewrite(s Section, key, value *conversion, renamed map[string]string) ([]byte, error) {
	r := rewriter{src: s.Data, dst: make([]byte, 0, len(s.Data)+len(s.Data)/2), renamed: renamed}
	r.d.Reset(s.Data)
	if s.Kind == Value {
		r.convert(value)
	} else {
		for n := s.Count; n > 0 && r.d.Err() == nil; n-- {
			r.convert(key)
			r.convert(value)
		}
	}
	return r.dst, r.d.Finish()
}

// convert returns false for a member of an enum that is dropped, and then writes zero.
func (r *rewriter) convert(c *conversion) (kept bool) {
	switch {
	case r.d.Err() != nil:
	case !c.rewrites:
		start := len(r.src) - r.d.Len()
		c.from.Skip(&r.d)
		r.dst = append(r.dst, r.src[start:len(r.src)-r.d.Len()]...)
	case c.method == byWidening:
		r.widen(c.from, c.to)
	case c.method == byMembers:
		return r.member(c)
	case c.method == byFields:
		r.fields(c)
	case c.method == byRounding:
		r.roundSum()
	case c.method == byRelabeling:
		stored, _ := c.from.ReadBytes(&r.d)
		origin := relabel(string(stored), r.renamed)
		r.dst = append(binary.AppendUvarint(r.dst, uint64(len(origin))), origin...)
	case c.to.Kind == Optional:
		r.optional(c)
	default:
		r.elements(c)
	}
	return true
}

func (r *rewriter) widen(from, to *Type) {
	bits := from.readWord(&r.d)
	switch {
	case from.Kind == Float:
		bits = math.Float64bits(float64(math.Float32frombits(uint32(bits))))
	case to.Kind == Float && to.Size == 4:
		bits = uint64(math.Float32bits(float32(int64(bits))))
	case to.Kind == Float:
		bits = math.Float64bits(float64(int64(bits)))
	}
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], bits)
	r.dst = append(r.dst, word[:to.Size]...)
}

func (r *rewriter) member(c *conversion) (kept bool) {
	n := r.d.Uint32()
	switch {
	case uint64(n) < uint64(len(c.now)):
		n, kept = uint32(max(c.now[n], 0)), c.now[n] >= 0
	case uint64(n) < uint64(len(c.stored)):
		n, kept = n|1<<31, true // it was no member, and must not pass for the one that has its number now
	default:
		kept = true
	}
	r.dst = binary.LittleEndian.AppendUint32(r.dst, n)
	return kept
}

// roundSum turns a number of 128 bits into the usual part of a sum of floats, which has no huge one.
func (r *rewriter) roundSum() {
	low, high := r.d.Uint64(), int64(r.d.Uint64())
	// Taking low as signed keeps a small negative sum exact.
	sum := float64(high+int64(low>>63))*0x1p64 + float64(int64(low))
	r.dst = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(r.dst, math.Float64bits(sum)), 0)
}

func (r *rewriter) fields(c *conversion) {
	start, first := len(r.dst), len(r.spans)
	for i, field := range c.from.Fields {
		at := len(r.dst)
		if c.loses(i) {
			field.Type.Skip(&r.d)
		} else {
			r.convert(c.fields[i])
		}
		r.spans = append(r.spans, span{at, len(r.dst)})
	}
	end := len(r.dst)
	for j, i := range c.stored {
		switch {
		case i >= 0 && !c.loses(i):
			r.repeat(r.spans[first+i])
		case c.fills[j] != nil:
			r.dst = append(r.dst, c.fills[j]...)
		default:
			r.zero(c.to.Fields[j].Type)
		}
	}
	r.dst, r.spans = slices.Delete(r.dst, start, end), r.spans[:first]
}

// zero writes an array in full, as generated code does, since a key's hash depends on its elements.
func (r *rewriter) zero(t *Type) {
	switch {
	case t.isArray:
		r.dst = binary.AppendUvarint(r.dst, uint64(t.length)+1)
		for range t.length {
			if t.Kind == Bytes || t.padded() {
				r.dst = append(r.dst, 0)
			} else {
				r.zero(t.Elem)
			}
		}
	case t.Kind == Struct && t.Size > 0:
		for _, f := range t.Fields {
			r.zero(f.Type)
		}
	default:
		r.dst = append(r.dst, make([]byte, t.Size)...)
	}
}

func (r *rewriter) repeat(s span) { r.dst = append(r.dst, r.dst[s.start:s.end]...) }

func (r *rewriter) optional(c *conversion) {
	start := len(r.dst)
	if c.method == byWrapping || r.d.Present(c.from.Elem.Size) {
		if r.dst = append(r.dst, 1); r.convert(c.elem) {
			return
		}
	}
	r.dst = append(r.dst[:start], 0)
}

// elements converts a list or a map. It leaves out an element or a key that is dropped, except from an array.
func (r *rewriter) elements(c *conversion) {
	n, ok := c.from.ReadLen(&r.d)
	if !ok {
		r.dst = append(r.dst, 0)
		return
	}
	// Wider integers keep their order.
	sorts := c.key != nil && c.key.rewrites && c.to.Key.Kind != Int && c.to.Key.Kind != Uint
	start, first, count := len(r.dst), len(r.spans), uint64(1)
	for ; n > 0 && r.d.Err() == nil; n-- {
		at := len(r.dst)
		if !r.element(c) && !c.to.isArray {
			r.dst = r.dst[:at]
		} else if count++; sorts {
			r.spans = append(r.spans, span{at, len(r.dst)})
		}
	}
	if sorts && r.d.Err() == nil {
		r.sortByKey(c.to.Key, start, r.spans[first:])
	}
	var prefix [binary.MaxVarintLen64]byte
	r.dst, r.spans = slices.Insert(r.dst, start, binary.AppendUvarint(prefix[:0], count)...), r.spans[:first]
}

func (r *rewriter) element(c *conversion) (kept bool) {
	if c.from.padded() {
		r.d.Padding()
	}
	if c.to.padded() {
		r.dst = append(r.dst, 0)
	}
	if c.key != nil {
		kept = r.convert(c.key)
		r.convert(c.elem)
		return kept
	}
	return r.convert(c.elem)
}

// sortByKey puts the entries of a map, which fill dst from start on, in the order of their keys.
func (r *rewriter) sortByKey(key *Type, start int, entries []span) {
	member := func(s span) int32 { return int32(binary.LittleEndian.Uint32(r.dst[s.start:])) }
	slices.SortFunc(entries, func(a, b span) int {
		if key.Kind == Enum {
			return cmp.Compare(member(a), member(b))
		}
		// No key's bytes are the start of another's, so the values after them change no order.
		return bytes.Compare(r.dst[a.start:a.end], r.dst[b.start:b.end])
	})
	end := len(r.dst)
	for _, entry := range entries {
		r.repeat(entry)
	}
	r.dst = slices.Delete(r.dst, start, end)
}

// relabel gives the components in an origin their new names, so that a stored tuple still ties
// with those to come as it should. An origin starts with its source, may name a bolt
// that has reordered the split after a byte 0xff, and ends with its sender. Each may be missing.
func relabel(origin string, renamed map[string]string) string {
	parts := strings.Split(origin, "\x00")
	for i, part := range parts {
		name, isReorderer := strings.CutPrefix(part, "\xff")
		if now, ok := renamed[name]; ok && (i == 0 || i == len(parts)-1 || isReorderer && i >= 3) {
			parts[i] = strings.TrimSuffix(part, name) + now
		}
	}
	return strings.Join(parts, "\x00")
}
