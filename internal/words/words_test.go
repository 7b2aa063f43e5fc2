package words

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestNearest(t *testing.T) {
	known := []string{"long", "string", "user_id", "x", "Order", "Orders"}
	for word, want := range map[string]string{
		"lnog": "long", "strng": "string", "userId": "user_id", "X": "x", "orders": "Orders",
		"y": "", "name": "", "": "", strings.Repeat("long", 100): "",
	} {
		if got := new(Speller).Nearest(word, known); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestSpellerGivesUp(t *testing.T) {
	s := Speller{work: maxWork - 10*workPerCandidate}
	if got := s.Nearest("lnog", slices.Repeat([]string{"other"}, 20), []string{"long"}); got != "" {
		t.Errorf("found %q after the work was used up", got)
	}
}

func TestList(t *testing.T) {
	for letters, want := range map[string]string{
		"":               "",
		"a":              "a",
		"abc":            "a, b and c",
		"abcdefghijklmn": "a, b, c, d, e, f, g, h, i, j, k, l and 2 more",
	} {
		if got := List(strings.Split(letters, "")); got != want {
			t.Errorf("List(%q) = %q, want %q", letters, got, want)
		}
	}
}

func TestClipKeepsCharactersWhole(t *testing.T) {
	got := Clip(strings.Repeat("数", 1000))
	if !utf8.ValidString(got) || len(got) > maxWord+len("…") {
		t.Errorf("Clip gave %q", got)
	}
}

func TestAlternatives(t *testing.T) {
	for letters, want := range map[string]string{"a": `"a"`, "ab": `"a" or "b"`, "abc": `"a", "b" or "c"`} {
		if got := Alternatives(strings.Split(letters, "")); got != want {
			t.Errorf("Alternatives(%q) = %s, want %s", letters, got, want)
		}
	}
}
