package parser

import (
	"slices"

	"github.com/topoc-dev/topoc/internal/words"
)

// keywords is the one list of the words that start a declaration or a member.
// Diagnostics and completion offer them in this order.
//
// A new member takes a row here, a rule in grammar.go, a node in tree.go, and
// its meaning in package dsl. Tests then say what the editor's support and the
// manual lack.
var keywords = []Keyword{
	{
		Text: "topology", Places: TopLevel,
		examples: []string{"topology wordcount"},
		foreign:  []string{"package"},
	},
	{
		Text: "import", Places: TopLevel,
		examples: []string{`import "math/big"`},
	},
	{
		Text: "type", Places: TopLevel,
		Modifiers: []string{"with", "immutable"},
		examples:  []string{"type Addr = netip.Addr", "type Big = *big.Int with BigSerializer"},
	},
	{
		Text: "enum", Places: TopLevel, body: nameBody,
		examples: []string{"enum Status { open, closed }"},
	},
	{
		Text: "struct", Places: TopLevel, body: fieldBody,
		examples: []string{"struct Point { x double, y double }"},
		foreign:  []string{"record", "class"},
	},
	{
		Text: "stream", Places: TopLevel, body: fieldBody,
		Modifiers: []string{"direct", "timed"},
		examples:  []string{"stream Word { word string }"},
		foreign:   []string{"message", "tuple"},
	},
	{
		Text: "spout", Places: TopLevel, body: memberBody, inside: InSpout,
		Modifiers: []string{"was"},
		examples:  []string{"spout lines { out Line }"},
	},
	{
		Text: "bolt", Places: TopLevel, body: memberBody, inside: InBolt,
		Modifiers: []string{"was"},
		examples:  []string{"bolt split { in Line by shuffle }"},
	},
	{
		Text: "window", Places: TopLevel, body: memberBody, inside: InWindow,
		Modifiers: []string{"was"},
		examples:  []string{"window counts { in Word by fields(word); tumbling 1m; out Count { n count } }"},
	},
	{
		Text: "join", Places: TopLevel, body: memberBody, inside: InJoin,
		Modifiers: []string{"was"},
		examples:  []string{"join settle { in Order by fields(id); in Payment by fields(order); within 10m; out Settled }"},
	},

	{
		Text: "in", Places: InBolt | InOperator, read: (*parser).inMember,
		Modifiers: []string{"from", "by", "ordered", "optional", "as"},
		misplaced: hints{InSpout: "a spout only emits; what takes a stream is a bolt"},
		examples:  []string{"in Word by shuffle", "in Word from split by fields(word)"},
		foreign:   []string{"input", "inputs", "subscribe"},
	},
	{
		Text: "out", Places: InComponent, read: (*parser).outMember,
		examples: []string{"out Word, Count"},
		foreign:  []string{"output", "outputs", "emit", "emits"},
	},
	{
		Text: "parallelism", Places: InComponent, Setting: true, read: (*parser).parallelismMember,
		examples: []string{"parallelism 4"},
		foreign:  []string{"parallel", "parallelismhint", "tasks"},
	},
	{
		Text: "tick", Places: InBolt, Setting: true, read: (*parser).tickMember,
		misplaced: hints{
			InSpout:    "only bolts tick; a spout keeps its own time in Next",
			InOperator: "only bolts tick; windows and joins go by the watermark, and not by the wall clock",
		},
		examples: []string{"tick 500ms", "tick 1m30s"},
	},
	{
		Text: "state", Places: InSpout | InBolt, hasType: true, read: (*parser).stateMember,
		Modifiers: []string{"keyed", "ttl", "clock", "broadcast", "was"},
		misplaced: hints{InOperator: "the compiler writes the state of a window or join; keep your own in a bolt, or in a window's fold(…)"},
		examples:  []string{"state position long", "state total long keyed"},
		foreign:   []string{"var"},
	},
	{
		Text: "retry", Places: InBolt, Setting: true, read: (*parser).retryMember,
		Modifiers: []string{"backoff"},
		misplaced: hints{
			InSpout:    "only a bolt's tuples are retried; to be called again, Next returns topo.ErrIdle",
			InOperator: noHandler,
		},
		examples: []string{"retry 3", "retry 3 backoff 100ms"},
		foreign:  []string{"retries", "attempts"},
	},
	{
		Text: "on_error", Places: InBolt, Setting: true, read: (*parser).onErrorMember,
		Choices: []string{"stop", "skip"},
		misplaced: hints{
			InSpout:    "only a bolt can skip a tuple; an error from Next always ends the run",
			InOperator: noHandler,
		},
		examples: []string{"on_error skip"},
		foreign:  []string{"onerror", "onfailure"},
	},
	{
		Text: "watermark", Places: InSpout | InBolt, Setting: true, read: (*parser).watermarkMember,
		Modifiers: []string{"lag", "idle", "ahead"},
		misplaced: hints{InOperator: `a window or join has the watermark of its inputs; to wait longer for tuples, raise the "lag" of their source`},
		examples:  []string{"watermark lag 5s", "watermark lag 5s idle 1m ahead 1h"},
		foreign:   []string{"lateness", "allowedlateness", "outoforderness"},
	},
	{
		Text: "on_late", Places: InSpout | InBolt, Setting: true, read: (*parser).onLateMember,
		Choices:   []string{"stop", "skip"},
		misplaced: hints{InOperator: "only a source decides what is late, so no late tuple reaches a window or join; move this to the component where event time starts"},
		examples:  []string{"on_late skip"},
		foreign:   []string{"onlate", "late"},
	},
	{
		Text: "timer", Places: InBolt, read: (*parser).timerMember,
		Modifiers: []string{"clock", "was"},
		misplaced: hints{
			InSpout:    "a timer belongs to a key, and keys come from a bolt's fields grouping",
			InOperator: "a timer calls a method of yours, and only a bolt has those",
		},
		examples: []string{"timer quiet", "timer flush clock"},
		foreign:  []string{"timeout", "alarm"},
	},
	{
		Text: "tumbling", Places: InOperator, Setting: true, read: (*parser).tumblingMember,
		Choices:   []string{"day", "week", "month"},
		Modifiers: []string{"in"},
		misplaced: hints{InSpout | InBolt: windowOfItsOwn},
		examples:  []string{"tumbling 5m", `tumbling day in "Europe/Berlin"`},
		foreign:   []string{"tumble", "fixed"},
	},
	{
		Text: "sliding", Places: InWindow, Setting: true, read: (*parser).slidingMember,
		Modifiers: []string{"every"},
		misplaced: hints{InSpout | InBolt: windowOfItsOwn, InJoin: pairsBy},
		examples:  []string{"sliding 1h every 5m"},
		foreign:   []string{"hop", "hopping", "slide"},
	},
	{
		Text: "session", Places: InWindow, Setting: true, read: (*parser).sessionMember,
		misplaced: hints{InSpout | InBolt: windowOfItsOwn, InJoin: pairsBy},
		examples:  []string{"session 30m"},
		foreign:   []string{"gap"},
	},
	{
		Text: "within", Places: InJoin, Setting: true, read: (*parser).withinMember,
		Modifiers: []string{"to"},
		misplaced: hints{
			InSpout | InBolt: `a join is a component of its own, declared with "join"; a bolt can take its result`,
			InWindow:         `"within" is for a join; a window is "tumbling", "sliding" or "session"`,
		},
		examples: []string{"within 10m", "within -1m to 10m"},
		foreign:  []string{"between", "interval"},
	},
}

const (
	noHandler      = "a window or join has no handler that could fail; put this in the bolt that takes its result"
	windowOfItsOwn = `a window is a component of its own, declared with "window"; a bolt can take its result`
	pairsBy        = `a join pairs tuples "within" a time of each other, or in one "tumbling" window`
)

// A Keyword is a word that starts a declaration or a member of a component.
// None is reserved: anywhere else it is an ordinary name.
type Keyword struct {
	Text   string
	Places Place
	// Setting says that the member takes a value, and is given at most once.
	Setting bool
	// Choices are the values of a setting that takes one of a few words.
	Choices []string
	// Modifiers are the fixed words that start its later parts.
	Modifiers []string

	misplaced hints
	examples  []string // the hint of last resort
	foreign   []string // what other languages call it, folded
	body      body     // of a declaration
	inside    Place    // where the members of a component stand
	hasType   bool     // so the member's depth needs a limit
	// read parses what follows a member's keyword.
	read func(*parser, piece) (Member, *mismatch)
}

// hints holds a hint for each of some sets of places, which do not overlap.
type hints map[Place]string

// Misplaced returns the hint for a member in a component that cannot have it.
func (k Keyword) Misplaced(place Place) string {
	for places, hint := range k.misplaced {
		if places&place != 0 {
			return hint
		}
	}
	return ""
}

// A Place is a set of the places where a keyword can stand.
type Place uint

// The places.
const (
	TopLevel Place = 1 << iota
	InSpout
	InBolt
	InWindow
	InJoin

	// InOperator is for the components that the compiler writes.
	InOperator  = InWindow | InJoin
	InComponent = InSpout | InBolt | InOperator
)

// A body is what a declaration has between its braces.
type body int

const (
	noBody body = iota
	nameBody
	fieldBody
	memberBody
)

// Keywords lists the keywords that can stand in any of the places.
func Keywords(places Place) []string {
	var list []string
	for _, k := range keywords {
		if k.Places&places != 0 {
			list = append(list, k.Text)
		}
	}
	return list
}

// LookupKeyword returns the keyword that is written so in any of the places.
// The caller must not change its lists.
func LookupKeyword(text string, places Place) (Keyword, bool) {
	i := slices.IndexFunc(keywords, func(k Keyword) bool { return k.Text == text && k.Places&places != 0 })
	if i < 0 {
		return Keyword{}, false
	}
	return keywords[i], true
}

func isKeyword(text string, places Place) bool {
	_, ok := LookupKeyword(text, places)
	return ok
}

// Inside returns the place of a component's members, and 0 for any other keyword.
func Inside(declaration string) Place {
	keyword, _ := LookupKeyword(declaration, TopLevel)
	return keyword.inside
}

func bodyOf(declaration string) body {
	keyword, _ := LookupKeyword(declaration, TopLevel)
	return keyword.body
}

// memberWith returns the first member of which a word starts a later part, or "".
func memberWith(modifier string) string {
	for _, k := range keywords {
		if k.Places&InComponent != 0 && slices.Contains(k.Modifiers, modifier) {
			return k.Text
		}
	}
	return ""
}

// continues reports whether a word starts a later part of a member. One whose
// keyword is unknown may have any part.
func continues(member, word string) bool {
	if isKeyword(word, InComponent) {
		return false // "in" starts a subscription far more often than a zone
	}
	if keyword, known := LookupKeyword(member, InComponent); known {
		return slices.Contains(keyword.Modifiers, word)
	}
	return memberWith(word) != ""
}

// meantKeyword returns the keyword that a foreign or misspelt word stands for, or "".
func (p *parser) meantKeyword(word string, places Place) string {
	folded := words.Fold(word)
	for _, k := range keywords {
		if k.Places&places != 0 && slices.Contains(k.foreign, folded) {
			return k.Text
		}
	}
	return p.speller.Nearest(word, Keywords(places))
}
