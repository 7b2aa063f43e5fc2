package record

import (
	"cmp"
	"math"
	"reflect"
	"strconv"
	"strings"
)

const (
	// groupMarks stand between thousands wherever the decimal mark is.
	groupMarks = " \u00a0\u202f\u2009'’"
	// spreadsheetDigits is the longest integer that spreadsheets show in full.
	spreadsheetDigits = 11
)

// A decimal is a number taken apart. whole and fraction are digits alone.
type decimal struct {
	sign, whole, fraction string
	exponent              string // with its letter
}

func (d decimal) String() string { return d.sign + "0" + d.whole + "." + d.fraction + d.exponent }

func allDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return true
}

// cutSign returns "-" or "", and the rest.
func cutSign(text string) (sign, rest string) {
	for _, minus := range [...]string{"-", "−"} {
		if rest, ok := strings.CutPrefix(text, minus); ok {
			return "-", rest
		}
	}
	return "", strings.TrimPrefix(text, "+")
}

// splitDecimal reads text with the given decimal mark and mark for thousands.
func splitDecimal(text, point, thousands string) (d decimal, ok bool) {
	d.sign, text = cutSign(text)
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		text, d.exponent = text[:i], text[i:]
		if _, err := strconv.ParseInt(d.exponent[1:], 10, 16); err != nil {
			return d, false
		}
	}
	d.whole, d.fraction, _ = strings.Cut(text, point)
	if !allDigits(d.whole) {
		if d.whole, ok = ungroup(d.whole, thousands+groupMarks); !ok {
			return d, false
		}
	}
	return d, allDigits(d.fraction) && len(d.whole)+len(d.fraction) > 0
}

// ungroup joins digits that one of the marks divides into threes.
func ungroup(text, marks string) (digits string, ok bool) {
	for _, mark := range marks {
		if !strings.ContainsRune(text, mark) {
			continue
		}
		head := true
		for group := range strings.SplitSeq(text, string(mark)) {
			if head && (group == "" || len(group) > 3 || group[0] == '0') || !head && len(group) != 3 {
				return "", false
			}
			head = false
		}
		digits = strings.ReplaceAll(text, string(mark), "")
		return digits, allDigits(digits)
	}
	return "", false
}

// parseDecimal takes a lone point for the decimal mark unless told otherwise,
// but not in a whole number such as 1.000. It never takes a comma for one
// unasked, because 1.234 in the same file would then be misread.
func parseDecimal(text string, whole bool, o *Options) (decimal, error) {
	d, withPoint := splitDecimal(text, ".", ",")
	if withPoint && (o.DecimalPoint || !o.DecimalComma && !whole && !strings.Contains(text, ",")) {
		return d, nil
	}
	other, withComma := splitDecimal(text, ",", ".")
	switch {
	case withComma && (o.DecimalComma || withPoint && d == other):
		return other, nil
	case !withPoint && !withComma:
		return d, badValue(text, "is not a number")
	case o.DecimalComma:
		return d, badValue(text, "is not a number with a decimal comma%s", advice(askedFor, o.Names.DecimalComma))
	case o.DecimalPoint:
		return d, badValue(text, "is not a number with a decimal point%s", advice(askedFor, o.Names.DecimalPoint))
	case withPoint && withComma:
		return d, badValue(text, "is ambiguous; %s", cmp.Or(
			advice("say which mark is the decimal one with %s() or %s()", o.Names.DecimalPoint, o.Names.DecimalComma),
			"its mark may be the decimal one, or stand between thousands"))
	case withComma:
		return d, badValue(text, "is a number only if the comma is the decimal mark%s", advice("; say so with %s()", o.Names.DecimalComma))
	}
	return d, nil
}

func parseInteger(text string, v reflect.Value, o *Options) error {
	digits := text
	if rest := strings.TrimPrefix(text, "-"); rest == "" || !allDigits(rest) {
		d, err := parseDecimal(text, true, o)
		if err != nil {
			return err
		}
		if digits, err = d.integer(text); err != nil {
			return err
		}
	}
	bits := v.Type().Bits()
	if v.CanInt() {
		n, err := strconv.ParseInt(digits, 10, bits)
		if err != nil {
			most := int64(math.MaxInt64) >> (64 - bits)
			return badValue(text, "is outside the range %d to %d", -most-1, most)
		}
		v.SetInt(n)
		return nil
	}
	magnitude, negative := strings.CutPrefix(digits, "-")
	n, err := strconv.ParseUint(magnitude, 10, bits)
	if err != nil || negative && n != 0 {
		return badValue(text, "is outside the range 0 to %d", uint64(math.MaxUint64)>>(64-bits))
	}
	v.SetUint(n)
	return nil
}

// integer returns the sign and digits of d, if it is exactly a whole number.
func (d decimal) integer(text string) (string, error) {
	digits := strings.TrimLeft(d.whole+d.fraction, "0")
	if digits == "" {
		return "0", nil
	}
	zeros := -len(d.fraction)
	if d.exponent != "" {
		exponent, _ := strconv.Atoi(d.exponent[1:]) // splitDecimal has checked it
		zeros += exponent
	}
	if zeros <= 0 {
		kept := len(digits) + zeros
		if kept < 0 || strings.Trim(digits[kept:], "0") != "" {
			return "", badValue(text, "is not a whole number")
		}
		return d.sign + digits[:kept], nil
	}
	asInSpreadsheet := d.fraction != "" && len(d.exponent) == len("E+00") && strings.HasPrefix(d.exponent, "E+")
	if asInSpreadsheet || len(digits)+zeros > spreadsheetDigits {
		return "", badValue(text, "may have been rounded, as spreadsheets do to long numbers; save it with all its digits")
	}
	return d.sign + digits + strings.Repeat("0", zeros), nil
}

func parseFloat(text string, v reflect.Value, o *Options) error {
	d, err := parseDecimal(text, false, o)
	if err != nil {
		switch sign, word := cutSign(text); strings.ToLower(word) {
		case "nan":
			v.SetFloat(math.NaN())
		case "inf", "infinity", "∞":
			v.SetFloat(math.Inf(1 - 2*len(sign)))
		default:
			return err
		}
		return nil
	}
	f, err := strconv.ParseFloat(d.String(), v.Type().Bits())
	if err != nil || f == 0 && strings.Trim(d.whole+d.fraction, "0") != "" {
		return badValue(text, "is outside the range of a %v", v.Kind())
	}
	v.SetFloat(f)
	return nil
}
