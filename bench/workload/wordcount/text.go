package wordcount

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strconv"
	"strings"
)

// Bible returns the verses of the King James Bible, from Debian's bible command.
func Bible() ([]string, error) {
	out, err := exec.Command("bible", "-l100000", "gen1:1-rev22:21").Output()
	if err != nil {
		return nil, fmt.Errorf("%w; Debian has it in bible-kjv and bible-kjv-text", err)
	}
	var verses []string
	for line := range strings.Lines(string(out)) {
		if line[0] == ' ' { // a verse is indented and numbered, and a chapter's title is not
			verses = append(verses, strings.Join(strings.Fields(line)[1:], " "))
		}
	}
	return verses, nil
}

// Synthetic returns a text with a few frequent short words and many rare long ones, like prose.
func Synthetic(lines int) []string {
	ranks := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 30_000)
	text, words := make([]string, lines), make([]string, 25)
	for i := range text {
		for j := range words {
			words[j] = strconv.FormatUint(ranks.Uint64(), 8)
		}
		text[i] = strings.Join(words, " ")
	}
	return text
}
