package record

import (
	"encoding/binary"
	"reflect"
	"unicode/utf8"
	"unsafe"
)

// A plainType is the layout in memory of a scalar that has a short cut for the
// spellings that programs write. The short cut gives what [shape.parse] would,
// or declines and changes nothing; it never decides that text is wrong.
type plainType uint8

const (
	notPlain plainType = iota
	plainString
	plainBool
	plainInt32
	plainInt64
	plainFloat64
	plainZonedTime // with a Z at its end
	plainTime      // also with no zone
)

func (s *shape) plainType(o *Options) plainType {
	switch kind := s.typ.Kind(); {
	case s.kind == kindString:
		return plainString
	case s.kind == kindBool:
		return plainBool
	case s.kind == kindInt && kind == reflect.Int32:
		return plainInt32
	case s.kind == kindInt && kind == reflect.Int64:
		return plainInt64
	case s.kind == kindFloat && kind == reflect.Float64 && !o.DecimalComma:
		return plainFloat64
	case s.kind == kindTime && o.TimeLayout == "" && o.Location == nil:
		return plainTime
	case s.kind == kindTime && o.TimeLayout == "":
		return plainZonedTime
	}
	return notPlain
}

// A plainCell says which cell goes to which place in a struct.
type plainCell struct {
	plain  plainType
	cell   int
	offset uintptr
}

// setPlain stores cells in the struct at base, and returns how many it has
// stored before one that it declines.
func setPlain(plan []plainCell, cells []string, base unsafe.Pointer) int {
	for i, c := range plan {
		if c.cell >= len(cells) {
			return i
		}
		stored := false
		switch text, to := cells[c.cell], unsafe.Add(base, c.offset); c.plain {
		case plainString:
			stored = store(to, text, isASCII(text) || utf8.ValidString(text))
		case plainBool:
			stored = store(to, len(text) == len("true"), text == "true" || text == "false")
		case plainInt32:
			n, ok := plainInteger(text)
			stored = store(to, int32(n), ok && n == int64(int32(n)))
		case plainInt64:
			n, ok := plainInteger(text)
			stored = store(to, n, ok)
		case plainFloat64:
			f, ok := plainFloat(text)
			stored = store(to, f, ok)
		case plainTime, plainZonedTime:
			t, ok := plainUTC(text, c.plain == plainZonedTime)
			stored = store(to, t, ok)
		case notPlain:
		}
		if !stored {
			return i
		}
	}
	return len(plan)
}

// set stores the value of text at to, which must point to a value of the shape
// that gave p.
func (p plainType) set(text string, to unsafe.Pointer) bool {
	return setPlain([]plainCell{{plain: p}}, []string{text}, to) == 1
}

// isASCII is for short texts, on which [utf8.ValidString] is slow to start. It
// declines others.
func isASCII(text string) bool {
	b := unsafe.Slice(unsafe.StringData(text), len(text))
	if len(b) < 8 || len(b) > 16 {
		return false
	}
	return (binary.LittleEndian.Uint64(b)|binary.LittleEndian.Uint64(b[len(b)-8:]))&0x8080808080808080 == 0
}

func store[V any](to unsafe.Pointer, value V, ok bool) bool {
	if ok {
		*(*V)(to) = value
	}
	return ok
}

// addDigits appends the digits that start text to n, and counts them.
func addDigits(n int64, text string) (sum int64, count int) {
	for i := range len(text) {
		digit := text[i] - '0'
		if digit > 9 {
			return n, i
		}
		n = n*10 + int64(digit)
	}
	return n, len(text)
}

func plainInteger(text string) (int64, bool) {
	const safeDigits = 18
	sign := int64(1)
	if len(text) > 0 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	n, count := addDigits(0, text)
	return sign * n, count == len(text) && count > 0 && count <= safeDigits
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// plainFloat divides two numbers that a float64 holds exactly, so the result is
// rounded only once.
func plainFloat(text string) (float64, bool) {
	sign := 1.0
	if len(text) > 0 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	n, whole := addDigits(0, text)
	places := 0
	if text = text[whole:]; len(text) > 0 && text[0] == '.' {
		n, places = addDigits(n, text[1:])
		text = text[1+places:]
	}
	if text != "" || whole == 0 || whole+places >= len(powersOfTen) {
		return 0, false
	}
	return sign * float64(n) / powersOfTen[places], true
}
