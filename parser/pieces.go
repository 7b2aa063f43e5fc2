package parser

// A piece is the tokens that one rule should match.
type piece struct {
	tokens []Token
	end    Token // what follows them
}

func (pc piece) at(i int) Token {
	if i < len(pc.tokens) {
		return pc.tokens[i]
	}
	return pc.end
}

// rest is the piece without its keyword.
func (pc piece) rest() piece { return piece{pc.tokens[1:], pc.end} }

// words lists what could be names in the piece.
func (pc piece) words() []Word {
	var words []Word
	for _, t := range pc.tokens {
		switch {
		case t.Kind == Name:
			words = append(words, t.Word)
		case t.Kind == String && len(t.Text) > len(`""`):
			words = append(words, Word{t.Text[1 : len(t.Text)-1], t.Offset + 1})
		}
	}
	return words
}

func (p *parser) peek(ahead int) Token {
	if i := p.next + ahead; i < len(p.tokens) {
		return p.tokens[i]
	}
	end := 0
	if n := len(p.tokens); n > 0 {
		end = p.tokens[n-1].End()
	}
	return Token{Word{Offset: end}, endOfFile}
}

func (p *parser) take() Token {
	t := p.peek(0)
	p.next = min(p.next+1, len(p.tokens))
	return t
}

func endsLine(t Token) bool { return t.Kind == Newline || t.Kind == endOfFile || t.Text == ";" }

func (p *parser) skipTerminators(commas bool) {
	for t := p.peek(0); t.Kind == Newline || t.Text == ";" || commas && t.Text == ","; t = p.peek(0) {
		p.next++
	}
}

// cutHead takes a declaration up to its "{" or its end.
func (p *parser) cutHead() piece {
	start := p.next
	for t := p.peek(0); !endsLine(t) && t.Text != "{"; t = p.peek(0) {
		p.next++
	}
	return piece{p.tokens[start:p.next], p.peek(0)}
}

// cutField takes a member of an enum, struct or stream.
func (p *parser) cutField() piece {
	start, depth := p.next, 0
	for t := p.peek(0); !endsLine(t) && t.Text != "}" && (t.Text != "," || depth > 0); t = p.peek(0) {
		switch t.Text {
		case "{":
			p.skipBraces()
			continue
		case "<", "(", "[":
			depth++
		case ">", ")", "]":
			depth--
		}
		p.next++
	}
	return piece{p.tokens[start:p.next], p.peek(0)}
}

// cutClause takes a member of a component. It leaves out the line breaks
// after commas, and takes in wrongly broken lines so that they get one error.
func (p *parser) cutClause() piece {
	var tokens []Token
	inParens := false
	for t := p.peek(0); t.Kind != endOfFile && t.Text != ";" && t.Text != "}"; t = p.peek(0) {
		switch t.Text {
		case "\n":
			afterComma := tokens[len(tokens)-1].Text == ","
			below := p.peek(1).Text
			continued := continues(tokens[0].Text, below) && !p.startsClause(2) || below == "," || below == "("
			if !afterComma && !inParens && !continued || p.startsClause(1) || p.startsBlock(1) || below == "}" {
				return piece{tokens, t}
			}
			if afterComma {
				p.next++
				continue
			}
		case "{":
			tokens = append(tokens, p.skipBraces()...)
			continue
		case "(", ")":
			inParens = t.Text == "("
		}
		tokens = append(tokens, p.take())
	}
	return piece{tokens, p.peek(0)}
}

// skipBraces takes a "{" and all up to its "}", or else up to the next declaration.
func (p *parser) skipBraces() []Token {
	start := p.next
	p.next++
	for depth := 1; depth > 0 && p.peek(0).Kind != endOfFile; p.next++ {
		switch t := p.peek(0); {
		case t.Text == "{":
			depth++
		case t.Text == "}":
			depth--
		case t.Kind == Newline && p.startsBlock(1):
			return p.tokens[start:p.next]
		}
	}
	return p.tokens[start:p.next]
}

// startsClause tells a member's keyword from a sender or stream of the same name.
func (p *parser) startsClause(ahead int) bool {
	next := p.peek(ahead + 1)
	return isKeyword(p.peek(ahead).Text, InComponent) &&
		(next.Kind == Number || next.Text == ":" || next.Text == "=" || next.Kind == Name && next.Text != "by")
}

// startsBlock reports whether a declaration with braces, or with a Go struct in their
// stead, starts there. No member looks like that, although no word is reserved.
func (p *parser) startsBlock(ahead int) bool {
	brace := ahead + 2
	switch p.peek(brace).Text {
	case "direct":
		brace++
	case "was":
		brace += 2
	}
	opens := p.peek(brace).Text == "{" || p.peek(brace).Text == "timed" && p.peek(brace+1).Text == "("
	isGoStruct := p.peek(brace).Text == "=" && p.peek(brace+1).Kind == Name && bodyOf(p.peek(ahead).Text) == fieldBody
	return isKeyword(p.peek(ahead).Text, TopLevel) && p.peek(ahead+1).Kind == Name && (opens || isGoStruct)
}

// mayStartDecl is startsDecl among the members of a component, where a keyword
// and a name are enough. In a bolt, "window tumbling 5m" is meant as a member.
func (p *parser) mayStartDecl() bool {
	return isKeyword(p.peek(0).Text, TopLevel) && p.peek(1).Kind == Name && p.peek(2).Kind != Number
}

// startsDecl reports whether what comes next is a declaration and cannot be a member.
func (p *parser) startsDecl() bool {
	switch p.peek(0).Text {
	case "import":
		return p.peek(1).Kind == String || p.peek(2).Kind == String
	case "type":
		return p.peek(1).Kind == Name && (p.peek(2).Text == "=" || p.peek(2).Text == "with" || p.peek(2).Text == "immutable")
	}
	return p.startsBlock(0)
}
