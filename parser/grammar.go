package parser

// The rules below each match one piece: a declaration up to its "{", or one
// member. The keyword that starts a piece has been taken off, because a
// misspelt one still picks a rule.

var (
	headGrammar        = newGrammar[headRule]()
	componentGrammar   = newGrammar[componentRule]()
	importGrammar      = newGrammar[importRule]()
	customGrammar      = newGrammar[customRule]()
	enumMemberGrammar  = newGrammar[enumMemberRule]()
	fieldGrammar       = newGrammar[fieldRule]()
	parallelismGrammar = newGrammar[parallelismRule]()
	tickGrammar        = newGrammar[tickRule]()
	outGrammar         = newGrammar[outRule]()
	inGrammar          = newGrammar[inRule]()
	stateGrammar       = newGrammar[stateRule]()
	retryGrammar       = newGrammar[retryRule]()
	onErrorGrammar     = newGrammar[actionRule[anAction]]()
	onLateGrammar      = newGrammar[actionRule[aLateAction]]()
	watermarkGrammar   = newGrammar[watermarkRule]()
	timerGrammar       = newGrammar[timerRule]()
	tumblingGrammar    = newGrammar[tumblingRule]()
	slidingGrammar     = newGrammar[slidingRule]()
	sessionGrammar     = newGrammar[sessionRule]()
	withinGrammar      = newGrammar[withinRule]()
	resultGrammar      = newGrammar[resultRule]()
	aggregateGrammar   = newGrammar[aggregateRule]()
)

type headRule struct {
	Name   need[aName]   `parser:"@@"`
	Direct maybe[direct] `parser:"@@?"`
	Timed  *timedRule    `parser:"@@?"`
	Type   *goTypeRule   `parser:"('=' @@)?"`
}

type componentRule struct {
	Name need[aName]       `parser:"@@"`
	Was  need[aFormerName] `parser:"('was' @@)?"`
}

type timedRule struct {
	Timed maybe[timed]     `parser:"@@"`
	Open  need[openParen]  `parser:"@@"`
	Names []need[aField]   `parser:"@@ ('.' @@)*"`
	Close need[closeParen] `parser:"@@"`
}

type importRule struct {
	Name maybe[aName] `parser:"@@?"`
	Path need[aPath]  `parser:"@@"`
}

type customRule struct {
	Name       need[aName]      `parser:"@@"`
	Type       *goTypeRule      `parser:"('=' @@)?"`
	Serializer *goTypeRule      `parser:"('with' @@)?"`
	Immutable  maybe[immutable] `parser:"@@?"`
}

type goTypeRule struct {
	Star   maybe[star]   `parser:"@@?"`
	First  need[aGoType] `parser:"@@"`
	Second need[aGoType] `parser:"('.' @@)?"`
}

type enumMemberRule struct {
	Name need[aMember] `parser:"@@"`
}

type fieldRule struct {
	Name need[aField] `parser:"@@"`
	// The colon is a mistake, but one after which the field can still be checked.
	Colon maybe[colon]      `parser:"@@?"`
	Type  *typeRule         `parser:"@@"`
	As    need[aName]       `parser:"('as' @@)?"`
	Was   need[aFormerName] `parser:"('was' @@)?"`
}

type typeRule struct {
	Optional *optionalRule `parser:"  @@"`
	List     *listRule     `parser:"| @@"`
	Map      *mapRule      `parser:"| (?= 'map' '[') @@"`
	Name     need[aType]   `parser:"| @@"`
}

type optionalRule struct {
	Star maybe[star] `parser:"@@"`
	Elem *typeRule   `parser:"@@"`
}

type listRule struct {
	Open  maybe[openBracket] `parser:"@@"`
	Close need[closeBracket] `parser:"@@"`
	Elem  *typeRule          `parser:"@@"`
}

type mapRule struct {
	Map   need[aType]        `parser:"@@ '['"`
	Key   *typeRule          `parser:"@@"`
	Close need[closeBracket] `parser:"@@"`
	Elem  *typeRule          `parser:"@@"`
}

type parallelismRule struct {
	Count need[aCount] `parser:"@@"`
}

type tickRule struct {
	Period need[aDuration] `parser:"@@"`
}

type outRule struct {
	Streams []need[aStream] `parser:"@@ (',' @@)*"`
}

type inRule struct {
	SetAside *setAsideRule   `parser:"( (?= ('failed' | 'late') '(') @@"`
	Stream   need[aStream]   `parser:"| @@ )"`
	From     []need[aSender] `parser:"('from' @@ (',' @@)*)?"`
	By       need[by]        `parser:"@@"`
	Grouping need[aGrouping] `parser:"@@"`
	Args     *argsRule       `parser:"@@?"`
	Ordered  maybe[ordered]  `parser:"@@?"`
	Optional maybe[optional] `parser:"@@?"`
	As       need[aName]     `parser:"('as' @@)?"`
}

type setAsideRule struct {
	Operator need[aName]      `parser:"@@ '('"`
	Stream   need[aStream]    `parser:"@@"`
	Close    need[closeParen] `parser:"@@"`
}

type argsRule struct {
	Open  maybe[openParen] `parser:"@@"`
	Paths []pathRule       `parser:"((?! ')') @@ (',' @@)*)?"`
	Close need[closeParen] `parser:"@@"`
}

type pathRule struct {
	Names []need[aName] `parser:"@@ ('.' @@)*"`
}

type stateRule struct {
	Name      need[aState]      `parser:"@@"`
	Type      *typeRule         `parser:"@@"`
	Keyed     maybe[keyed]      `parser:"( @@"`
	TTL       *periodRule[ttl]  `parser:"  ( @@"`
	Clock     maybe[clock]      `parser:"    @@? )? )?"`
	Broadcast maybe[broadcast]  `parser:"@@?"`
	Was       need[aFormerName] `parser:"('was' @@)?"`
}

// A periodRule is the word T and a duration.
type periodRule[T terminal] struct {
	Label    maybe[T]        `parser:"@@"`
	Duration need[aDuration] `parser:"@@"`
}

type watermarkRule struct {
	Label need[lag]          `parser:"@@"`
	Lag   need[aDuration]    `parser:"@@"`
	Idle  *periodRule[idle]  `parser:"@@?"`
	Ahead *periodRule[ahead] `parser:"@@?"`
}

type timerRule struct {
	Name  need[aTimer]      `parser:"@@"`
	Clock maybe[clock]      `parser:"@@?"`
	Was   need[aFormerName] `parser:"('was' @@)?"`
}

type tumblingRule struct {
	Length maybe[aDuration] `parser:"  @@"`
	Unit   need[aLength]    `parser:"| @@"`
	Zone   need[aZone]      `parser:"  ('in' @@)?"`
}

type slidingRule struct {
	Length need[aDuration] `parser:"@@"`
	Label  need[every]     `parser:"@@"`
	Every  need[aDuration] `parser:"@@"`
}

type sessionRule struct {
	Gap need[aDuration] `parser:"@@"`
}

type withinRule struct {
	First  need[aDuration] `parser:"@@"`
	Second need[aDuration] `parser:"('to' @@)?"`
}

type resultRule struct {
	Stream need[aStream] `parser:"@@"`
}

type aggregateRule struct {
	Name     need[aField]      `parser:"@@"`
	Function need[anAggregate] `parser:"@@"`
	Call     *callRule         `parser:"@@?"`
	As       need[aName]       `parser:"('as' @@)?"`
	Was      need[aFormerName] `parser:"('was' @@)?"`
}

// A callRule takes more than any aggregate does, so that the checker can say what is wrong.
type callRule struct {
	Open  maybe[openParen] `parser:"@@"`
	Args  []argumentRule   `parser:"((?! ')') @@ (',' @@)*)?"`
	Close need[closeParen] `parser:"@@"`
}

type argumentRule struct {
	Number maybe[aCount]  `parser:"  @@"`
	Names  []need[aField] `parser:"| @@ ('.' @@)*"`
}

type retryRule struct {
	Count   need[aRetryCount] `parser:"@@"`
	Backoff need[aDuration]   `parser:"('backoff' @@)?"`
}

type actionRule[T terminal] struct {
	Action need[T] `parser:"@@"`
}
