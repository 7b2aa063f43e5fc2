// Package wordcount counts the words of a repeated text in several ways, which
// share their splitting and counting code.
package wordcount

import (
	"fmt"
	"iter"
	"strings"
)

// words splits at every single space, as the JVM jobs do.
func words(line string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest, more := line, true; more; {
			word := rest
			i := strings.IndexByte(rest, ' ')
			if more = i >= 0; more {
				word, rest = rest[:i], rest[i+1:]
			}
			if !yield(word) {
				return
			}
		}
	}
}

// Counts is what one counting task has seen.
type Counts map[string]*int64

func (c Counts) add(word string) {
	n := c[word]
	if n == nil {
		n = new(int64)
		c[strings.Clone(word)] = n // or the key would keep what it was cut from
	}
	*n++
}

// Reference is the count of one pass over a text, made with none of the
// contenders' code.
type Reference struct {
	// Words is the length of the text.
	Words  int64
	counts map[string]int64
}

// NewReference counts the words of lines.
func NewReference(lines []string) Reference {
	r := Reference{counts: map[string]int64{}}
	for _, line := range lines {
		for _, word := range strings.Split(line, " ") {
			r.counts[word]++
			r.Words++
		}
	}
	return r
}

// Check verifies that each word was counted in full, and by one task alone.
func (r Reference) Check(tasks []Counts, repeats int64) error {
	seen := make(map[string]bool, len(r.counts))
	for _, counts := range tasks {
		for word, n := range counts {
			if want := r.counts[word] * repeats; *n != want {
				return fmt.Errorf("counted %q %d times, want %d", word, *n, want)
			}
			if seen[word] {
				return fmt.Errorf("two tasks counted %q", word)
			}
			seen[word] = true
		}
	}
	if len(seen) != len(r.counts) {
		return fmt.Errorf("counted %d different words, want %d", len(seen), len(r.counts))
	}
	return nil
}
