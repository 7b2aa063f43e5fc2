package record

import (
	"reflect"
	"strings"
)

// A customReader gives text to a custom type's own method, which sets v.
type customReader func(text string, v reflect.Value) error

func (o *Options) hasDecimalMark() bool { return o.DecimalPoint || o.DecimalComma }

func (o *Options) hasTimeRule() bool {
	return o.DayFirst || o.MonthFirst || o.Location != nil || o.TimeLayout != ""
}

// parseCustom sets v, of a custom type, which knows nothing of the options. It
// respells a number or a time for the type, or else refuses one that the type
// would read against them. Other text reaches the type as it is.
func (s *shape) parseCustom(text string, v reflect.Value, read customReader, o *Options) error {
	if s.names.list != nil { // an enum
		return read(text, v)
	}
	if o.hasDecimalMark() {
		if done, err := s.parseCustomNumber(text, v, read, o); done {
			return err
		}
	}
	err := read(text, v)
	if err != nil && !o.hasDecimalMark() && s.hasDecimalPoint(text, read) { // it gets a double's spellings, such as 1,234.5
		v.SetZero()
		if done, err := s.parseCustomNumber(text, v, read, o); done {
			return err
		}
	}
	if o.hasTimeRule() {
		return s.checkCustomTime(text, v, err, read, o)
	}
	return err
}

// try returns what a custom type makes of text that is not from the input.
func (s *shape) try(text string, read customReader) (v reflect.Value, ok bool) {
	defer func() { _ = recover() }() // it may count on the form that its input has
	v = reflect.New(s.typ).Elem()
	return v, read(text, v) == nil
}

func (s *shape) parseText(text string, v reflect.Value) error {
	if i := s.names.find(text); i != unknown {
		v.SetInt(int64(i))
		return nil
	}
	if !s.own.has(unmarshalText) {
		return s.cannotRead(text)
	}
	trimmed := strings.TrimSpace(text)
	err := setFromText(v, text)
	if err != nil && trimmed != text {
		v.SetZero()
		err = setFromText(v, trimmed)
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

func (s *shape) parseOwnJSON(raw string, v reflect.Value) error {
	if err := setFromJSON(v, raw); err != nil {
		return s.refused(raw, err)
	}
	return nil
}

// refused reports the error of a custom type, which may repeat all of the text.
func (s *shape) refused(text string, err error) error {
	return badValue(text, "is not a %v: %s", s.typ, clip(err.Error(), 200))
}
