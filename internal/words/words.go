// Package words puts a user's words into diagnostics: it quotes them, lists
// them, and finds what a misspelt one was meant to be.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// MaxListed is how many names of a list are shown.
const MaxListed = 12

const maxWord = 80 // bytes shown of one word

// Clip shortens a word that would swamp a message.
func Clip(word string) string {
	if len(word) <= maxWord {
		return word
	}
	return word[:RuneStart(word, maxWord)] + "…"
}

// RuneStart moves the offset i back to the start of the character it is in.
func RuneStart(s string, i int) int {
	for n := 1; n < utf8.UTFMax && i > 0 && i < len(s) && !utf8.RuneStart(s[i]); n++ {
		i--
	}
	return i
}

// Quote clips and quotes a word.
func Quote(word string) string { return strconv.Quote(Clip(word)) }

// List joins names as in "a, b and c", and only counts the tail of a long list.
func List(names []string) string { return ListOf(names, len(names)) }

// ListOf is [List] for the first few names of so many in all.
func ListOf(names []string, total int) string {
	var shown []string
	for _, name := range names[:min(len(names), MaxListed)] {
		shown = append(shown, Clip(name))
	}
	if total > len(shown) {
		shown = append(shown, fmt.Sprintf("%d more", total-len(shown)))
	}
	last := len(shown) - 1
	if last < 1 {
		return strings.Join(shown, "")
	}
	return strings.Join(shown[:last], ", ") + " and " + shown[last]
}

// Alternatives quotes and joins a few fixed words, as in: "a", "b" or "c".
func Alternatives(choices []string) string {
	var b strings.Builder
	for i, choice := range choices {
		switch {
		case i == 0:
		case i == len(choices)-1:
			b.WriteString(" or ")
		default:
			b.WriteString(", ")
		}
		b.WriteString(Quote(choice))
	}
	return b.String()
}

// DidYouMean words a suggestion. It is empty when there is none.
func DidYouMean(name string) string {
	if name == "" {
		return ""
	}
	return "did you mean " + Quote(name) + "?"
}

// A Speller finds near names. It stops looking after a fixed amount of work,
// since comparing every unknown name with every known one is quadratic.
// The zero value is ready to use.
type Speller struct {
	work int
}

const (
	maxWork          = 50_000_000 // in pairs of letters
	workPerCandidate = 100
)

// Nearest returns the candidate that word most likely misspells, or "".
// Of equally near candidates it picks the first.
func (s *Speller) Nearest(word string, candidates ...[]string) string {
	if len(word) > maxWord {
		return ""
	}
	word = Fold(word)
	best, limit := "", min(len(word)-1, max(1, len(word)/3), 3)
	for _, list := range candidates {
		for _, candidate := range list {
			if s.work > maxWork {
				return best
			}
			s.work += workPerCandidate
			if len(candidate) > maxWord {
				continue
			}
			s.work += len(word) * len(candidate)
			if d := distance(word, Fold(candidate)); d <= limit {
				best, limit = candidate, d-1
			}
		}
	}
	return best
}

// Fold drops what the styles of naming disagree on: case and underscores.
func Fold(word string) string {
	return strings.ToLower(strings.ReplaceAll(word, "_", ""))
}

// distance is the edit distance, with two swapped neighbours as one edit.
func distance(a, b string) int {
	d := levenshtein.ComputeDistance(a, b)
	if d != 2 || len(a) != len(b) {
		return d
	}
	for i := range len(a) - 1 {
		if a[i] != b[i] {
			if a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:] {
				return 1
			}
			break
		}
	}
	return d
}
