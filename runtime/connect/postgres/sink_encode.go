package postgres

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/topoc-dev/topoc/runtime/connect/record"
)

var (
	errNotUTF8 = errors.New("the text is not UTF-8")
	errNUL     = errors.New("the text has a NUL")
	errNotDate = errors.New("the time is not a midnight, and a date would lose its time of day")
	errRounded = errors.New("the column's type would round the number")
)

// An encoder writes tuples in COPY's text format. What it writes means the same under any
// DateStyle, IntervalStyle and TimeZone.
type encoder[T any] struct {
	rows   *record.Rows[T]
	fields []field

	tuple  T // here, since an argument whose address is taken would be allocated
	values []any
}

// appendRow appends the row even if a value does not fit its column, to show what is refused.
// It appends none if a type's own marshalling fails.
func (e *encoder[T]) appendRow(dst []byte, tuple T) (_ []byte, misfit error) {
	var err error
	e.tuple = tuple
	if e.values, err = e.rows.Values(e.values[:0], &e.tuple); err != nil {
		return dst, err
	}
	for i, value := range e.values {
		if value == nil {
			dst = append(dst, nullCell+"\t"...)
			continue
		}
		start := len(dst)
		if dst, err = e.appendField(dst, i, value); err != nil && misfit == nil {
			misfit = fmt.Errorf("field %s: %w", e.fields[i].Name, err)
		}
		if e.fields[i].mayNeedEscapes {
			dst = escapeFrom(dst, start)
		}
		dst = append(dst, '\t')
	}
	dst[len(dst)-1] = '\n'
	return dst, misfit
}

func (e *encoder[T]) appendField(dst []byte, i int, value any) (_ []byte, err error) {
	column, start := e.fields[i].column, len(dst)
	switch value := value.(type) {
	case []any:
		if column.isArray {
			return appendArray(dst, value, column.family)
		}
	case json.RawMessage:
		if string(value) != "null" { // which may be a nil map
			return append(dst, value...), checkJSON(value)
		}
	default:
		return appendScalar(dst, value, column.family)
	}
	if dst, err = e.rows.AppendJSON(dst, &e.tuple, i); err != nil {
		return dst, err
	}
	return dst, checkJSON(dst[start:])
}

// checkJSON finds the escape that stands for a byte that was not UTF-8. A true U+FFFD has none.
func checkJSON(text []byte) error {
	replacement := []byte(`\ufffd`)
	if bytes.Contains(text, replacement) && bytes.Contains(bytes.ReplaceAll(text, []byte(`\\`), nil), replacement) {
		return errNotUTF8
	}
	return nil
}

func appendArray(dst []byte, list []any, to family) (_ []byte, misfit error) {
	dst = append(dst, '{')
	var room [64]byte
	for i, value := range list {
		if i > 0 {
			dst = append(dst, ',')
		}
		if value == nil {
			dst = append(dst, "NULL"...)
			continue
		}
		text, err := appendScalar(room[:0], value, to)
		if misfit == nil {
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

// appendScalar returns an error for a value that the server would alter, and leaves it to the server
// to refuse one that is out of range or malformed.
func appendScalar(dst []byte, value any, to family) ([]byte, error) {
	switch v := value.(type) {
	case string:
		return append(dst, v...), checkText(v)
	case int64:
		return strconv.AppendInt(dst, v, 10), checkInteger(uint64(max(v, -v)), to)
	case uint64:
		return strconv.AppendUint(dst, v, 10), checkInteger(v, to)
	case float64:
		return appendFloat(dst, v, 64), checkFloat(v, to)
	case float32:
		if to == doubleFamily {
			return appendFloat(dst, float64(v), 64), nil
		}
		return appendFloat(dst, float64(v), 32), nil
	case bool:
		return strconv.AppendBool(dst, v), nil
	case time.Time:
		if to == dateFamily {
			return appendDate(dst, v)
		}
		return appendTime(dst, v), nil
	case time.Duration:
		if to == intervalFamily {
			return appendInterval(dst, v), nil
		}
		return strconv.AppendInt(dst, int64(v), 10), nil
	case []byte:
		return hex.AppendEncode(append(dst, `\x`...), v), nil
	}
	return dst, errors.New("the value's type has no form in PostgreSQL")
}

func checkText(text string) error {
	switch {
	case !utf8.ValidString(text):
		return errNotUTF8
	case strings.IndexByte(text, 0) >= 0:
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

// checkFloat lets a real take the numbers that it holds exactly, and those that it prints as they were, such as 0.1.
func checkFloat(v float64, to family) error {
	if to != realFamily || math.IsNaN(v) || float64(float32(v)) == v {
		return nil
	}
	if strconv.FormatFloat(float64(float32(v)), 'e', -1, 32) != strconv.FormatFloat(v, 'e', -1, 64) {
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
