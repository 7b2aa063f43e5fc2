package parser

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/topoc-dev/topoc/internal/words"
)

// Parse reads a source as it is stored. It always returns a file, with what
// could be read, and the errors in source order.
func Parse(data []byte) (*File, []Error) {
	text, err := decode(data)
	file := newFile(text)
	if err != nil {
		file.Truncated = true
		return file, []Error{*err}
	}
	p := &parser{file: file, docs: map[int][]string{}, badNames: map[string]bool{}}
	p.scan()
	p.separateComments()
	p.declarations()
	slices.SortStableFunc(p.errors, func(a, b Error) int { return cmp.Compare(a.At.Offset, b.At.Offset) })
	return file, p.errors
}

type parser struct {
	file     *File
	tokens   []Token          // without comments
	next     int              // index into tokens
	docs     map[int][]string // by the offset of the token below
	errors   []Error
	badNames map[string]bool // reported already
	speller  words.Speller
	// unwrapped keeps the search for the brace of a whole topology to one pass.
	unwrapped bool
}

func (p *parser) report(at Word, message, hint string) {
	p.errors = append(p.errors, Error{At: at, Message: message, Hint: hint})
}

func (p *parser) declarations() {
	lost := false // after text that is no declaration, more of it is not news
	for p.skipTerminators(false); p.peek(0).Kind != endOfFile; p.skipTerminators(false) {
		if p.peek(0).Text == "}" {
			if brace := p.take(); !lost {
				p.report(brace.Word, `this "}" closes nothing`, "")
			}
			continue
		}
		first := p.peek(0)
		pc := p.cutHead()
		keyword := first.Text
		if !isKeyword(keyword, TopLevel) {
			keyword = p.guessKeyword(pc)
			if keyword != "" || !lost {
				p.report(first.Word, "expected a declaration, found "+describe(first), declarationHint(first, keyword))
			}
		}
		if lost = keyword == ""; lost {
			p.skip(pc)
		} else {
			p.declaration(keyword, pc)
		}
	}
	p.checkOpening()
}

// guessKeyword returns the keyword that a declaration was meant to start with, or "".
func (p *parser) guessKeyword(pc piece) string {
	mayBeLong := pc.at(2).Text == "=" || pc.at(3).Text == "=" || pc.at(2).Text == "was" || pc.at(2).Text == "timed" || pc.at(3).Text == "timed"
	if len(pc.tokens) < 2 || len(pc.tokens) > 3 && !mayBeLong || pc.at(0).Kind != Name {
		return ""
	}
	return p.meantKeyword(pc.at(0).Text, TopLevel)
}

// skip passes over a declaration that starts with pc.
func (p *parser) skip(pc piece) {
	p.file.Skipped = append(p.file.Skipped, pc.words()...)
	if p.peek(0).Text == "{" {
		p.file.Skipped = append(p.file.Skipped, piece{tokens: p.skipBraces()}.words()...)
	}
}

// checkOpening reports a file that is not shared, and does not start with its
// one topology line.
func (p *parser) checkOpening() {
	const hint = `start the file with a line such as "topology wordcount"`
	found := false
	for i, decl := range p.file.Decls {
		t, ok := decl.(*Topology)
		switch {
		case ok && found:
			p.report(t.Keyword, "a file holds only one topology", "move this one to a file of its own")
		case ok && i > 0:
			p.report(t.Keyword, `"topology" must come before every other declaration`, "")
		}
		found = found || ok
	}
	first := Token{Kind: endOfFile}
	if len(p.tokens) > 0 {
		first = p.tokens[0]
	}
	reported := slices.ContainsFunc(p.errors, func(e Error) bool { return e.At.Offset == first.Offset })
	if !found && !reported && !p.file.Truncated && !p.file.Shared() {
		p.report(first.Word, `expected "topology" and a name, found `+describe(first), hint)
	}
}

func (p *parser) declaration(keyword string, pc piece) {
	head := Head{Doc: p.docs[pc.at(0).Offset], Keyword: pc.at(0).Word}
	pc = pc.rest()
	var decl Decl
	switch keyword {
	case "topology":
		decl = p.topology(head, pc)
	case "import":
		decl = p.importDecl(head, pc)
	case "type":
		decl = p.custom(head, pc)
	case "enum", "struct", "stream":
		decl = p.typeDecl(keyword, head, pc)
	default:
		decl = p.component(keyword, head, pc)
	}
	if decl.head().Broken {
		p.file.Skipped = append(p.file.Skipped, pc.words()...)
	}
	p.file.Decls = append(p.file.Decls, decl)
}

func (p *parser) topology(head Head, pc piece) *Topology {
	rule, miss := headGrammar.match(pc.tokens)
	if rule.Name.Present() && len(pc.tokens) > 1 {
		miss = &mismatch{index: 1}
	}
	head.Name = p.name(rule.Name.Word)
	head.Broken = p.explain("topology", pc, miss)
	if pc.end.Text == "{" {
		if !head.Broken {
			p.report(pc.end.Word, `"topology" takes no braces`, "its declarations are the rest of the file")
		}
		p.next++
		p.dropLastBrace()
	}
	return &Topology{head}
}

// dropLastBrace takes out the "}" of braces put around a whole topology.
func (p *parser) dropLastBrace() {
	if p.unwrapped {
		return
	}
	p.unwrapped = true
	depth := 0
	for i := p.next; i < len(p.tokens); i++ {
		switch p.tokens[i].Text {
		case "{":
			depth++
		case "}":
			if depth--; depth < 0 {
				p.tokens = slices.Delete(p.tokens, i, i+1)
				return
			}
		}
	}
}

func (p *parser) importDecl(head Head, pc piece) *Import {
	if pc.at(0).Text == "(" {
		p.report(pc.at(0).Word, "imports cannot be grouped", `give each its own line, such as: import "math/big"`)
		for last := pc.at(len(pc.tokens) - 1); last.Text != ")" && last.Kind != endOfFile && !p.startsDecl(); {
			last = p.take()
		}
		head.Broken = true
		return &Import{Head: head}
	}
	rule, miss := importGrammar.match(pc.tokens)
	head.Name = p.name(rule.Name.Word)
	head.Broken = p.explainLine("import", pc, miss)
	decl := &Import{Head: head, Literal: rule.Path.Word}
	var err error
	if decl.Path, err = strconv.Unquote(decl.Literal.Text); err != nil && !decl.Broken {
		p.report(decl.Literal, "this string is not closed, or has a bad escape", example("import"))
		decl.Broken = true
	}
	return decl
}

func (p *parser) custom(head Head, pc piece) *Custom {
	rule, miss := customGrammar.match(pc.tokens)
	head.Name = p.name(rule.Name.Word)
	if head.Broken = p.explainLine("type", pc, miss); head.Broken {
		return &Custom{Head: head}
	}
	return &Custom{Head: head, Type: p.goType(rule.Type), Serializer: p.goType(rule.Serializer), Immutable: rule.Immutable.Present()}
}

// explainLine is explain for a declaration that takes no braces, and skips any.
func (p *parser) explainLine(keyword string, pc piece, miss *mismatch) bool {
	if pc.end.Text == "{" {
		p.skipBraces()
		miss = cmp.Or(miss, &mismatch{index: len(pc.tokens)})
	}
	return p.explain(keyword, pc, miss)
}

func (p *parser) goType(rule *goTypeRule) *GoType {
	if rule == nil {
		return nil
	}
	t := &GoType{Pointer: rule.Star.Present(), Name: p.name(rule.First.Word)}
	if rule.Second.Present() {
		t.Package, t.Name = t.Name, p.name(rule.Second.Word)
	}
	t.Word = p.between(cmp.Or(rule.Star.Word, rule.First.Word), t.Name)
	return t
}

func (p *parser) typeDecl(keyword string, head Head, pc piece) Decl {
	rule, miss := headGrammar.match(pc.tokens)
	head.Name = p.name(rule.Name.Word)
	equals := slices.IndexFunc(pc.tokens, func(t Token) bool { return t.Text == "=" })
	isGoStruct := equals >= 0 && bodyOf(keyword) == fieldBody && pc.end.Text != "{"
	switch {
	case rule.Name.Present() && len(pc.tokens) > 1 && keyword != "stream" && (!isGoStruct || equals > 1):
		miss = &mismatch{index: 1}
	case equals >= 0 && !isGoStruct && (miss == nil || miss.index > equals):
		miss = &mismatch{index: equals}
	}
	if isGoStruct {
		head.Broken = p.explain(keyword, pc, miss)
	} else {
		head.Broken = p.explainHead(keyword, pc, miss)
	}
	if keyword == "stream" && (len(pc.tokens) == 2 || equals == 2) && pc.at(0).Text == "direct" && head.Broken && pc.at(1).Kind == Name {
		head.Name = pc.at(1).Word
	}

	if bodyOf(keyword) == nameBody {
		decl := &Enum{Head: head}
		p.block(&head, &decl.Block, true, func() { p.enumMember(decl) })
		return decl
	}
	decl := &Struct{Head: head, Stream: keyword == "stream", Direct: rule.Direct.Present()}
	if rule.Timed != nil && !head.Broken {
		decl.Time = names(p, rule.Timed.Names)
	}
	switch {
	case !isGoStruct:
		p.block(&head, &decl.Block, true, func() { p.field(decl) })
	case !head.Broken:
		decl.Type = p.goType(rule.Type)
	}
	return decl
}

func (p *parser) component(keyword string, head Head, pc piece) *Component {
	rule, miss := componentGrammar.match(pc.tokens)
	head.Name = p.name(rule.Name.Word)
	head.Broken = p.explainHead(keyword, pc, miss)
	decl := &Component{Head: head, Place: Inside(keyword), Was: p.name(rule.Was.Word)}
	p.block(&head, &decl.Block, false, func() { p.member(decl) })
	return decl
}

// explainHead is explain for a declaration that takes braces.
func (p *parser) explainHead(keyword string, pc piece, miss *mismatch) bool {
	switch {
	case miss != nil:
		miss.expected = cmp.Or(miss.expected, `"{"`)
	case pc.end.Text != "{":
		miss = &mismatch{index: len(pc.tokens), expected: `"{"`}
	}
	return p.explain(keyword, pc, miss)
}

// block calls member for each member up to the "}". Without a "{" it still
// reads the lines below as members, until one starts like a declaration.
// Commas end the members that are free to be named like a keyword.
func (p *parser) block(head *Head, b *Block, commas bool, member func()) {
	if p.peek(0).Text == "{" {
		b.Open = p.take().Word
	}
	b.Lossy = !b.Open.Present()
	for {
		p.skipTerminators(commas)
		switch t := p.peek(0); {
		case t.Text == "}":
			b.Close = p.take().Word
			return
		case !b.Open.Present() && (t.Kind == endOfFile || isKeyword(t.Text, TopLevel)):
			return
		case t.Kind == endOfFile && p.file.Truncated:
			return
		case t.Kind == endOfFile || p.startsDecl() || !commas && p.mayStartDecl():
			p.report(b.Open, fmt.Sprintf(`the "{" of %s is never closed`, words.Quote(cmp.Or(head.Name, head.Keyword).Text)), p.closingHint(t))
			b.Lossy = true
			return
		}
		member()
	}
}

// name reports a word that the scanner took for a name but that is not one.
// The word still serves as a name, so its later uses are not errors.
func (p *parser) name(w Word) Word {
	if w.Present() && !ValidName(w.Text) && !p.badNames[w.Text] {
		p.badNames[w.Text] = true
		p.report(w, words.Quote(w.Text)+" is not a valid name", nameHint(w.Text))
	}
	return w
}

func (p *parser) between(first, last Word) Word {
	return Word{p.file.Text[first.Offset:last.End()], first.Offset}
}
