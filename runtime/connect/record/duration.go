package record

import (
	"math"
	"regexp"
	"strings"
	"time"
)

const amount = `(\d+(?:\.\d+)?)`

var (
	// The groups of these two are days, hours, minutes and seconds.
	clockDuration = regexp.MustCompile(`^(?:(\d+) days?,? )?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$`)
	isoDuration   = regexp.MustCompile(`^p(?:` + amount + `d)?(?:t(?:` + amount + `h)?(?:` + amount + `m)?(?:` + amount + `s)?)?$`)

	durationTerm = regexp.MustCompile(`^` + amount + `\s*(\pL+),?\s*`)
)

// A unit is a multiple of one that [time.ParseDuration] knows.
type unit struct {
	symbol string
	times  time.Duration
}

var units = func() map[string]unit {
	all := map[string]unit{}
	for words, u := range map[string]unit{
		"ns nanosecond nanoseconds":         {"ns", 1},
		"us µs μs microsecond microseconds": {"us", 1},
		"ms msec millisecond milliseconds":  {"ms", 1},
		"s sec secs second seconds":         {"s", 1},
		"m min mins minute minutes":         {"m", 1},
		"h hr hrs hour hours":               {"h", 1},
		"d day days":                        {"h", 24},
		"w week weeks":                      {"h", 7 * 24},
	} {
		for word := range strings.FieldsSeq(words) {
			all[word] = u
		}
	}
	return all
}()

func parseDuration(text string) (time.Duration, error) {
	if d, err := time.ParseDuration(text); err == nil {
		return d, nil
	}
	sign, rest := cutSign(strings.ToLower(text))
	if _, bare := splitDecimal(text, ".", ","); bare {
		return 0, badValue(text, "has no unit; write one, as in 90s, or declare the field a number")
	}
	parts := clockDuration.FindStringSubmatch(rest)
	if parts != nil && sign != "" && parts[1] != "" {
		return 0, badValue(text, "is ambiguous: the sign may be for the days alone")
	}
	if parts == nil {
		parts = isoDuration.FindStringSubmatch(rest)
	}
	if parts != nil {
		rest = ""
		for i, symbol := range []string{"d", "h", "m", "s"} {
			if parts[i+1] != "" {
				rest += parts[i+1] + symbol
			}
		}
	}
	d, ok := sumTerms(rest)
	switch {
	case !ok:
		return 0, badValue(text, "is not a duration of at most 292 years such as 1h30m, 90 min, 1:30:00 or PT1H30M")
	case sign != "":
		return -d, nil
	}
	return d, nil
}

// sumTerms adds up amounts with units.
func sumTerms(text string) (sum time.Duration, ok bool) {
	for text != "" {
		term := durationTerm.FindStringSubmatch(text)
		if term == nil {
			return 0, false
		}
		u, known := units[term[2]]
		d, err := time.ParseDuration(term[1] + u.symbol)
		if !known || err != nil || d > (math.MaxInt64-sum)/u.times {
			return 0, false
		}
		sum, ok, text = sum+d*u.times, true, text[len(term[0]):]
	}
	return sum, ok
}
