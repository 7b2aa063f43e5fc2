package bucket

import (
	"regexp"
	"strings"
	"testing"
)

func TestNamesStaySafeAndDistinct(t *testing.T) {
	long := strings.Repeat("x", 300)
	safe := regexp.MustCompile(`^[a-z0-9_-]{1,100}$`)
	seen := map[string]string{}
	for _, name := range []string{"a_b", "a.b", "a b", "A_b", Token("a.b"), "*", ">", "é", "\xff", "../a", long, long + "y"} {
		got := Token(name)
		if other, taken := seen[got]; taken || !safe.MatchString(got) {
			t.Errorf("%q became %q (and so did %q)", name, got, other)
		}
		seen[got] = name
	}
	if got := Token("word_count-2"); got != "word_count-2" {
		t.Errorf("a plain name became %q", got)
	}
}
