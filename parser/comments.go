package parser

import (
	"strings"
	"unicode"
)

// separateComments fills p.tokens with the tokens that the grammar sees, and
// p.docs with the comments that stand on lines of their own right above one.
func (p *parser) separateComments() {
	var above []Token
	lineHasCode, lineIsBlank := false, true
	ownLine := 0 // how many of above are on the current line
	p.tokens = make([]Token, 0, len(p.file.Tokens))
	for _, t := range p.file.Tokens {
		switch t.Kind {
		case Comment:
			if !lineHasCode {
				above = append(above, t)
				ownLine++
			}
			lineIsBlank = false
			// As in Go, a comment that spans lines ends the line it starts on.
			if i := strings.IndexByte(t.Text, '\n'); i >= 0 {
				p.addNewline(t.Offset + i)
			}
		case Newline:
			if lineIsBlank {
				above = nil
			}
			lineHasCode, lineIsBlank, ownLine = false, true, 0
			p.addNewline(t.Offset)
		default:
			if doc := above[:len(above)-ownLine]; len(doc) > 0 {
				p.docs[t.Offset] = docLines(doc)
			}
			above, lineHasCode, lineIsBlank, ownLine = nil, true, false, 0
			if last := len(p.tokens) - 1; t.Text == "{" && last >= 0 && p.tokens[last].Kind == Newline {
				p.tokens = p.tokens[:last] // a "{" may stand on the next line
			}
			p.tokens = append(p.tokens, t)
		}
	}
}

// addNewline keeps one newline of each run.
func (p *parser) addNewline(offset int) {
	if n := len(p.tokens); n > 0 && p.tokens[n-1].Kind != Newline {
		p.tokens = append(p.tokens, Token{Word{"\n", offset}, Newline})
	}
}

func docLines(comments []Token) []string {
	var lines []string
	for _, c := range comments {
		text := strings.Map(plainRune, c.Text)
		if body, ok := strings.CutPrefix(text, "/*"); ok {
			lines = append(lines, blockLines(strings.TrimSuffix(body, "*/"))...)
		} else {
			lines = append(lines, strings.TrimPrefix(strings.TrimPrefix(text, "//"), " "))
		}
	}
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " \t")
	}
	return trimBlankLines(lines)
}

// blockLines drops the indentation and the column of stars of a block comment.
func blockLines(body string) []string {
	lines := strings.Split(body, "\n")
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if line == "*" || strings.HasPrefix(line, "* ") {
			line = strings.TrimPrefix(line[1:], " ")
		}
		lines[i] = line
	}
	return trimBlankLines(lines)
}

func trimBlankLines(lines []string) []string {
	for len(lines) > 0 && lines[0] == "" {
		lines = lines[1:]
	}
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// plainRune makes a comment independent of how its spaces were typed, and rids
// it of what Go refuses (a byte order mark) or what would disguise code.
func plainRune(r rune) rune {
	switch {
	case r == '\n', r == '\t':
		return r
	case isSpace(r), unicode.IsControl(r):
		return ' '
	case unicode.Is(unicode.Bidi_Control, r):
		return -1
	}
	return r
}
