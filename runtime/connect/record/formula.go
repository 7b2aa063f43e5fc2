package record

import (
	"strings"
	"unicode"
)

// GuardFormula puts an apostrophe before a cell that a spreadsheet would run as
// a formula. [UnguardFormula] takes it off again; so that it takes off no other, a
// cell that only looks guarded gets one too.
func GuardFormula(cell string) string {
	if needsGuard(cell) {
		return "'" + cell
	}
	return cell
}

// UnguardFormula undoes [GuardFormula]: '=1 gives =1, and 'tis stays as it is.
func UnguardFormula(cell string) string {
	if rest, ok := strings.CutPrefix(cell, "'"); ok && needsGuard(rest) {
		return rest
	}
	return cell
}

func needsGuard(cell string) bool {
	cell = strings.TrimLeft(cell, "'")
	for _, r := range cell {
		switch r {
		case '=', '+', '@', '\t', '\r', '＝', '＋', '－', '＠':
			return true
		case '-':
			_, isNumber := splitDecimal(cell, ".", "")
			return !isNumber
		}
		if !unicode.IsSpace(r) {
			break
		}
	}
	return false
}
