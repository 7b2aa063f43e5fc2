package postgres

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/topoc-dev/topoc/runtime/connect/record"
)

var (
	errNotUTF8  = errors.New("the text is not UTF-8")
	errNUL      = errors.New("the text has a NUL")
	errNotDate  = errors.New("the time is not a midnight, and a date would lose its time of day")
	errRounded  = errors.New("the column's type would round the number, which numeric would not")
	errEmptyRow = errors.New("an array cannot have an empty row, as jsonb can")
)

// appendText appends a value as the server reads it under any DateStyle, IntervalStyle and TimeZone.
// It also returns an error for one that the server would alter, and leaves it to the server to refuse
// one that is out of range or malformed.
func appendText(dst []byte, node *record.Node, v record.Value, to family) ([]byte, error) {
	switch node.Kind {
	case record.KindBool:
		return strconv.AppendBool(dst, v.Bool()), nil
	case record.KindInt:
		return strconv.AppendInt(dst, v.Int(), 10), checkInteger(uint64(max(v.Int(), -v.Int())), to)
	case record.KindUint:
		return strconv.AppendUint(dst, v.Uint(), 10), checkInteger(v.Uint(), to)
	case record.KindFloat:
		if node.Bits == 32 && to != doubleFamily {
			return appendFloat(dst, v.Float(), 32), nil
		}
		return appendFloat(dst, v.Float(), 64), nil
	case record.KindTime:
		if to == dateFamily {
			return appendDate(dst, v.Time())
		}
		return appendTime(dst, v.Time()), nil
	case record.KindDuration:
		if to == intervalFamily {
			return appendInterval(dst, time.Duration(v.Int())), nil
		}
		return strconv.AppendInt(dst, v.Int(), 10), nil
	case record.KindBytes:
		raw, err := v.AppendText(nil)
		return appendBytea(dst, raw), err
	case record.KindString, record.KindText:
		text, err := v.AppendText(dst)
		if err != nil {
			return text, err
		}
		return text, checkText(text[len(dst):])
	default:
		return appendJSON(dst, node, v)
	}
}

// appendJSON writes a nil list or map as an empty one, as it does an array.
func appendJSON(dst []byte, node *record.Node, v record.Value) ([]byte, error) {
	switch {
	case node.Kind == record.KindList && v.Len() == 0:
		return append(dst, "[]"...), nil
	case node.Kind == record.KindMap && v.Len() == 0:
		return append(dst, "{}"...), nil
	}
	text, err := v.AppendText(dst)
	if err != nil {
		return text, err
	}
	// This escape stands for a byte that was not UTF-8. A true U+FFFD is written as it is.
	json, replacement := text[len(dst):], []byte(`\ufffd`)
	if bytes.Contains(json, replacement) && bytes.Contains(bytes.ReplaceAll(json, []byte(`\\`), nil), replacement) {
		return text, errNotUTF8
	}
	return text, nil
}

func appendArray(dst []byte, element *record.Node, list record.Value, to family) (_ []byte, misfit error) {
	dst = append(dst, '{')
	var text []byte
	for i := range list.Len() {
		if i > 0 {
			dst = append(dst, ',')
		}
		v, present := list.Index(i).Open()
		if isRow(element, to) {
			if !present || v.Len() == 0 { // the server refuses rows that differ in length, but may drop these
				dst, misfit = append(dst, "{}"...), errEmptyRow
				continue
			}
			var err error
			dst, err = appendArray(dst, &element.Children[0], v, to)
			misfit = cmp.Or(misfit, err)
			continue
		}
		if !present {
			dst = append(dst, "NULL"...)
			continue
		}
		var err error
		if text, err = appendText(text[:0], element, v, to); misfit == nil {
			misfit = err
		}
		dst = append(dst, '"')
		for _, b := range text {
			if b == '"' || b == '\\' {
				dst = append(dst, '\\')
			}
			dst = append(dst, b)
		}
		dst = append(dst, '"')
	}
	return append(dst, '}'), misfit
}

func appendBytea(dst, raw []byte) []byte { return hex.AppendEncode(append(dst, `\x`...), raw) }

func checkText(text []byte) error {
	switch {
	case !utf8.Valid(text):
		return errNotUTF8
	case bytes.IndexByte(text, 0) >= 0:
		return errNUL
	}
	return nil
}

func checkInteger(magnitude uint64, to family) error {
	const realDigits, doubleDigits = 24, 53
	digits := bits.Len64(magnitude) - bits.TrailingZeros64(magnitude)
	if to == realFamily && digits > realDigits || to == doubleFamily && digits > doubleDigits {
		return errRounded
	}
	return nil
}

func appendFloat(dst []byte, v float64, bits int) []byte {
	switch {
	case math.IsInf(v, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(v, -1):
		return append(dst, "-Infinity"...)
	case math.Abs(v) >= 1e-6 && math.Abs(v) < 1e21: // so that a whole number still fits if its column becomes an integer
		return strconv.AppendFloat(dst, v, 'f', -1, bits)
	}
	return strconv.AppendFloat(dst, v, 'g', -1, bits)
}

// appendDate takes a midnight of the time's own zone, or of UTC.
func appendDate(dst []byte, t time.Time) ([]byte, error) {
	for _, local := range []time.Time{t, t.UTC()} {
		if hour, minute, second := local.Clock(); hour == 0 && minute == 0 && second == 0 && local.Nanosecond() == 0 {
			year, month, day := local.Date()
			return appendTime(dst, time.Date(year, month, day, 0, 0, 0, 0, time.UTC)), nil
		}
	}
	return appendTime(dst, t), errNotDate
}

// appendTime drops what is below a microsecond, which the server would round, perhaps into the next day.
func appendTime(dst []byte, t time.Time) []byte {
	t = t.UTC()
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	zone := "+00"
	if year < 1 {
		year, zone = 1-year, "+00 BC"
	}
	if year > 9999 {
		dst = strconv.AppendInt(dst, int64(year/10000), 10)
	}
	dst = appendPair(appendPair(dst, year/100%100), year%100)
	dst = appendPair(append(appendPair(append(dst, '-'), int(month)), '-'), day)
	dst = appendPair(append(dst, ' '), hour)
	return append(appendMinutes(dst, minute, second, t.Nanosecond()/1000), zone...)
}

// appendInterval uses no days, which an interval does not take to be 24 hours.
func appendInterval(dst []byte, d time.Duration) []byte {
	if d = d.Truncate(time.Microsecond); d < 0 {
		dst, d = append(dst, '-'), -d
	}
	dst = strconv.AppendInt(dst, int64(d/time.Hour), 10)
	return appendMinutes(dst, int(d/time.Minute%60), int(d/time.Second%60), int(d%time.Second/time.Microsecond))
}

func appendMinutes(dst []byte, minutes, seconds, micros int) []byte {
	dst = appendPair(append(appendPair(append(dst, ':'), minutes), ':'), seconds)
	if micros == 0 {
		return dst
	}
	return appendPair(appendPair(appendPair(append(dst, '.'), micros/10000), micros/100%100), micros%100)
}

func appendPair(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }
