package parser

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// TokenKind says which sort of [Token] something is.
type TokenKind int

// The kinds of token. They are wider than the language, so that a bad name or
// number is still one token and gets one error.
const (
	Name    TokenKind = iota + 1
	Number            // an integer or a duration
	String            // with its quotes
	Symbol            // any other single character
	Newline           // "\n"
	Comment           // with its markers
	endOfFile
)

// A Token is the smallest unit of a source. White space lies between tokens.
type Token struct {
	Word
	Kind TokenKind
}

// scan splits the file's text into tokens.
func (p *parser) scan() {
	text := p.file.Text
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if r != '\n' && isSpace(r) {
			i += size
			continue
		}
		kind, size := measure(text[i:])
		token := Token{Word{text[i : i+size], i}, kind}
		if kind == Comment {
			p.checkComment(token)
		}
		p.file.Tokens = append(p.file.Tokens, token)
		i += size
	}
}

func (p *parser) checkComment(t Token) {
	switch {
	case t.Text[0] == '#':
		p.report(Word{"#", t.Offset}, `a comment cannot start with "#"`, `start it with "//"`)
	case strings.HasPrefix(t.Text, "/*") && !strings.HasSuffix(t.Text[2:], "*/"):
		p.report(Word{"/*", t.Offset}, "this comment is never closed", `end it with "*/"`)
		p.file.Truncated = true
	}
}

// measure gives the kind and length of the token that s starts with.
func measure(s string) (TokenKind, int) {
	r, size := utf8.DecodeRuneInString(s)
	switch {
	case r == '\n':
		return Newline, 1
	case r == '#', strings.HasPrefix(s, "//"):
		line, _, _ := strings.Cut(s, "\n")
		return Comment, len(line)
	case strings.HasPrefix(s, "/*"):
		if end := strings.Index(s[2:], "*/"); end >= 0 {
			return Comment, end + len("/**/")
		}
		return Comment, len(s)
	case r == '"':
		return String, stringLength(s)
	case isDigit(r), strings.ContainsRune("+-.", r) && len(s) > 1 && isDigit(rune(s[1])):
		return Number, 1 + wordLength(s[1:], '.')
	case inWord(r):
		return Name, wordLength(s, '-')
	}
	return Symbol, size
}

// wordLength measures a word, which may hold joiner between two of its characters.
func wordLength(s string, joiner rune) int {
	for i, r := range s {
		if r == joiner {
			r, _ = utf8.DecodeRuneInString(s[i+1:])
		}
		if !inWord(r) {
			return i
		}
	}
	return len(s)
}

// stringLength measures a string, which ends with its line if it is not closed.
func stringLength(s string) int {
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == '\n':
			return i
		case s[i] == '"':
			return i + 1
		case s[i] == '\\' && i+1 < len(s) && s[i+1] != '\n':
			i++
		}
	}
	return len(s)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func inWord(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// isSpace includes the no-break and zero-width spaces that come with pasted text.
func isSpace(r rune) bool {
	return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' || r == '\u2060'
}

// ValidName reports whether the language allows s as a name.
func ValidName(s string) bool {
	for i, r := range s {
		letter := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		if !letter && (i == 0 || r != '_' && !isDigit(r)) {
			return false
		}
	}
	return s != ""
}
