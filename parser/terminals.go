package parser

import (
	"errors"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/topoc-dev/topoc/internal/words"
)

// A terminal is a place for one token in a rule. Participle's own terminals
// lose their position and fail with a piece of grammar, so rules use these.
type terminal interface{ want() want }

type want struct {
	kind TokenKind
	text string // the only text that will do, if there is one
	what string // for "expected …"
}

type (
	aName        struct{}
	aField       struct{}
	aFormerName  struct{}
	aMember      struct{}
	aType        struct{}
	aGoType      struct{}
	aStream      struct{}
	aSender      struct{}
	aGrouping    struct{}
	aPath        struct{}
	aCount       struct{}
	aDuration    struct{}
	aState       struct{}
	aRetryCount  struct{}
	anAction     struct{}
	aLateAction  struct{}
	aTimer       struct{}
	aLength      struct{}
	aZone        struct{}
	anAggregate  struct{}
	every        struct{}
	optional     struct{}
	keyed        struct{}
	broadcast    struct{}
	timed        struct{}
	ordered      struct{}
	lag          struct{}
	idle         struct{}
	ahead        struct{}
	ttl          struct{}
	clock        struct{}
	by           struct{}
	direct       struct{}
	immutable    struct{}
	star         struct{}
	colon        struct{}
	openBracket  struct{}
	closeBracket struct{}
	openParen    struct{}
	closeParen   struct{}
)

func (aName) want() want        { return want{Name, "", "a name"} }
func (aField) want() want       { return want{Name, "", "a field's name"} }
func (aFormerName) want() want  { return want{Name, "", "the former name"} }
func (aMember) want() want      { return want{Name, "", "a member's name"} }
func (aType) want() want        { return want{Name, "", "a type"} }
func (aGoType) want() want      { return want{Name, "", "the name of a Go type"} }
func (aStream) want() want      { return want{Name, "", "a stream's name"} }
func (aSender) want() want      { return want{Name, "", "a component's name"} }
func (aGrouping) want() want    { return want{Name, "", "a grouping"} }
func (aPath) want() want        { return want{String, "", "an import path in double quotes"} }
func (aCount) want() want       { return want{Number, "", "a number of tasks"} }
func (aDuration) want() want    { return want{Number, "", "a duration"} }
func (aState) want() want       { return want{Name, "", "a state's name"} }
func (aRetryCount) want() want  { return want{Number, "", "a number of retries"} }
func (anAction) want() want     { return choiceOf("on_error") }
func (aLateAction) want() want  { return choiceOf("on_late") }
func (aTimer) want() want       { return want{Name, "", "a timer's name"} }
func (aLength) want() want      { return want{Name, "", "a duration, or " + choiceOf("tumbling").what} }
func (aZone) want() want        { return want{String, "", "a time zone in double quotes"} }
func (anAggregate) want() want  { return want{Name, "", "an aggregate"} }
func (every) want() want        { return want{Name, "every", `"every" and a duration`} }
func (optional) want() want     { return want{Name, "optional", `"optional"`} }
func (timed) want() want        { return want{Name, "timed", `"timed"`} }
func (ordered) want() want      { return want{Name, "ordered", `"ordered"`} }
func (lag) want() want          { return want{Name, "lag", `"lag" and a duration`} }
func (idle) want() want         { return want{Name, "idle", `"idle"`} }
func (ahead) want() want        { return want{Name, "ahead", `"ahead"`} }
func (ttl) want() want          { return want{Name, "ttl", `"ttl"`} }
func (clock) want() want        { return want{Name, "clock", `"clock"`} }
func (keyed) want() want        { return want{Name, "keyed", `"keyed"`} }
func (broadcast) want() want    { return want{Name, "broadcast", `"broadcast"`} }
func (by) want() want           { return want{Name, "by", `"by" and a grouping`} }
func (direct) want() want       { return want{Name, "direct", `"direct"`} }
func (immutable) want() want    { return want{Name, "immutable", `"immutable"`} }
func (star) want() want         { return want{Symbol, "*", `"*"`} }
func (colon) want() want        { return want{Symbol, ":", `":"`} }
func (openBracket) want() want  { return want{Symbol, "[", `"["`} }
func (closeBracket) want() want { return want{Symbol, "]", `"]"`} }
func (openParen) want() want    { return want{Symbol, "(", `"("`} }
func (closeParen) want() want   { return want{Symbol, ")", `")"`} }

// choiceOf wants any name, since a wrong choice is for the checker to report.
func choiceOf(setting string) want {
	keyword, _ := LookupKeyword(setting, InComponent)
	return want{Name, "", words.Alternatives(keyword.Choices)}
}

// maybe matches a token, or lets the rule try something else.
type maybe[T terminal] struct{ Word }

func (m *maybe[T]) Parse(lex *lexer.PeekingLexer) error {
	var t T
	want, next := t.want(), lex.Peek()
	if next.Type != lexer.TokenType(want.kind) || want.text != "" && next.Value != want.text {
		return participle.NextMatch
	}
	m.Word = Word{next.Value, next.Pos.Offset}
	lex.Next()
	return nil
}

// need matches a token, or fails the whole rule.
type need[T terminal] struct{ Word }

func (n *need[T]) Parse(lex *lexer.PeekingLexer) error {
	var m maybe[T]
	if m.Parse(lex) != nil {
		var t T
		return &mismatch{index: lex.Cursor(), expected: t.want().what}
	}
	n.Word = m.Word
	return nil
}

// A mismatch says where a piece's tokens depart from its rule.
type mismatch struct {
	index int
	// expected is empty if the rule was complete before the piece ended.
	expected string
}

func (m *mismatch) Error() string { return "expected " + m.expected }

// A grammar parses pieces by the rule R.
type grammar[R any] struct{ parser *participle.Parser[R] }

func newGrammar[R any]() grammar[R] {
	// With no lookahead, an alternative is final once it has taken a token.
	return grammar[R]{participle.MustBuild[R](participle.UseLookahead(0))}
}

// match returns as much of the rule as the tokens fill in, and where they stop fitting.
func (g grammar[R]) match(tokens []Token) (*R, *mismatch) {
	lex, _ := lexer.Upgrade(&replay{tokens}) // replay cannot fail
	rule, err := g.parser.ParseFromLexer(lex, participle.AllowTrailing(true))
	if m, ok := errors.AsType[*mismatch](err); ok {
		return rule, m
	}
	// The one error left is participle's cap on the length of a list.
	if err != nil || lex.Cursor() < len(tokens) {
		return rule, &mismatch{index: lex.Cursor()}
	}
	return rule, nil
}

// replay hands tokens to participle.
type replay struct{ tokens []Token }

func (r *replay) Next() (lexer.Token, error) {
	if len(r.tokens) == 0 {
		return lexer.EOFToken(lexer.Position{}), nil
	}
	t := r.tokens[0]
	r.tokens = r.tokens[1:]
	return lexer.Token{Type: lexer.TokenType(t.Kind), Value: t.Text, Pos: lexer.Position{Offset: t.Offset}}, nil
}
