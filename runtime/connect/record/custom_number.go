package record

import (
	"cmp"
	"reflect"
	"strings"
)

// A numeral is the text of a number, with what stands around it, such as a currency.
type numeral struct{ before, number, after string }

// findNumeral finds a number that has a mark in it, whichever the decimal one is.
func findNumeral(text string) (n numeral, ok bool) {
	const digits = "0123456789"
	first, last := strings.IndexAny(text, digits), strings.LastIndexAny(text, digits)
	if first < 0 {
		return n, false
	}
	if strings.Trim(text[:first], "+-−.,") == "" {
		first = 0
	}
	n = numeral{text[:first], text[first : last+1], text[last+1:]}
	if !strings.ContainsAny(n.number, ".,"+groupMarks) {
		return n, false
	}
	if _, ok = splitDecimal(n.number, ".", ","); !ok {
		_, ok = splitDecimal(n.number, ",", ".")
	}
	return n, ok
}

// parseCustomNumber reads a number as the options say, and gives it to the type
// with the type's own decimal mark. It is not done if the text or the type is
// not a number: 192.168.100.200 and the version 1.234 stay as they are.
func (s *shape) parseCustomNumber(text string, v reflect.Value, read customReader, o *Options) (done bool, err error) {
	n, ok := findNumeral(strings.TrimSpace(text))
	if !ok {
		return false, nil
	}
	mark := s.decimalMark(n, read)
	d, err := parseDecimal(n.number, false, o)
	switch {
	case mark == "":
		// It may be a whole number, such as a big.Int, which refuses any mark.
		if _, asItIs := s.try(text, read); asItIs || err != nil || d.fraction != "" {
			return false, nil
		}
	case err != nil:
		return true, err
	}
	respelled := d.sign + cmp.Or(d.whole, "0")
	if d.fraction != "" {
		respelled += mark + d.fraction
	}
	err = read(n.before+respelled+d.exponent+n.after, v)
	if agrees := (mark == ",") == o.DecimalComma; err != nil && (agrees || mark == "") {
		v.SetZero()
		return false, nil
	}
	return true, err
}

// hasDecimalPoint reports whether text is a number with a mark, and the type a decimal that takes a point.
func (s *shape) hasDecimalPoint(text string, read customReader) bool {
	n, ok := findNumeral(strings.TrimSpace(text))
	return ok && s.decimalMark(n, read) == "."
}

// decimalMark returns the type's own decimal mark, or "" if it has none. That is
// a mark that a value may have once or not at all, but not twice.
func (s *shape) decimalMark(n numeral, read customReader) string {
	bare := n.before == "" && n.after == ""
	if known := s.bareMark.Load(); known != nil && bare {
		return *known
	}
	try := func(number string) (reflect.Value, bool) { return s.try(n.before+number+n.after, read) }
	isDecimal := func(whole, mark string) bool {
		once, ok := try(whole + mark + "5")
		if !ok {
			return false
		}
		// A reader built on fmt.Sscan stops at what it does not know.
		twice, ok := try(whole + mark + "5" + mark + "5")
		return !ok || reflect.DeepEqual(once.Interface(), twice.Interface())
	}
	mark := ""
	if _, ok := try("1"); ok {
		switch { // 0.5 is for a type that ends at 1
		case isDecimal("1", ".") || isDecimal("0", "."):
			mark = "."
		case isDecimal("1", ",") || isDecimal("0", ","):
			mark = ","
		}
	}
	if bare && (mark != "" || s.kind == kindText) { // JSON may take a number only in quotes
		s.bareMark.Store(&mark)
	}
	return mark
}
