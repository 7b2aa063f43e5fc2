package parser

import (
	"fmt"

	"github.com/topoc-dev/topoc/internal/words"
)

func (b *Block) lose(pc piece) {
	b.Lossy = true
	b.Skipped = append(b.Skipped, pc.words()...)
}

func (p *parser) enumMember(decl *Enum) {
	pc := p.cutField()
	rule, miss := enumMemberGrammar.match(pc.tokens)
	if p.explain("member", pc, miss) {
		decl.lose(pc)
		return
	}
	decl.Members = append(decl.Members, &EnumMember{Doc: p.docs[rule.Name.Offset], Name: p.name(rule.Name.Word)})
}

func (p *parser) field(decl *Struct) {
	pc := p.cutField()
	if p.tooDeep(pc) {
		decl.lose(pc)
		return
	}
	rule, miss := fieldGrammar.match(pc.tokens)
	if p.explain("field", pc, miss) {
		decl.lose(pc)
		return
	}
	field := &Field{Doc: p.docs[rule.Name.Offset], Name: p.name(rule.Name.Word), Type: p.fieldType(rule.Type), As: p.name(rule.As.Word)}
	field.Was = p.name(rule.Was.Word)
	if rule.Colon.Present() {
		p.report(rule.Colon.Word, `a field has no ":" between its name and its type`,
			"write "+words.Quote(field.Name.Text+" "+field.Type.Text))
	}
	decl.Fields = append(decl.Fields, field)
}

// tooDeep runs before the grammar, whose recursion has no limit. A valid map
// key nests nothing, so counting "[" and "*" gives the depth.
func (p *parser) tooDeep(pc piece) bool {
	depth := 0
	for _, t := range pc.tokens {
		if t.Text != "[" && t.Text != "*" {
			continue
		}
		if depth++; depth > MaxTypeDepth {
			p.report(t.Word, fmt.Sprintf("this type is nested deeper than the limit of %d", MaxTypeDepth), "")
			return true
		}
	}
	return false
}

func (p *parser) fieldType(rule *typeRule) *Type {
	around := func(kind TypeKind, first Word, elem *typeRule) *Type {
		t := &Type{Kind: kind, Elem: p.fieldType(elem)}
		t.Word = p.between(first, t.Elem.Word)
		return t
	}
	switch {
	case rule.Optional != nil:
		return around(Optional, rule.Optional.Star.Word, rule.Optional.Elem)
	case rule.List != nil:
		return around(List, rule.List.Open.Word, rule.List.Elem)
	case rule.Map != nil:
		t := around(Map, rule.Map.Map.Word, rule.Map.Elem)
		t.Key = p.fieldType(rule.Map.Key)
		return t
	}
	return &Type{Kind: Named, Word: p.name(rule.Name.Word)}
}

func (p *parser) member(decl *Component) {
	if decl.Place&InOperator != 0 && p.peek(0).Text == "out" {
		p.result(decl)
		return
	}
	pc := p.cutClause()
	first := pc.at(0)
	keyword, known := LookupKeyword(first.Text, InComponent)
	if !known {
		message := fmt.Sprintf("expected %s, found %s", words.Alternatives(Keywords(decl.Place)), describe(first))
		p.report(first.Word, message, p.memberHint(first.Text, decl.Place))
		decl.lose(pc)
		return
	}

	pc = pc.rest()
	readable := pc
	tooDeep := keyword.hasType && p.tooDeep(pc)
	if tooDeep {
		readable = piece{} // which gives a member with no parts
	}
	member, miss := keyword.read(p, readable)
	broken := tooDeep || p.explain(keyword.Text, pc, miss)
	*member.Start() = Clause{Doc: p.docs[first.Offset], Keyword: first.Word, Broken: broken}
	if broken {
		decl.lose(pc)
	}
	decl.Members = append(decl.Members, member)
}

func (p *parser) parallelismMember(pc piece) (Member, *mismatch) {
	rule, miss := parallelismGrammar.match(pc.tokens)
	return &Parallelism{Count: rule.Count.Word}, miss
}

func (p *parser) tickMember(pc piece) (Member, *mismatch) {
	rule, miss := tickGrammar.match(pc.tokens)
	return &Tick{Period: rule.Period.Word}, miss
}

func (p *parser) stateMember(pc piece) (Member, *mismatch) {
	rule, miss := stateGrammar.match(pc.tokens)
	if miss != nil {
		return &State{}, miss
	}
	return &State{
		Name: p.name(rule.Name.Word), Type: p.fieldType(rule.Type),
		Keyed: rule.Keyed.Word, TTL: rule.TTL.period(), Clock: rule.Clock.Word,
		Broadcast: rule.Broadcast.Word, Was: p.name(rule.Was.Word),
	}, nil
}

func (r *periodRule[T]) period() Period {
	if r == nil {
		return Period{}
	}
	return Period{r.Label.Word, r.Duration.Word}
}

func (p *parser) watermarkMember(pc piece) (Member, *mismatch) {
	rule, miss := watermarkGrammar.match(pc.tokens)
	return &Watermark{Lag: Period{rule.Label.Word, rule.Lag.Word}, Idle: rule.Idle.period(), Ahead: rule.Ahead.period()}, miss
}

func (p *parser) onLateMember(pc piece) (Member, *mismatch) {
	rule, miss := onLateGrammar.match(pc.tokens)
	return &OnLate{Action: rule.Action.Word}, miss
}

func (p *parser) timerMember(pc piece) (Member, *mismatch) {
	rule, miss := timerGrammar.match(pc.tokens)
	return &Timer{Name: p.name(rule.Name.Word), Clock: rule.Clock.Word, Was: p.name(rule.Was.Word)}, miss
}

func (p *parser) retryMember(pc piece) (Member, *mismatch) {
	rule, miss := retryGrammar.match(pc.tokens)
	return &Retry{Count: rule.Count.Word, Backoff: rule.Backoff.Word}, miss
}

func (p *parser) onErrorMember(pc piece) (Member, *mismatch) {
	rule, miss := onErrorGrammar.match(pc.tokens)
	return &OnError{Action: rule.Action.Word}, miss
}

func (p *parser) outMember(pc piece) (Member, *mismatch) {
	rule, miss := outGrammar.match(pc.tokens)
	out := &Out{Streams: names(p, rule.Streams)}
	if miss != nil && miss.expected == "" && len(out.Streams) > 1 {
		// In "out A, tick 1s" the last name is no stream.
		out.Streams = out.Streams[:len(out.Streams)-1]
	}
	return out, miss
}

func (p *parser) inMember(pc piece) (Member, *mismatch) {
	rule, miss := inGrammar.match(pc.tokens)
	return p.in(rule, miss != nil), miss
}

func (p *parser) in(rule *inRule, broken bool) *In {
	if broken && !rule.By.Present() {
		return &In{} // not even the first name is sure to be a stream
	}
	in := &In{Stream: p.name(rule.Stream.Word), From: names(p, rule.From)}
	if f := rule.SetAside; f != nil {
		in.Stream = p.name(f.Stream.Word)
		if whole := p.between(f.Operator.Word, f.Close.Word); f.Operator.Text == "late" {
			in.Late = whole
		} else {
			in.Failed = whole
		}
	}
	if broken {
		return in
	}
	in.Grouping, in.Ordered, in.Optional, in.As = rule.Grouping.Word, rule.Ordered.Word, rule.Optional.Word, p.name(rule.As.Word)
	if rule.Args != nil {
		in.Paren = rule.Args.Open.Word
		for _, path := range rule.Args.Paths {
			in.Args = append(in.Args, names(p, path.Names))
		}
	}
	return in
}

func names[T terminal](p *parser, list []need[T]) []Word {
	var names []Word
	for _, n := range list {
		names = append(names, p.name(n.Word))
	}
	return names
}
