package parser

import (
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/internal/words"
)

func (p *parser) tumblingMember(pc piece) (Member, *mismatch) {
	rule, miss := tumblingGrammar.match(pc.tokens)
	return &Tumbling{Length: rule.Length.Word, Unit: rule.Unit.Word, Zone: rule.Zone.Word}, miss
}

func (p *parser) slidingMember(pc piece) (Member, *mismatch) {
	rule, miss := slidingGrammar.match(pc.tokens)
	return &Sliding{Length: rule.Length.Word, Every: Period{rule.Label.Word, rule.Every.Word}}, miss
}

func (p *parser) sessionMember(pc piece) (Member, *mismatch) {
	rule, miss := sessionGrammar.match(pc.tokens)
	return &Session{Gap: rule.Gap.Word}, miss
}

func (p *parser) withinMember(pc piece) (Member, *mismatch) {
	rule, miss := withinGrammar.match(pc.tokens)
	if rule.Second.Present() {
		return &Within{Lower: rule.First.Word, Upper: rule.Second.Word}, miss
	}
	return &Within{Upper: rule.First.Word}, miss
}

// result reads the "out" of a window or join, which declares a stream.
func (p *parser) result(decl *Component) {
	keyword := p.take().Word
	pc := p.cutResult()
	rule, miss := resultGrammar.match(pc.tokens)
	head := Head{Keyword: keyword, Name: p.name(rule.Stream.Word)}
	hasBraces, isWindow := pc.end.Text == "{", decl.Place == InWindow
	switch {
	case miss != nil || hasBraces == isWindow:
	case isWindow:
		miss = &mismatch{index: 1, expected: `"{"`}
	default:
		miss = &mismatch{index: 1}
	}
	sort := "join result"
	if isWindow {
		sort = "window result"
	}
	out := &Out{Clause: Clause{Doc: p.docs[keyword.Offset], Keyword: keyword, Broken: p.explain(sort, pc, miss)}}
	if head.Name.Present() {
		out.Streams = []Word{head.Name}
	}
	if out.Broken {
		decl.lose(pc)
	}
	decl.Members = append(decl.Members, out)

	switch {
	case hasBraces && isWindow:
		p.block(&head, &out.Block, true, func() { p.aggregate(out) })
		if t := p.peek(0); out.Close.Present() && !endsLine(t) && t.Text != "}" {
			p.report(t.Word, "unexpected "+strings.TrimPrefix(describe(t), "the ")+` after "}"`, separateMembers)
			decl.lose(p.cutClause())
		}
	case hasBraces:
		p.skipBraces()
	case isWindow:
		p.skipUnbracedAggregates()
	}
}

// cutResult takes what follows "out", up to its "{" or its end.
func (p *parser) cutResult() piece {
	start := p.next
	for t := p.peek(0); !endsLine(t) && t.Text != "{" && t.Text != "}"; t = p.peek(0) {
		p.next++
	}
	return piece{p.tokens[start:p.next], p.peek(0)}
}

// skipUnbracedAggregates passes over the lines below an "out" that lacks its
// "{", and over its "}" if the window has another.
func (p *parser) skipUnbracedAggregates() {
	for p.skipTerminators(true); p.peek(0).Kind == Name && !p.startsClause(0) && !p.startsDecl(); p.skipTerminators(true) {
		p.cutField()
	}
	after := 1
	for p.peek(after).Kind == Newline || p.peek(after).Text == ";" {
		after++
	}
	if p.peek(0).Text == "}" && (p.peek(after).Text == "}" || p.startsClause(after)) {
		p.next++
	}
}

func (p *parser) aggregate(out *Out) {
	pc := p.cutAggregate()
	rule, miss := aggregateGrammar.match(pc.tokens)
	if p.explain("aggregate", pc, miss) {
		out.lose(pc)
		return
	}
	a := &Aggregate{Doc: p.docs[rule.Name.Offset], Name: p.name(rule.Name.Word), Function: rule.Function.Word, As: p.name(rule.As.Word)}
	a.Was = p.name(rule.Was.Word)
	if rule.Call != nil {
		a.Paren = rule.Call.Open.Word
		for _, arg := range rule.Call.Args {
			whole, path := arg.Number.Word, names(p, arg.Names)
			if path != nil {
				whole = p.between(path[0], path[len(path)-1])
			}
			a.Args = append(a.Args, Argument{whole, path})
		}
	}
	out.Aggregates = append(out.Aggregates, a)
}

// cutAggregate is cutField for a list of arguments, which may break after a comma.
func (p *parser) cutAggregate() piece {
	var tokens []Token
	depth := 0
	for t := p.peek(0); t.Text != "}"; t = p.peek(0) {
		switch {
		case t.Text == "," && depth <= 0 && p.peek(2).Text != ")": // or else only the "(" is missing
			return piece{tokens, t}
		case t.Kind == Newline && tokens[len(tokens)-1].Text == "," && p.startsArgument(1):
			p.next++
			continue
		case endsLine(t):
			return piece{tokens, t}
		case t.Text == "{":
			tokens = append(tokens, p.skipBraces()...)
			continue
		case t.Text == "(":
			depth++
		case t.Text == ")":
			depth--
		}
		tokens = append(tokens, p.take())
	}
	return piece{tokens, p.peek(0)}
}

// startsArgument tells the rest of a list from a line that stands alone, and so has a second word.
func (p *parser) startsArgument(ahead int) bool {
	second := p.peek(ahead + 1).Kind
	return p.peek(ahead).Text != "}" && second != Name && second != Number
}

const (
	separateMembers = `separate members with a line break or ";"`
	placeOfOptional = `"optional" follows the grouping, as in: in Payment by fields(order) optional as paid`
)

// operatorHint is habitHint for the parts of windows and joins.
func operatorHint(sort string, pc piece, miss *mismatch) string {
	found := pc.at(miss.index)
	switch sort {
	case "aggregate":
		return aggregateHint(pc, miss)
	case "window result", "join result":
		return resultHint(sort, pc, miss)
	case "tumbling", "sliding", "session", "within":
		return shapeHint(sort, pc, miss)
	case "in":
		afterOptional := miss.index > 0 && pc.at(miss.index-1).Text == "optional" && found.Kind == Name && !isKeyword(found.Text, InComponent)
		if found.Text == "optional" || afterOptional {
			return placeOfOptional
		}
	}
	return ""
}

func resultHint(sort string, pc piece, miss *mismatch) string {
	name := "Result"
	if miss.index > 0 {
		name = words.Clip(pc.at(0).Text)
	}
	switch found := pc.at(miss.index); {
	case found.Text == ",":
		return "the result is one stream, which any number of components can take"
	case found.Text == "timed", found.Text == "direct":
		return "the result is always timed and never direct; leave this out"
	case miss.index > 0 && isKeyword(found.Text, InComponent):
		return separateMembers
	case sort == "join result":
		return "a join's result has a field for each input, and needs only a name, as in: out " + name
	}
	return "a window's result lists its aggregates in braces, as in: out " + name + " { n count }; for none, write {}"
}

func shapeHint(sort string, pc piece, miss *mismatch) string {
	found, before := pc.at(miss.index), pc.at(max(miss.index-1, 0))
	zoned := slices.ContainsFunc(pc.tokens, func(t Token) bool { return t.Kind == String })
	switch {
	case found.Text == "in" && zoned && before.Kind == Number:
		return `only a calendar window has a time zone, as in: tumbling day in "Europe/Berlin"`
	case sort == "tumbling" && miss.index > 0 && before.Text == "in":
		return `use straight double quotes, as in: tumbling day in "Europe/Berlin"`
	case sort == "tumbling" && miss.index == 1 && found.Kind == String:
		return `"in" comes before the zone, as in: tumbling day in "Europe/Berlin"`
	case sort == "tumbling" && found.Text == "every":
		return "windows that overlap are sliding, as in: sliding 1h every 5m"
	case sort == "sliding" && miss.index == 1 && found.Kind != Name:
		return "say how often a window starts, as in: sliding 1h every 5m; windows that do not overlap are tumbling"
	case sort == "within" && miss.index == 1 && (found.Text == "and" || found.Kind == Number || found.Text == "," && pc.at(2).Kind == Number):
		return `put "to" between the bounds, as in: within -1m to 10m`
	case miss.index == 1 && before.Kind == Number && strings.Trim(before.Text, "+-.0123456789") == "" && found.Kind == Name:
		return "a duration is a number and a unit with no space between them, as in 30s, 5m, 1h or 7d"
	}
	return ""
}

func aggregateHint(pc piece, miss *mismatch) string {
	found, next := pc.at(miss.index), pc.at(miss.index+1)
	switch {
	case miss.index == 1 && (found.Text == ":" || found.Text == "="):
		return "leave it out; " + example("aggregate")
	case miss.index == 1 && found.Kind == Number && isKeyword(pc.at(0).Text, InComponent):
		return words.Quote(pc.at(0).Text) + ` belongs to the window, outside the braces of "out"`
	case miss.index == 1 && found.Text == "(", miss.index == 2 && pc.at(1).Text == "as":
		return "the name of the result's field comes first, as in: total sum(cents)"
	case found.Text == "*" && pc.at(1).Text == "count":
		return `write "count", with no arguments`
	case miss.index > 2 && found.Kind == Symbol && strings.ContainsAny(found.Text, "(+-*/<>="):
		return "an aggregate takes fields, and no expressions; compute the value in a bolt before or after the window"
	case miss.expected == "" && found.Kind == Name && next.Kind == Name:
		return `separate aggregates with a line break or ","`
	}
	return example("aggregate")
}
