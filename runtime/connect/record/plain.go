package record

import (
	"math/bits"
	"reflect"
	"unicode/utf8"
	"unsafe"
)

// A shortCut reads the spellings that programs write for a scalar, and stores the
// value at to. It gives what [shape.parse] would, or declines and changes nothing;
// it never decides that text is wrong.
type shortCut func(text string, to unsafe.Pointer) bool

func (s *shape) findShortCut(o *Options) shortCut {
	switch kind := s.typ.Kind(); {
	case s.kind == kindString && o.CheckedUTF8:
		return setString
	case s.kind == kindString:
		return setValidString
	case s.kind == kindBool:
		return setBool
	case s.kind == kindInt && kind == reflect.Int32:
		return setInt32
	case s.kind == kindInt && (kind == reflect.Int64 || kind == reflect.Int && bits.UintSize == 64):
		return setInt64
	case s.kind == kindFloat && kind == reflect.Float64 && !o.DecimalComma:
		return setFloat64
	case s.kind == kindTime && o.TimeLayout == "" && o.Location == nil:
		return setUTC
	case s.kind == kindTime && o.TimeLayout == "":
		return setZonedUTC
	}
	return decline
}

func decline(string, unsafe.Pointer) bool { return false }

func store[V any](to unsafe.Pointer, value V, ok bool) bool {
	if ok {
		*(*V)(to) = value
	}
	return ok
}

func setString(text string, to unsafe.Pointer) bool { return store(to, text, true) }

func setValidString(text string, to unsafe.Pointer) bool {
	return store(to, text, utf8.ValidString(text))
}

func setBool(text string, to unsafe.Pointer) bool {
	return store(to, len(text) == len("true"), text == "true" || text == "false")
}
