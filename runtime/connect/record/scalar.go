package record

import (
	"encoding/base64"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// parse sets v, a scalar, from its text.
func (s *shape) parse(text string, v reflect.Value, o *Options) error {
	switch s.kind {
	case kindString:
		v.SetString(text)
		return nil
	case kindText:
		return s.parseCustom(text, v, s.parseText, o)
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
		return s.parseBytes(text, v)
	}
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

func (s *shape) parseBytes(text string, v reflect.Value) error {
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
	return s.setBytes(v, data)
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
		text, err := textOf(v)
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
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	}
	return jsontext.AppendFloat(dst, f, bits)
}
