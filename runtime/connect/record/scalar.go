package record

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

var errNoValue = errors.New("there is no value; declare the field optional (*T) to allow that")

// parse sets v, a scalar, from its text.
func (s *shape) parse(text string, v reflect.Value, o *Options) error {
	switch s.kind {
	case kindString:
		v.SetString(text)
		return nil
	case kindText:
		return s.parseText(text, v)
	}
	if text = strings.TrimSpace(text); text == "" && s.kind != kindBytes {
		return errNoValue
	}
	switch s.kind {
	case kindBool:
		return parseBool(text, v)
	case kindInt, kindUint:
		return parseInteger(text, v, o)
	case kindFloat:
		return parseFloat(text, v, o)
	case kindTime:
		t, err := parseTime(text, o)
		*v.Addr().Interface().(*time.Time) = t
		return err
	case kindDuration:
		d, err := parseDuration(text)
		v.SetInt(int64(d))
		return err
	default:
		return parseBytes(text, v)
	}
}

// isAbsent reports whether text stands for nil in an optional of this shape.
func (s *shape) isAbsent(text string) bool {
	if s.kind == kindString {
		return text == ""
	}
	text = strings.TrimSpace(text)
	couldBeValue := s.kind == kindBytes || s.kind == kindText && (s.names.list == nil || s.names.find(text) != unknown)
	return text == "" || !couldBeValue && (strings.EqualFold(text, "null") || text == `\N`)
}

func parseBool(text string, v reflect.Value) error {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "on", "1":
		v.SetBool(true)
	case "false", "f", "no", "n", "off", "0":
		v.SetBool(false)
	default:
		return badValue(text, "is not a boolean such as true, no or 1")
	}
	return nil
}

func parseBytes(text string, v reflect.Value) error {
	alphabet := base64.StdEncoding
	if strings.ContainsAny(text, "-_") {
		alphabet = base64.URLEncoding
	}
	if !strings.HasSuffix(text, "=") {
		alphabet = alphabet.WithPadding(base64.NoPadding)
	}
	data, err := alphabet.Strict().DecodeString(text)
	if err != nil {
		return badValue(text, "is not base64; declare the field a string to read it as it is")
	}
	v.SetBytes(data)
	return nil
}

func (s *shape) parseText(text string, v reflect.Value) error {
	if i := s.names.find(text); i != unknown {
		v.SetInt(int64(i))
		return nil
	}
	value, trimmed := asText(v), strings.TrimSpace(text)
	err := value.UnmarshalText([]byte(text))
	if err != nil && trimmed != text {
		v.SetZero()
		err = value.UnmarshalText([]byte(trimmed))
	}
	switch {
	case err == nil:
		return nil
	case trimmed == "":
		return errNoValue
	case s.names.list != nil:
		return badValue(text, "is not one of %s", quoteAll(s.names.list))
	}
	return s.refused(text, err)
}

// refused reports the error of a custom type, which may repeat all of the text.
func (s *shape) refused(text string, err error) error {
	return badValue(text, "is not a %v: %s", s.typ, clip(err.Error(), 200))
}

// appendText appends the text of v, a scalar.
func (s *shape) appendText(dst []byte, v reflect.Value) ([]byte, error) {
	switch s.kind {
	case kindBool:
		return strconv.AppendBool(dst, v.Bool()), nil
	case kindInt:
		return strconv.AppendInt(dst, v.Int(), 10), nil
	case kindUint:
		return strconv.AppendUint(dst, v.Uint(), 10), nil
	case kindFloat:
		return appendFloat(dst, v.Float(), s.typ.Bits()), nil
	case kindTime:
		return appendTime(dst, *v.Addr().Interface().(*time.Time))
	case kindDuration:
		return append(dst, time.Duration(v.Int()).String()...), nil
	case kindString:
		return append(dst, v.String()...), nil
	case kindBytes:
		return base64.StdEncoding.AppendEncode(dst, v.Bytes()), nil
	default:
		text, err := asText(v).MarshalText()
		return append(dst, text...), err
	}
}

func appendTime(dst []byte, t time.Time) ([]byte, error) {
	// RFC 3339 cannot spell such an offset, and cutting it would move the instant.
	const day = 24 * 60 * 60
	if _, offset := t.Zone(); offset%60 != 0 || max(offset, -offset) >= day {
		t = t.UTC()
	}
	if year := t.Year(); year < 0 || year > 9999 {
		return dst, fmt.Errorf("the year %d is outside 0 to 9999", year)
	}
	return t.AppendFormat(dst, time.RFC3339Nano), nil
}

// appendFloat spells a finite number as encoding/json does.
func appendFloat(dst []byte, f float64, bits int) []byte {
	switch {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	}
	small, large := 1e-6, 1e21
	if bits == 32 {
		small, large = float64(float32(small)), float64(float32(large))
	}
	if size := math.Abs(f); size == 0 || size >= small && size < large {
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, bits)
	if n := len(dst); dst[n-3] == '-' && dst[n-2] == '0' {
		dst = append(dst[:n-2], dst[n-1])
	}
	return dst
}
