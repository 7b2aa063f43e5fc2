package dsl

import (
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/topoc-dev/topoc/internal/words"
	"github.com/topoc-dev/topoc/parser"
)

// periodSyntax is that of a Go duration, with one more unit, and periodTerm
// that of one number and its unit.
var (
	periodTerm   = regexp.MustCompile(`(\d+\.?\d*|\.\d+)(ns|us|µs|μs|ms|s|m|h|d)`)
	periodSyntax = regexp.MustCompile(`^[-+]?(0|(` + periodTerm.String() + `)+)$`)
)

// period reads a duration of event time. Only a lag can be zero. One that is
// absent or faulty is 0.
func (c *checker) period(p parser.Period) time.Duration {
	w, label := p.Duration, p.Label.Text
	if !w.Present() {
		return 0
	}
	d, fits := sumTerms(w.Text)
	negative := strings.HasPrefix(w.Text, "-") && (d > 0 || !fits)
	switch {
	case !periodSyntax.MatchString(w.Text):
		c.errorf(w, "%s is not a valid duration", quoted(w.Text)).
			hint("write a number and a unit (ns, us, ms, s, m, h or d), as in 500ms, 1m30s or 7d")
	case negative && label == "lag":
		c.errorf(w, "lag cannot be negative, as %s is", words.Clip(w.Text)).
			hint(`it is how far a tuple may be behind the newest; for input in perfect order, write "lag 0s"`)
	case negative, fits && d == 0 && label != "lag":
		c.errorf(w, "%s must be positive, not %s", label, words.Clip(w.Text)).hint(`to do without it, leave out "` + label + `" and its duration`)
	case !fits:
		c.errorf(w, "%s %s is too long", label, words.Clip(w.Text)).hint("the most is 106751d, about 292 years")
	default:
		return d
	}
	return 0
}

// sumTerms adds up the terms of a duration, its sign aside, and reports whether
// the sum fits.
func sumTerms(text string) (sum time.Duration, fits bool) {
	for _, term := range periodTerm.FindAllString(text, -1) {
		scale := time.Duration(1)
		if days, ok := strings.CutSuffix(term, "d"); ok {
			term, scale = days+"h", 24
		}
		d, err := time.ParseDuration(term)
		if err != nil || d > (math.MaxInt64-sum)/scale {
			return 0, false
		}
		sum += d * scale
	}
	return sum, true
}
