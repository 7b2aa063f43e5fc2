package record

import (
	"cmp"
	"reflect"
	"strings"
	"time"
)

// checkCustomTime holds a custom type to the options for times. The type has read
// text into v, with the given result.
func (s *shape) checkCustomTime(text string, v reflect.Value, err error, read customReader, o *Options) error {
	text = strings.TrimSpace(text)
	if err == nil && !s.breaksTimeRule(text, v, read, o) {
		return nil
	}
	if want, parseErr := parseTime(text, o); parseErr == nil {
		forms := []string{time.RFC3339Nano}
		if isMidnight(want) {
			forms = append(forms, time.DateOnly)
		}
		for _, layout := range forms {
			if again, ok := s.try(want.Format(layout), read); ok {
				v.Set(again)
				return nil
			}
		}
	}
	if err != nil {
		return err
	}
	return badValue(text, "is read by %v in its own way, against %s; declare the field a time or a string, or let the type read RFC 3339", s.typ, o.timeRules())
}

// breaksTimeRule reports whether the type has read a time other than the options say.
func (s *shape) breaksTimeRule(text string, v reflect.Value, read customReader, o *Options) bool {
	if got, ok := heldTime(v); ok {
		want, err := parseTime(text, o)
		if err != nil || got.Equal(want) {
			return false
		}
		if byDefault, err := parseTime(text, &Options{}); err == nil && byDefault.Equal(want) {
			return false // no option bears on this text
		}
		// A date is the same in any zone.
		return !isMidnight(want) || got.Format(time.DateTime) != want.Format(time.DateTime)
	}
	if !o.DayFirst && !o.MonthFirst {
		return false
	}
	// Any other type shows its order by where it takes a day that cannot be a month.
	m := eitherWay.FindStringSubmatchIndex(text)
	if m == nil {
		return false
	}
	_, dayFirst := s.try("28"+text[m[3]:m[4]]+"10"+text[m[5]:], read)
	_, monthFirst := s.try("10"+text[m[3]:m[4]]+"28"+text[m[5]:], read)
	return dayFirst != monthFirst && dayFirst != o.DayFirst
}

func isMidnight(t time.Time) bool {
	hour, minute, second := t.Clock()
	return hour|minute|second|t.Nanosecond() == 0
}

// heldTime returns the time of a type that is made from [time.Time], or is a
// struct that starts with one.
func heldTime(v reflect.Value) (time.Time, bool) {
	for typ := v.Type(); typ.Kind() == reflect.Struct && typ.NumField() > 0; typ = v.Type() {
		if typ.ConvertibleTo(reflect.TypeFor[time.Time]()) {
			return *(*time.Time)(v.Addr().UnsafePointer()), true // the field may not be exported
		}
		v = v.Field(0)
	}
	return time.Time{}, false
}

// timeRules names the options for times that were given.
func (o *Options) timeRules() string {
	var given []string
	if o.DayFirst {
		given = append(given, cmp.Or(o.Names.DayFirst, "DayFirst")+"()")
	}
	if o.MonthFirst {
		given = append(given, cmp.Or(o.Names.MonthFirst, "MonthFirst")+"()")
	}
	if o.Location != nil {
		given = append(given, cmp.Or(o.Names.Location, "Location"))
	}
	if o.TimeLayout != "" {
		given = append(given, o.givenLayout())
	}
	return strings.Join(given, " and ")
}
