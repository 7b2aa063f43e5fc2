package parser

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
)

// Format returns a source in the standard layout, as UTF-8 with "\n" line ends.
// It keeps every comment, and which of them document what, so the generated
// code stays the same. A source with syntax errors gives those and no text;
// errors of meaning are no obstacle.
func Format(data []byte) ([]byte, []Error) {
	file, errs := Parse(data)
	if len(errs) > 0 {
		return nil, errs
	}
	f := &formatter{outline: outlineOf(file), tokens: file.Tokens}
	f.file()
	out := f.page.bytes()
	if len(out) > MaxSourceSize {
		return nil, []Error{{Message: fmt.Sprintf("once formatted, the file would be larger than the limit of %d MiB", MaxSourceSize>>20)}}
	}
	return out, nil
}

// An outline is what the formatter needs from the tree, by offset. All else is
// printed from the tokens, which have the comments.
type outline struct {
	starts  map[int]bool   // of declarations and members
	columns map[int]column // of a field's type or aggregate, and of the name after its "as" or else its "was"
	tall    map[int]bool   // the keywords of blocks with a line for each member
}

func outlineOf(file *File) outline {
	o := outline{starts: map[int]bool{}, columns: map[int]column{}, tall: map[int]bool{}}
	for _, decl := range file.Decls {
		var block Block
		switch decl := decl.(type) {
		case *Enum:
			block = decl.Block
			for _, m := range decl.Members {
				o.starts[m.Name.Offset] = true
			}
		case *Struct:
			block = decl.Block
			for _, field := range decl.Fields {
				o.addField(field.Name, field.Type.Word, cmp.Or(field.As, field.Was))
			}
		case *Component:
			block = decl.Block
			for _, m := range decl.Members {
				o.starts[m.Start().Keyword.Offset] = true
				if out, ok := m.(*Out); ok && out.Open.Present() {
					o.tall[out.Keyword.Offset] = isTall(file, out.Block)
					for _, a := range out.Aggregates {
						o.addField(a.Name, a.Function, cmp.Or(a.As, a.Was))
					}
				}
			}
		}
		start := decl.head().Keyword.Offset
		o.starts[start] = true
		o.tall[start] = block.Open.Present() && isTall(file, block)
	}
	return o
}

func (o outline) addField(name, second, third Word) {
	o.starts[name.Offset] = true
	o.columns[second.Offset] = typeColumn
	if third.Present() {
		o.columns[third.Offset] = asColumn
	}
}

// isTall leaves a block on one line if it was written so, unless comments
// above its "{" have to move into it.
func isTall(file *File, b Block) bool {
	brace := sort.Search(len(file.Tokens), func(i int) bool { return file.Tokens[i].Offset >= b.Open.Offset })
	start := brace
	for file.Tokens[start-1].Kind != Name && file.Tokens[start-1].Text != ")" {
		start--
	}
	if gap(file.Tokens[start:brace]).movesIntoBlock() {
		return true
	}
	body := file.Text[b.Open.End():b.Close.Offset]
	return strings.Contains(body, "\n") && strings.TrimFunc(body, isFiller) != ""
}

func isFiller(r rune) bool { return isSpace(r) || r == ';' || r == ',' }

type formatter struct {
	outline
	tokens []Token // not yet printed
	page   page
}

// A gap is what lies between two words: comments, line ends and separators.
type gap []Token

func isSeparator(t Token) bool { return t.Text == ";" || t.Text == "," || t.Text == "{" }
func isComment(t Token) bool   { return t.Kind == Comment }
func isNewline(t Token) bool   { return t.Kind == Newline }

// split cuts g around the tokens that match.
func (g gap) split(match func(Token) bool) []gap {
	var parts []gap
	for {
		i := slices.IndexFunc(g, match)
		if i < 0 {
			return append(parts, g)
		}
		parts, g = append(parts, g[:i]), g[i+1:]
	}
}

func (g gap) has(match func(Token) bool) bool { return slices.ContainsFunc(g, match) }

// movesIntoBlock reports whether the comments in a gap before a "{" would keep
// it from joining the line above.
func (g gap) movesIntoBlock() bool {
	return g.has(isComment) && g.has(func(t Token) bool { return strings.Contains(t.Text, "\n") })
}

// comments joins those of one line.
func (g gap) comments() string {
	var texts []string
	for _, t := range g {
		if isComment(t) {
			texts = append(texts, strings.TrimRightFunc(t.Text, isSpace))
		}
	}
	return strings.Join(texts, " ")
}

// peek returns the next gap, and the word after it.
func (f *formatter) peek() (gap, Token) {
	for i, t := range f.tokens {
		if !isComment(t) && !isNewline(t) && t.Text != ";" && t.Text != "," {
			return f.tokens[:i], t
		}
	}
	return f.tokens, Token{Word{Offset: -1}, endOfFile}
}

func (f *formatter) takeGap() (gap, Token) {
	g, next := f.peek()
	f.tokens = f.tokens[len(g):]
	return g, next
}

func (f *formatter) file() {
	g, next := f.takeGap()
	g = slices.Concat(gap{{Kind: Newline}}, g) // nothing can trail on the first line
	for apart := false; next.Kind != endOfFile; g, next = f.takeGap() {
		tall := f.tall[next.Offset]
		f.between(g, 0, apart || tall, false)
		f.itemAndBlock(0, false)
		apart = tall || next.Text == "topology"
	}
	f.between(g, 0, false, true)
}

// itemAndBlock prints a declaration or a member, with its block if it has one.
func (f *formatter) itemAndBlock(indent int, aligned bool) {
	keyword := f.tokens[0]
	f.item(indent, aligned)
	before, brace := f.peek()
	if brace.Text != "{" {
		return
	}
	f.tokens = f.tokens[len(before)+1:]
	moves := before.movesIntoBlock()
	if !moves {
		f.page.word(before.comments())
	}
	f.page.word("{")
	g, next := f.takeGap()
	if moves {
		g = slices.Concat(before, gap{brace}, g)
	}
	switch {
	case f.tall[keyword.Offset]:
		f.tallBlock(g, next, indent)
	case bodyOf(keyword.Text) == memberBody:
		f.shortBlock(g, next, ";")
	default:
		f.shortBlock(g, next, ",")
	}
	f.tokens = f.tokens[1:]
}

func (f *formatter) tallBlock(g gap, next Token, indent int) {
	f.page.open()
	for ; next.Text != "}"; g, next = f.takeGap() {
		f.between(g, indent+1, false, false)
		f.itemAndBlock(indent+1, true)
	}
	f.between(g, indent+1, false, true)
	f.page.line(indent, "}")
}

func (f *formatter) shortBlock(g gap, next Token, separator string) {
	if next.Text == "}" && !g.has(isComment) {
		f.page.attach("}")
		return
	}
	for first := true; next.Text != "}"; g, next = f.takeGap() {
		if !first {
			i := slices.IndexFunc(g, isSeparator)
			f.page.word(g[:i].comments())
			f.page.attach(separator)
			g = g[i:]
		}
		first = false
		f.page.word(g.comments())
		f.itemAndBlock(0, false)
	}
	f.page.word(g.comments())
	f.page.word("}")
}

// between prints the gap between two items that get a line each, and starts the
// second one's line. If last, there is no second one.
func (f *formatter) between(g gap, indent int, apart, last bool) {
	lines := g.split(isNewline)
	if i := slices.IndexFunc(g, isSeparator); len(lines) == 1 && i >= 0 && !last {
		lines = []gap{g[:i], g[i+1:]}
		lines[1] = slices.DeleteFunc(slices.Clone(lines[1]), isSeparator)
	}
	f.page.trail(lines[0].comments())
	if apart {
		f.page.blank()
	}
	lines = lines[1:]
	var lead gap
	if n := len(lines); n > 0 && !last {
		lines, lead = lines[:n-1], lines[n-1]
	}
	// A separator keeps the comments above it from documenting what follows.
	// It is dropped, so a blank line has to do that.
	for _, line := range lines {
		if line.has(isComment) {
			f.page.line(indent, line.comments())
		}
		if !line.has(isComment) || line.has(isSeparator) {
			f.page.blank()
		}
	}
	if lead.has(isSeparator) && len(lines) > 0 {
		f.page.blank()
	}
	if last {
		f.page.dropBlank()
	} else {
		f.page.line(indent, lead.comments())
	}
}

// item prints a member or a declaration, up to its "{".
func (f *formatter) item(indent int, aligned bool) {
	previous := f.tokens[0]
	f.tokens = f.tokens[1:]
	f.page.word(previous.Text)
	for {
		g, next := f.peek()
		if next.Kind == endOfFile || next.Text == "{" || next.Text == "}" || f.starts[next.Offset] {
			return
		}
		f.tokens = f.tokens[len(g)+1:]
		f.within(g, indent+1)
		_, after := f.peek()
		switch {
		case aligned && f.columns[next.Offset] == typeColumn:
			f.page.tab(typeColumn)
		case aligned && f.columns[after.Offset] == asColumn:
			f.page.tab(asColumn)
		}
		if len(g) == 0 && joined(previous, next, after) {
			f.page.attach(next.Text)
		} else {
			f.page.word(next.Text)
		}
		previous = next
	}
}

// within prints a gap inside an item, where a list may break after a comma.
func (f *formatter) within(g gap, indent int) {
	lines := g.split(isNewline)
	for i, line := range lines {
		if i > 0 && (line.has(isComment) || i == len(lines)-1) {
			f.page.line(indent, "")
		}
		for j, part := range line.split(isSeparator) {
			if j > 0 {
				f.page.attach(",")
			}
			f.page.word(part.comments())
		}
	}
}

// joined reports whether no space goes between left and right.
func joined(left, right, after Token) bool {
	switch right.Text {
	case "(", ")", "]", ".":
		return true
	case "[":
		// In "map []long", map is the name of a field.
		if left.Text == "map" && after.Text != "]" {
			return true
		}
	}
	return slices.Contains([]string{"(", "[", "]", "*", "."}, left.Text)
}
