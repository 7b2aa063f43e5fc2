package record

import (
	"encoding/binary"
	"strings"
	"time"
	"unsafe"
)

// daysBefore gives, by month, the days of a common year before it.
var daysBefore = [...]int{1: 0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

// setZonedUTC is [setUTC] where a time with no zone is not in UTC.
func setZonedUTC(text string, to unsafe.Pointer) bool {
	return strings.HasSuffix(text, "Z") && setUTC(text, to)
}

// setUTC reads 2024-02-13T10:00:00.5Z, with a space for the T too, and with no
// fraction or no Z.
func setUTC(text string, to unsafe.Pointer) bool {
	const clockEnd = len(time.DateTime)
	if len(text) < clockEnd || text[:2] != "20" && text[:2] != "19" || text[10] != 'T' && text[10] != ' ' {
		return false
	}
	date, isDate := readPairs(text[2:10], '-')
	clock, isClock := readPairs(text[11:clockEnd], ':')
	year, month, day := 1900+int(text[0]-'1')*100+date.at(0), date.at(1), date.at(2)
	hour, minute, second := clock.at(0), clock.at(1), clock.at(2)
	// From 1901 to 2099, every fourth year is a leap year. Its extra day is declined.
	if !isDate || !isClock || year == 1900 || month < 1 || month > 12 || day < 1 || day > daysBefore[month+1]-daysBefore[month] ||
		hour > 23 || minute > 59 || second > 59 {
		return false
	}
	rest, nanos := text[clockEnd:], int64(0)
	if len(rest) > 0 && rest[0] == '.' {
		n, places := addDigits(0, rest[1:])
		if places == 0 || places > 9 {
			return false
		}
		rest, nanos = rest[1+places:], n*int64(powersOfTen[9-places])
	}
	if rest != "Z" && rest != "" {
		return false
	}
	leapDays := (year-1)>>2 - 1969>>2
	if month > 2 && year&3 == 0 {
		leapDays++
	}
	days := (year-1970)*365 + leapDays + daysBefore[month] + day - 1
	return store(to, time.Unix(int64(days)*24*3600+int64(hour*3600+minute*60+second), nanos).UTC(), true)
}

// pairs holds three numbers of two digits, in every third byte.
type pairs uint64

func (p pairs) at(i int) int { return int(byte(p >> (24 * i))) }

// readPairs reads eight bytes such as 12:34:56 at once.
func readPairs(text string, separator uint64) (pairs, bool) {
	const separators = 1<<16 | 1<<40
	const digits = ones - separators
	// Digits become 0 to 9 and separators 0. Anything more reaches a byte's top bit.
	d := binary.LittleEndian.Uint64([]byte(text)) ^ (digits*'0' + separators*separator)
	return pairs(d*10 + d>>8), (d|(d+(ones*0x7f-digits*9)))&tops == 0
}
