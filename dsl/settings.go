package dsl

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/topoc-dev/topoc/internal/words"
	"github.com/topoc-dev/topoc/parser"
)

// MaxParallelism is the most tasks that a component can have.
const MaxParallelism = 4096

const (
	maxRetries = 1_000_000_000 // so that tries can be counted in 32 bits
	maxBackoff = 30 * time.Second
)

// foreignActions holds what other systems call the actions of on_error and on_late, folded.
var foreignActions = map[string]string{
	"fail": "stop", "abort": "stop", "exit": "stop", "panic": "stop", "halt": "stop",
	"ignore": "skip", "drop": "skip", "continue": "skip", "discard": "skip", "log": "skip",
}

func (c *checker) checkParallelism(comp *component, m *parser.Parallelism) {
	if n, ok := c.count(m.Count, "parallelism", 1, MaxParallelism); ok {
		comp.Parallelism, comp.SetsParallelism, comp.parallelism = n, true, m
	}
}

func (c *checker) checkRetry(bolt *component, m *parser.Retry) {
	bolt.Policy.Retries, _ = c.count(m.Count, "the retry count", 0, maxRetries)
	if !m.Backoff.Present() {
		return
	}
	if bolt.Policy.Backoff = c.duration(m.Backoff, "backoff"); bolt.Policy.Backoff > maxBackoff {
		c.errorf(m.Backoff, "backoff %s is over the limit of %s", words.Clip(m.Backoff.Text), maxBackoff).
			hint("this is the first wait, and later ones double up to the limit; to wait longer in all, allow more retries")
	}
}

// skips checks the action of on_error or on_late. The hint is for an action
// that is like no known one.
func (c *checker) skips(setting, word parser.Word, hint string) bool {
	keyword, _ := parser.LookupKeyword(setting.Text, parser.InComponent)
	action := word.Text
	if !slices.Contains(keyword.Choices, action) {
		meant := cmp.Or(foreignActions[words.Fold(action)], c.speller.Nearest(action, keyword.Choices))
		c.errorf(word, "%s takes %s, not %s", keyword.Text, words.Alternatives(keyword.Choices), quoted(action)).
			hint(cmp.Or(words.DidYouMean(meant), hint))
	}
	return action == "skip"
}

// count reads a whole number, and reports whether it is one from least to most.
func (c *checker) count(w parser.Word, what string, least, most int) (int, bool) {
	n, err := strconv.Atoi(w.Text)
	switch {
	case errors.Is(err, strconv.ErrSyntax), strings.HasPrefix(w.Text, "+"):
		c.errorf(w, "%s %s is not a whole number in decimal digits", what, quoted(w.Text))
	case n < least:
		c.errorf(w, "%s must be at least %d, not %s", what, least, words.Clip(w.Text))
	case n > most:
		c.errorf(w, "%s %s is over the limit of %d", what, words.Clip(w.Text), most)
	default:
		return n, true
	}
	return 0, false
}

// duration reads a positive duration. A faulty one is 0.
func (c *checker) duration(w parser.Word, what string) time.Duration {
	d, err := time.ParseDuration(w.Text)
	switch {
	case err != nil:
		c.errorf(w, "%s is not a valid duration", quoted(w.Text)).
			hint("write a number and a unit (ns, us, ms, s, m or h), as in 500ms or 1m30s; the most is 292 years")
	case d <= 0:
		c.errorf(w, "a %s's duration must be positive, not %s", what, words.Clip(w.Text))
	}
	return max(d, 0)
}
