package lsp

import (
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/parser"
)

// A role is the sort of name that the grammar wants at some place.
type role int

const (
	roleOther role = iota // a keyword, or a name that is being declared
	roleStream
	roleType
	roleMapKey
	roleSender
	roleGrouping
	roleKey
	roleEventTime
	roleAggregate
	roleOperand // a step in the path that an aggregate takes
	roleFoldType
)

// A site is what the tokens before the cursor say about it. The syntax tree
// cannot tell, since it lacks the member that is half written.
type site struct {
	word     parser.Word // under the cursor; it has no text if none is begun
	decl     parser.Decl // the last one to start before the cursor
	role     role
	keywords []string

	// The rest is for a subscription, or for the path in "timed(…)" or an aggregate.
	stream       string
	failed, late bool
	listed       []string // the senders before this one, or the path up to here
}

func (f *file) siteAt(offset int) site {
	tokens := f.syntax.Tokens
	word := parser.Word{Offset: offset}
	n := 0 // tokens before the word
	for ; n < len(tokens) && tokens[n].Offset <= offset; n++ {
		t := tokens[n]
		if t.Kind == parser.Name && offset <= t.End() {
			word = t.Word
			break
		}
		if t.Offset == offset {
			break
		}
		if offset < t.End() || offset == t.End() && isOpenEnded(t) {
			return site{word: word}
		}
	}

	var decl parser.Decl
	for _, d := range f.syntax.Decls {
		if head, _ := parts(d); head.Keyword.Offset <= word.Offset {
			decl = d
		}
	}
	s := siteIn(decl, tokens[:n], word.Offset)
	s.word, s.decl = word, decl
	return s
}

// isOpenEnded reports whether a letter typed after the token would be part of it.
func isOpenEnded(t parser.Token) bool {
	closed := strings.HasPrefix(t.Text, "/*") && strings.HasSuffix(t.Text[2:], "*/")
	return t.Kind == parser.Number || t.Kind == parser.String || t.Kind == parser.Comment && !closed
}

func siteIn(decl parser.Decl, before []parser.Token, offset int) site {
	_, block := parts(decl)
	if !isInside(block, offset) {
		return topSite(statement(before, false))
	}
	words := statement(before, true)
	switch decl := decl.(type) {
	case *parser.Struct:
		if field := afterLast(words, ","); len(field) > 0 {
			return fieldSite(field[1:])
		}
	case *parser.Component:
		for _, member := range decl.Members {
			if out, ok := member.(*parser.Out); ok && isInside(out.Block, offset) {
				return aggregateSite(words, firstStream(decl))
			}
		}
		return memberSite(words, decl.Place)
	}
	return site{}
}

func isInside(b parser.Block, offset int) bool {
	return b.Open.Present() && offset > b.Open.Offset && (!b.Close.Present() || offset <= b.Close.Offset)
}

// firstStream returns the name of the stream that a window takes, or "".
func firstStream(window *parser.Component) string {
	for _, member := range window.Members {
		if in, ok := member.(*parser.In); ok {
			return in.Stream.Text
		}
	}
	return ""
}

// aggregateSite takes the words of a line of aggregates over a stream.
func aggregateSite(line []string, stream string) site {
	words, inParens := line, false
	for i, word := range line {
		if inParens = word == "(" || inParens && word != ")"; word == "," && !inParens {
			words = line[i+1:]
		}
	}
	if len(words) == 1 {
		return site{role: roleAggregate}
	}
	if len(words) == 0 {
		return site{}
	}
	function, last := dsl.FunctionNamed(words[1]), words[len(words)-1]
	switch {
	case last == ")", len(words) == 2 && !function.TakesFields() && function != dsl.FunctionFold:
		return keywordSite("as", "was")
	case !inParens && len(words) > 3 && words[len(words)-2] == "as":
		return keywordSite("was")
	case !inParens, last == "(" && function.Ranks():
	case last == "(" && function == dsl.FunctionFold:
		return site{role: roleFoldType}
	case function.TakesFields() && (last == "(" || last == "," || last == "."):
		return site{role: roleOperand, stream: stream, listed: pathOf(afterLast(afterLast(words, "("), ","))}
	}
	return site{}
}

// statement returns the words from the start of the last declaration or member.
func statement(tokens []parser.Token, inBlock bool) []string {
	var lines [][]string // the last one first
	var line []string
	for _, t := range slices.Backward(tokens) {
		if t.Text == "{" || t.Text == "}" || t.Text == ";" {
			break
		}
		if t.Kind == parser.Newline || t.Kind == parser.Comment && strings.Contains(t.Text, "\n") {
			slices.Reverse(line)
			lines, line = append(lines, line), nil
			if !inBlock {
				break
			}
		} else if t.Kind != parser.Comment {
			line = append(line, t.Text)
		}
	}
	slices.Reverse(line)
	lines = append(lines, line)

	words := lines[0]
	for _, above := range lines[1:] {
		if startsMember(words) || len(above) > 0 && above[len(above)-1] != "," {
			break
		}
		words = slices.Concat(above, words)
	}
	return words
}

// startsMember tells a member's keyword from a name of the same spelling in a list.
func startsMember(words []string) bool {
	if len(words) == 0 {
		return false
	}
	_, isKeyword := parser.LookupKeyword(words[0], parser.InComponent)
	return isKeyword && (len(words) == 1 || words[1] != "by" && words[1] != "," && words[1] != ".")
}

func afterLast(words []string, separator string) []string {
	for i, word := range slices.Backward(words) {
		if word == separator {
			return words[i+1:]
		}
	}
	return words
}

func keywordSite(keywords ...string) site { return site{keywords: keywords} }

func topSite(words []string) site {
	switch {
	case len(words) == 0:
		return keywordSite(parser.Keywords(parser.TopLevel)...)
	case words[0] == "stream" && len(words) > 1:
		return streamSite(words[1], words[2:])
	case parser.Inside(words[0]) != 0 && len(words) == 2:
		return keywordSite("was")
	case words[0] == "type" && len(words) > 1:
		return customSite(words[1:])
	}
	return site{}
}

// customSite takes the words after "type".
func customSite(words []string) site {
	switch last := words[len(words)-1]; {
	case !parser.ValidName(last), len(words) > 1 && (last == "with" || last == "immutable"):
		return site{}
	case slices.Contains(words[1:], "with"):
		return keywordSite("immutable")
	}
	return keywordSite("with", "immutable")
}

// streamSite takes the words after a stream's name.
func streamSite(name string, words []string) site {
	if len(words) == 0 {
		return keywordSite("direct", "timed")
	}
	if words[0] == "direct" {
		words = words[1:]
	}
	switch n := len(words); {
	case n == 0:
		return keywordSite("timed")
	case n >= 2 && words[0] == "timed" && words[1] == "(" && (n == 2 || words[n-1] == "."):
		return site{role: roleEventTime, stream: name, listed: pathOf(words[2:])}
	}
	return site{}
}

func pathOf(words []string) []string {
	return slices.DeleteFunc(words, func(word string) bool { return word == "." })
}

// typeSite takes a type that has yet to end.
func typeSite(words []string) site {
	switch n := len(words); {
	case n == 0, words[n-1] == "*", words[n-1] == "]":
		return site{role: roleType, keywords: []string{"map"}}
	case n > 1 && words[n-1] == "[" && words[n-2] == "map":
		return site{role: roleMapKey}
	}
	return site{}
}

// afterType returns the words that follow a type, and false if that has yet to end.
// A type may be named like a keyword, so no word counts as one before then.
func afterType(words []string) (rest []string, ok bool) {
	inKey := false
	for i, word := range words {
		inKey = word == "[" || inKey && word != "]"
		if parser.ValidName(word) && !inKey && (word != "map" || i+1 == len(words) || words[i+1] != "[") {
			return words[i+1:], true
		}
	}
	return nil, false
}

// fieldSite takes the words after a field's name.
func fieldSite(words []string) site {
	switch rest, ok := afterType(words); {
	case !ok:
		return typeSite(words)
	case len(rest) == 0:
		return keywordSite("as", "was")
	case len(rest) == 2 && rest[0] == "as":
		return keywordSite("was")
	}
	return site{}
}

func memberSite(words []string, place parser.Place) site {
	if len(words) == 0 {
		return keywordSite(parser.Keywords(place)...)
	}
	keyword, _ := parser.LookupKeyword(words[0], parser.InComponent)
	switch rest := words[1:]; {
	case keyword.Text == "in":
		return inputSite(rest)
	case keyword.Text == "out" && place&parser.InOperator == 0 && len(afterLast(rest, ",")) == 0:
		return site{role: roleStream}
	case keyword.Text == "state" && len(rest) > 0:
		return stateSite(rest[1:], place)
	case keyword.Text == "timer" && len(rest) == 2 && rest[1] == "clock":
		return keywordSite("was")
	case keyword.Text == "watermark":
		return watermarkSite(rest)
	case keyword.Text == "tumbling" && len(rest) == 1 && !slices.Contains(keyword.Choices, rest[0]): // a duration has no zone
	case (keyword.Setting || keyword.Text == "timer") && len(rest) == 1:
		return keywordSite(keyword.Modifiers...)
	case keyword.Setting && len(rest) == 0:
		return keywordSite(keyword.Choices...)
	}
	return site{}
}

// stateSite takes the words after a state's name.
func stateSite(words []string, place parser.Place) site {
	rest, ok := afterType(words)
	switch n := len(rest); {
	case !ok:
		return typeSite(words)
	case n == 0 && place != parser.InSpout:
		return keywordSite("keyed", "broadcast", "was")
	case n == 1 && rest[0] == "keyed":
		return keywordSite("ttl", "was")
	case n == 3 && rest[1] == "ttl":
		return keywordSite("clock", "was")
	case n == 0, n == 1 && rest[0] == "broadcast", n == 4 && rest[3] == "clock":
		return keywordSite("was")
	}
	return site{}
}

// watermarkSite takes the words after "watermark", which come in pairs.
func watermarkSite(words []string) site {
	switch n := len(words); {
	case n == 0:
		return keywordSite("lag")
	case n%2 == 1:
	case words[n-2] == "lag":
		return keywordSite("idle", "ahead")
	case words[n-2] == "idle":
		return keywordSite("ahead")
	}
	return site{}
}

// inputSite takes the words after "in".
func inputSite(words []string) site {
	var s site
	switch {
	case len(words) == 0:
		return site{role: roleStream, keywords: []string{"failed", "late"}}
	case len(words) < 2 || words[0] != "failed" && words[0] != "late" || words[1] != "(":
		s.stream, words = words[0], words[1:]
	case len(words) == 2:
		return site{role: roleStream, late: words[0] == "late"}
	case len(words) == 3:
		return site{}
	default:
		s.stream, s.failed, s.late, words = words[2], words[0] == "failed", words[0] == "late", words[4:]
	}
	if len(words) == 0 {
		return keywordSite("from", "by")
	}
	for separator := "from"; words[0] == separator; separator = "," {
		switch len(words) {
		case 1:
			s.role = roleSender
			return s
		case 2:
			return keywordSite("by")
		}
		s.listed, words = append(s.listed, words[1]), words[2:]
	}
	if words[0] != "by" {
		return site{}
	}
	return groupingSite(s, words[1:])
}

// groupingSite takes the words after "by".
func groupingSite(s site, words []string) site {
	if len(words) == 0 {
		s.role = roleGrouping
		return s
	}
	grouping, last := dsl.GroupingNamed(words[0]), words[len(words)-1]
	keyed := grouping.TakesKey()
	switch {
	case last == ")", len(words) == 1 && !keyed && grouping != dsl.GroupingCustom:
		s.keywords = []string{"ordered", "optional", "as"}
		return s
	case (last == "ordered" || last == "optional") && (len(words) == 2 || len(words) > 2 && words[len(words)-2] == ")"):
		return keywordSite("as")
	case keyed && (last == "(" || last == "," || last == ".") && !slices.Contains(words, ")"):
		s.role = roleKey
		s.listed = pathOf(afterLast(afterLast(words, "("), ","))
		return s
	}
	return site{}
}
