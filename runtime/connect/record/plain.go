package record

import (
	"reflect"
	"time"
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

// set stores the value of text at to, which must point to a value of the shape
// that gave p.
func (p plainType) set(text string, to unsafe.Pointer) bool {
	switch p {
	case plainString:
		return store(to, text, utf8.ValidString(text))
	case plainBool:
		return store(to, text == "true", text == "true" || text == "false")
	case plainInt32:
		n, ok := plainInteger(text)
		return store(to, int32(n), ok && n == int64(int32(n)))
	case plainInt64:
		n, ok := plainInteger(text)
		return store(to, n, ok)
	case plainFloat64:
		f, ok := plainFloat(text)
		return store(to, f, ok)
	case plainTime, plainZonedTime:
		t, ok := plainUTC(text, p == plainZonedTime)
		return store(to, t, ok)
	}
	return false
}

func store[V any](to unsafe.Pointer, value V, ok bool) bool {
	if ok {
		*(*V)(to) = value
	}
	return ok
}

// addDigits appends the digits that start text to n, and counts them.
func addDigits(n int64, text string) (sum int64, count int) {
	for ; count < len(text) && text[count]-'0' <= 9; count++ {
		n = n*10 + int64(text[count]-'0')
	}
	return n, count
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

// plainUTC reads 2024-02-13T10:00:00.5Z, with a space for the T too, and with
// no fraction or no Z.
func plainUTC(text string, needsZone bool) (time.Time, bool) {
	const clockEnd = len(time.DateTime)
	if len(text) < clockEnd || text[4] != '-' || text[7] != '-' || text[10] != 'T' && text[10] != ' ' || text[13] != ':' || text[16] != ':' {
		return time.Time{}, false
	}
	century, year, month, day := twoDigits(text, 0), twoDigits(text, 2), twoDigits(text, 5), twoDigits(text, 8)
	hour, minute, second := twoDigits(text, 11), twoDigits(text, 14), twoDigits(text, 17)
	if century|year|hour|minute|second < 0 || month < 1 || month > 12 || day < 1 || hour > 23 || minute > 59 || second > 59 {
		return time.Time{}, false
	}
	rest, nanos := text[clockEnd:], 0
	if len(rest) > 0 && rest[0] == '.' {
		n, places := addDigits(0, rest[1:])
		if places == 0 || places > 9 {
			return time.Time{}, false
		}
		rest, nanos = rest[1+places:], int(n)*int(powersOfTen[9-places])
	}
	if rest != "Z" && (rest != "" || needsZone) {
		return time.Time{}, false
	}
	t := time.Date(century*100+year, time.Month(month), day, hour, minute, second, nanos, time.UTC)
	return t, day <= 28 || t.Day() == day
}

// twoDigits returns the number at text[i:i+2], or -1.
func twoDigits(text string, i int) int {
	tens, ones := text[i]-'0', text[i+1]-'0'
	if tens > 9 || ones > 9 {
		return -1
	}
	return int(tens)*10 + int(ones)
}
