package golden

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/topoc-dev/topoc/golden/internal/draw"
	"github.com/topoc-dev/topoc/parser"
)

func TestFormatChangesOnlyLayout(t *testing.T) {
	fixSeed(t)
	rapid.Check(t, func(t *rapid.T) {
		drawn := anyTopology(t)
		checkFormat(t, drawn, scramble(t, drawn.Sources[0]))
	})
}

const windowsAndJoins = `topology t
struct Sum { n long }
stream E timed(at) { key string, n long, at time }
spout src { out E; watermark lag 1s; on_late skip }
window a { in E by fields(key); tumbling day in "Europe/Berlin"; out A { n count; best top(3, n) as Top; own fold(Sum) } }
window b { out B { keys distinct(key, n) }; in A by global; sliding 1h every 5m }
window c { in E by fields(key); out C {}; session 1m }
join d { in A by fields(key) optional as left; in C by fields(key); within -1m to 1m; out D }
`

func TestFormatChangesOnlyLayoutOfWindowsAndJoins(t *testing.T) {
	fixSeed(t)
	rapid.Check(t, func(t *rapid.T) {
		checkFormat(t, draw.Drawn{Own: "package p", Model: "package model"}, scramble(t, windowsAndJoins))
	})
}

func checkFormat(t *rapid.T, drawn draw.Drawn, source []byte) {
	once, errs := parser.Format(source)
	if errs != nil {
		t.Fatalf("refused: %v\n%s", errs, source)
	}
	if twice, errs := parser.Format(once); !bytes.Equal(once, twice) {
		t.Fatalf("not idempotent: %v\n%s\n---\n%s\n---\n%s", errs, source, once, twice)
	}
	if before, after := commentsOf(source), commentsOf(once); !slices.Equal(before, after) {
		t.Fatalf("the comments changed from %q to %q", before, after)
	}
	if generate(t, drawn, source) != generate(t, drawn, once) {
		t.Fatalf("the generated code changed:\n%s\n---\n%s", source, once)
	}
}

func commentsOf(source []byte) []string {
	file, _ := parser.Parse(source)
	var comments []string
	for _, token := range file.Tokens {
		if token.Kind == parser.Comment {
			comments = append(comments, strings.TrimSpace(token.Text))
		}
	}
	return comments
}

func generate(t *rapid.T, drawn draw.Drawn, source []byte) string {
	results, _ := checkFolder(t, drawn, string(source))
	return generateAll(t, results)[0]
}

// What may stand between tokens. Each # becomes a number, to tell comments apart.
var (
	spaces     = []string{" ", " ", " ", " ", "\t", "  ", "\u00a0", " /* é# */ ", " /*#\t*/ /**/ "}
	lineBreaks = []string{"\n", "\n", "\r\n", "\n\n\n", " // 数# \n", "\n//#\n", "\n  /* #\n   * more */\n", " /* #\n*/ ", "\n/*#*/ "}
)

// scramble gives a source a random layout and random comments.
func scramble(t *rapid.T, source string) []byte {
	file, _ := parser.Parse([]byte(source))
	var out strings.Builder
	put := func(choices []string, atLeast, atMost int) {
		for _, text := range rapid.SliceOfN(rapid.SampledFrom(choices), atLeast, atMost).Draw(t, "filler") {
			out.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(out.Len())))
		}
	}
	anything := slices.Concat(lineBreaks, []string{";", " ", "/* # */"})
	put(anything, 0, 3)
	keyword, depth, oneLine := "", 0, false
	for i, token := range file.Tokens {
		if depth == 0 && i > 0 && file.Tokens[i-1].Kind == parser.Newline {
			keyword, oneLine = token.Text, rapid.IntRange(0, 3).Draw(t, "one line") == 0
		}
		isComponent := parser.Inside(keyword) != 0
		breaks, fillers := lineBreaks, anything
		if oneLine {
			breaks, fillers = spaces, append([]string{";"}, spaces...)
		}
		switch {
		case token.Kind == parser.Newline, token.Text == ";", token.Text == "," && !isComponent:
			ends := []string{";"}
			if depth > 0 && !isComponent {
				ends = append(ends, ",")
			}
			if depth == 0 || !oneLine {
				ends = append(ends, lineBreaks...)
			}
			put(ends, 1, 1)
			put(fillers, 0, 3)
		case token.Text == "{":
			put(breaks, 0, 2)
			out.WriteString("{")
			put(fillers, 0, 3)
			depth++
		case token.Text == "}":
			put(fillers, 0, 3)
			out.WriteString("}")
			depth--
		case token.Text == ",":
			out.WriteString(",")
			put(breaks, 0, 2)
		default:
			out.WriteString(token.Text)
			put(spaces, 1, 1)
		}
	}
	return []byte(out.String())
}
