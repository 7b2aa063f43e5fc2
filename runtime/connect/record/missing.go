package record

import (
	"errors"
	"reflect"
	"strings"
	"unicode"
)

const declareOptional = "declare the field optional (*T) to allow that"

var errNoValue = errors.New("there is no value; " + declareOptional)

// isAbsent reports whether a cell stands for nil in an optional of this shape,
// with no need to read it.
func (s *shape) isAbsent(text string) bool {
	if s.kind == kindString {
		return text == ""
	}
	text = strings.TrimSpace(text)
	couldBeValue := s.kind == kindBytes || s.kind == kindText && (s.names.list == nil || s.names.find(text) != unknown)
	return text == "" || !couldBeValue && isNull(text)
}

func isNull(text string) bool { return strings.EqualFold(text, "null") || text == `\N` }

// isMissingMark reports whether text is what databases, R, spreadsheets or people
// put for a value that they do not have.
func isMissingMark(text string) bool {
	switch strings.ToUpper(text) {
	case "NA", "N/A", "#N/A":
		return true
	}
	return isNull(text) || strings.TrimFunc(text, func(r rune) bool { return unicode.Is(unicode.Dash, r) }) == ""
}

// excuseMissing is for text that v's type refused with err. If the text only
// marks the value as missing, an optional is nil. So a mark never hides a value,
// such as an enum's member na.
func (s *shape) excuseMissing(text string, v reflect.Value, err error) error {
	switch text = strings.TrimSpace(text); {
	case !isMissingMark(text) || s.innermost().kind == kindBytes:
		return err
	case s.kind == kindOptional:
		v.SetZero()
		return nil
	case text != "" && s.kind <= kindDuration:
		return badValue(text, "marks a missing value; %s", declareOptional)
	}
	return err
}
