package record

import "time"

// daysBefore gives, by month, the days of a common year before it.
var daysBefore = [...]int{1: 0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

// plainUTC reads 2024-02-13T10:00:00.5Z, with a space for the T too, and with no
// fraction or no Z.
func plainUTC(text string, needsZone bool) (time.Time, bool) {
	const clockEnd = len(time.DateTime)
	if len(text) < clockEnd || text[4] != '-' || text[7] != '-' || text[10] != 'T' && text[10] != ' ' || text[13] != ':' || text[16] != ':' {
		return time.Time{}, false
	}
	century, year, month, day := twoDigits(text[0:2]), twoDigits(text[2:4]), twoDigits(text[5:7]), twoDigits(text[8:10])
	hour, minute, second := twoDigits(text[11:13]), twoDigits(text[14:16]), twoDigits(text[17:19])
	// From 1901 to 2099, every fourth year is a leap year. Its extra day is declined.
	if year += century * 100; year < 1901 || year > 2099 || month < 1 || month > 12 || day < 1 || day > daysBefore[month+1]-daysBefore[month] ||
		hour > 23 || minute > 59 || second > 59 {
		return time.Time{}, false
	}
	rest, nanos := text[clockEnd:], int64(0)
	if len(rest) > 0 && rest[0] == '.' {
		n, places := addDigits(0, rest[1:])
		if places == 0 || places > 9 {
			return time.Time{}, false
		}
		rest, nanos = rest[1+places:], n*int64(powersOfTen[9-places])
	}
	if rest != "Z" && (rest != "" || needsZone) {
		return time.Time{}, false
	}
	leapDays := (year-1)>>2 - 1969>>2
	if month > 2 && year&3 == 0 {
		leapDays++
	}
	days := (year-1970)*365 + leapDays + daysBefore[month] + day - 1
	return time.Unix(int64(days)*24*3600+int64(hour*3600+minute*60+second), nanos).UTC(), true
}

// twoDigits returns a number that is too large for any part of a time, if pair is not one.
func twoDigits(pair string) int {
	tens, ones := pair[0]-'0', pair[1]-'0'
	if tens > 9 || ones > 9 {
		return 1 << 16
	}
	return int(tens)*10 + int(ones)
}
