package record

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// longestTime keeps the patterns off text that cannot be a time.
const longestTime = 100

// The patterns are for lower-case text. A date's last group is what follows it.
var (
	weekday    = regexp.MustCompile(`^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? `)
	yearLast   = regexp.MustCompile(`^([a-z]+ \d\d?) (\d\d?:.*) (\d{4})$`) // as date(1) prints
	compact    = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)(\d\d)(.*)$`)
	yearFirst  = regexp.MustCompile(`^(\d{4})[-/.](\d\d?|[a-z]+)[-/.](\d\d?)(\D.*|)$`)
	eitherWay  = regexp.MustCompile(`^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})(\D.*|)$`)
	dayName    = regexp.MustCompile(`^(\d\d?)(?:st|nd|rd|th)?[-/. ]*([a-z]+)[-/., ]*(\d{4})(\D.*|)$`)
	nameDay    = regexp.MustCompile(`^([a-z]+)[-/. ]+(\d\d?)(?:st|nd|rd|th)?[-/, ]+(\d{4})(\D.*|)$`)
	timeOfDay  = regexp.MustCompile(`^(?:(?:t|:|_|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9})0*)?)? ?(?:([ap])\.?m\.?)? ?(.*))?$`)
	zoneOffset = regexp.MustCompile(`^(?:utc|gmt)?([-+])([01]?\d|2[0-3])(?::?([0-5]\d))?(?: [a-z]+| \(.*\)|\[.*\])?$`)
)

// epochDigits gives, for each unit of time since 1970, its decimal places in a second.
var epochDigits = map[string]int{"unix": 0, "unixmilli": 3, "unixmicro": 6, "unixnano": 9}

func isLayout(layout string) bool {
	_, epoch := epochDigits[layout]
	sample := time.Date(1999, 11, 28, 9, 37, 48, 0, time.UTC)
	return epoch || layout == "" || sample.Format(layout) != layout
}

func parseTime(text string, o *Options) (time.Time, error) {
	var layoutErr error
	if o.TimeLayout != "" {
		t, err := parseByLayout(text, o)
		if err == nil {
			return t, nil
		}
		layoutErr = badValue(text, "%v", err)
	}
	if t, err := time.ParseInLocation(time.RFC3339, text, time.UTC); err == nil {
		return t, nil
	}
	if layoutErr != nil {
		return time.Time{}, layoutErr
	}
	t, err := parseUsualTime(text, o)
	if err != nil {
		return t, badValue(text, "%v", err)
	}
	return t, nil
}

func parseByLayout(text string, o *Options) (time.Time, error) {
	misfit := func() (time.Time, error) {
		return time.Time{}, errors.New("does not fit " + o.givenLayout())
	}
	if places, ok := epochDigits[o.TimeLayout]; ok {
		if t, ok := parseEpoch(text, places); ok {
			return t, nil
		}
		return misfit()
	}
	t, err := time.ParseInLocation(o.TimeLayout, text, time.UTC)
	switch {
	case err != nil:
		return misfit()
	case strings.Contains(o.TimeLayout, "Z07") || strings.Contains(o.TimeLayout, "-07"):
		return t, nil
	case strings.Contains(o.TimeLayout, "MST"):
		// Package time takes a zone that it does not know for UTC.
		zone, _ := t.Zone()
		return inZone(t.UTC(), strings.ToLower(zone), o)
	}
	return inZone(t, "", o)
}

func parseEpoch(text string, places int) (time.Time, bool) {
	const endOfYear9999 = 253402300799
	d, ok := splitDecimal(text, ".", "")
	whole := strings.Repeat("0", places+1) + d.whole
	cut := len(whole) - places
	fraction := strings.TrimRight(whole[cut:]+d.fraction, "0")
	seconds, err := strconv.ParseInt(whole[:cut], 10, 64)
	if !ok || err != nil || d.exponent != "" || len(fraction) > 9 || seconds > endOfYear9999 {
		return time.Time{}, false
	}
	nanos := int64(nanoseconds(fraction))
	if d.sign != "" {
		seconds, nanos = -seconds, -nanos
	}
	return time.Unix(seconds, nanos).UTC(), true
}

// number reads digits that a pattern has matched. None are 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func nanoseconds(fraction string) int { return number((fraction + "000000000")[:9]) }

var errNoSuchTime = errors.New("is not a date and time that exists")

func (o *Options) layoutAdvice() string {
	if o.TimeLayout != "" {
		return ""
	}
	return advice("give its form with %s", o.Names.TimeLayout)
}

func unknownZone(o *Options) error {
	if o.Location != nil {
		return fmt.Errorf("ends in a zone that %v, the place that was given, does not have at that time%s", o.Location, advice("; %s", o.layoutAdvice()))
	}
	return errors.New("ends in an unknown zone" + either(advice("name the place with %s", o.Names.Location), o.layoutAdvice()))
}

func notTime(o *Options) error {
	return errors.New("is not a time such as 2024-12-31 23:59:59" + advice("; %s", o.layoutAdvice()))
}

func parseUsualTime(text string, o *Options) (time.Time, error) {
	if len(text) > longestTime {
		return time.Time{}, notTime(o)
	}
	if _, bare := splitDecimal(text, ".", ""); bare {
		return time.Time{}, errors.New("is a bare number" + cmp.Or(
			advice(`; give its unit with %s("unix"), "unixmilli", "unixmicro" or "unixnano", or a layout such as "20060102"`, o.Names.TimeLayout),
			", not a time such as 2024-12-31 23:59:59"))
	}
	text = strings.Join(strings.Fields(strings.ToLower(text)), " ")
	text = text[len(weekday.FindString(text)):]
	text = yearLast.ReplaceAllString(text, "$1 $3 $2")
	text = compact.ReplaceAllString(text, "$1-$2-$3 $4:$5:$6$7")
	d, rest, err := cutDate(text, o)
	if err != nil {
		return time.Time{}, err
	}
	clock := timeOfDay.FindStringSubmatch(rest)
	if clock == nil {
		return time.Time{}, notTime(o)
	}
	hour, minute, second := number(clock[1]), number(clock[2]), number(clock[3])
	if half := clock[5]; half != "" {
		if hour < 1 || hour > 12 {
			return time.Time{}, errNoSuchTime
		}
		if hour %= 12; half == "p" {
			hour += 12
		}
	}
	wall := time.Date(d.year, time.Month(d.month), d.day, hour, minute, second, nanoseconds(clock[4]), time.UTC)
	if int(wall.Month()) != d.month || wall.Day() != d.day || hour > 23 || minute > 59 || second > 59 {
		return time.Time{}, errNoSuchTime
	}
	return inZone(wall, clock[6], o)
}

type date struct{ year, month, day int }

func cutDate(text string, o *Options) (d date, rest string, err error) {
	if m := yearFirst.FindStringSubmatch(text); m != nil {
		return date{number(m[1]), monthOf(m[2]), number(m[3])}, m[4], nil
	}
	if m := dayName.FindStringSubmatch(text); m != nil && monthOf(m[2]) != 0 {
		return date{number(m[3]), monthOf(m[2]), number(m[1])}, m[4], nil
	}
	if m := nameDay.FindStringSubmatch(text); m != nil && monthOf(m[1]) != 0 {
		return date{number(m[3]), monthOf(m[1]), number(m[2])}, m[4], nil
	}
	m := eitherWay.FindStringSubmatch(text)
	if m == nil {
		return d, "", notTime(o)
	}
	first, second, year := number(m[1]), number(m[2]), number(m[3])
	switch {
	case o.DayFirst && second > 12:
		return d, "", errors.New("does not have the day first" + advice(askedFor, o.Names.DayFirst))
	case o.MonthFirst && first > 12:
		return d, "", errors.New("does not have the month first" + advice(askedFor, o.Names.MonthFirst))
	case o.DayFirst || first > 12:
		return date{year, second, first}, m[4], nil
	case o.MonthFirst || second > 12 || first == second:
		return date{year, first, second}, m[4], nil
	}
	return d, "", errors.New("is ambiguous; " + cmp.Or(
		advice("say which comes first with %s() or %s()", o.Names.DayFirst, o.Names.MonthFirst),
		"the day or the month may come first"))
}

// monthOf reads a number, or three or more letters of an English name. Anything else is 0.
func monthOf(text string) int {
	for m := time.January; m <= time.December && len(text) >= 3; m++ {
		if strings.HasPrefix(strings.ToLower(m.String()), text) {
			return int(m)
		}
	}
	return number(text)
}

// inZone returns the instant at which clocks in the zone show what wall does in UTC.
func inZone(wall time.Time, zone string, o *Options) (time.Time, error) {
	if zone == "z" || zone == "utc" || zone == "gmt" || zone == "ut" || zone == "" && o.Location == nil {
		return wall, nil
	}
	if m := zoneOffset.FindStringSubmatch(zone); m != nil {
		offset := number(m[1]+m[2])*3600 + number(m[1]+m[3])*60
		if offset == 0 {
			return wall, nil
		}
		return wall.Add(-time.Duration(offset) * time.Second).In(time.FixedZone("", offset)), nil
	}
	// Around a change of the clocks, either offset may apply, or both or neither.
	location := cmp.Or(o.Location, time.UTC)
	var found []time.Time
	for _, shift := range [...]time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(shift).In(location).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(location)
		if name, actual := t.Zone(); actual == offset && (zone == "" || strings.EqualFold(zone, name)) {
			found = append(found, t)
		}
	}
	switch {
	case len(found) == 0 && zone != "":
		return wall, unknownZone(o)
	case len(found) == 0:
		return wall, fmt.Errorf("does not exist in %v, where the clocks skip it%s", location, advice("; check %s", o.Names.Location))
	case !found[0].Equal(found[len(found)-1]):
		return wall, fmt.Errorf("comes twice in %v, where the clocks go back; write its offset%s", location, advice(", or give %s a fixed zone", o.Names.Location))
	}
	return found[0], nil
}
