package parser

import (
	"sort"
	"strings"
)

// Limits on a source.
const (
	MaxSourceSize = 4 << 20 // in bytes, as stored
	MaxTypeDepth  = 32
)

// A Word is a stretch of [File.Text]. A word that is absent has no text.
type Word struct {
	Text   string
	Offset int
}

// End is the offset just after the word.
func (w Word) End() int { return w.Offset + len(w.Text) }

// Present reports whether the source has the word.
func (w Word) Present() bool { return w.Text != "" }

// An Error is a mistake in the encoding or the syntax.
type Error struct {
	At      Word
	Message string
	Hint    string
}

// A File is one parsed source.
type File struct {
	// Text is the source as UTF-8, with no byte order mark and "\n" for every
	// line end. All offsets count its bytes.
	Text   string
	Tokens []Token // comments included
	Decls  []Decl
	// Skipped holds the words of declarations too broken to be in Decls.
	Skipped []Word
	// Truncated says that an error kept the rest of the source from being read.
	Truncated bool

	lineStarts []int
}

// A Position is a place in a file. Lines and columns count from 1, columns in bytes.
type Position struct {
	Line, Column int
	LineText     string
}

// Position locates an offset.
func (f *File) Position(offset int) Position {
	line := sort.SearchInts(f.lineStarts, offset+1)
	start, end := f.lineStarts[line-1], len(f.Text)
	if line < len(f.lineStarts) {
		end = f.lineStarts[line] - 1
	}
	return Position{Line: line, Column: offset - start + 1, LineText: f.Text[start:end]}
}

// LineStart gives the offset at which a line starts.
func (f *File) LineStart(line int) int { return f.lineStarts[line-1] }

func newFile(text string) *File {
	f := &File{Text: text}
	start := 0
	for line := range strings.SplitSeq(text, "\n") {
		f.lineStarts = append(f.lineStarts, start)
		start += len(line) + 1
	}
	return f
}

// A Decl is a [*Topology], [*Import], [*Custom], [*Enum], [*Struct] or [*Component].
type Decl interface{ head() *Head }

// A Head is what every declaration starts with.
type Head struct {
	Doc     []string // the comment right above, without its markers
	Keyword Word
	Name    Word
	// Broken says that the declaration's first line has a reported error, so
	// that what follows Name may be missing.
	Broken bool
}

func (h *Head) head() *Head { return h }

// A Block is the braces of a declaration.
type Block struct {
	Open, Close Word
	// Lossy says that a member has a reported error, and may be missing.
	Lossy bool
	// Skipped holds the words of such members.
	Skipped []Word
}

// A Topology names the file's topology.
type Topology struct{ Head }

// An Import names a Go package. Its Name may be absent.
type Import struct {
	Head
	Literal Word // the path in its quotes
	Path    string
}

// A Custom brings in a Go type.
type Custom struct {
	Head
	Type, Serializer *GoType // nil if not written
	Immutable        bool
}

// A GoType is a name in Go, such as *big.Int.
type GoType struct {
	Word          // all of it
	Pointer       bool
	Package, Name Word
}

// An Enum lists names.
type Enum struct {
	Head
	Block
	Members []*EnumMember
}

// An EnumMember is one name of an [Enum].
type EnumMember struct {
	Doc  []string
	Name Word
}

// A Struct is a struct or a stream.
type Struct struct {
	Head
	Block
	Stream bool
	Direct bool
	// Time is the path in "timed(…)". It is nil in a broken head.
	Time   Path
	Fields []*Field
	// Type is the Go struct after "=", which stands in for the braces. It is nil in a broken head.
	Type *GoType
}

// A Field belongs to a [Struct].
type Field struct {
	Doc  []string
	Name Word
	Type *Type
	As   Word
	Was  Word // the former name
}

// TypeKind says which form a [Type] has.
type TypeKind int

// The forms of a type.
const (
	Named TypeKind = iota + 1
	Optional
	List
	Map
)

// A Type is a type as written.
type Type struct {
	Word // all of it
	Kind TypeKind
	Key  *Type // of a Map
	Elem *Type // unless Named
}

// A Component is a spout, a bolt, a window or a join.
type Component struct {
	Head
	Block
	// Place says where its members stand, and so which of the four it is.
	Place   Place
	Was     Word // the former name
	Members []Member
}

// A Member is a [*Parallelism], [*Tick], [*Out], [*In], [*State], [*Retry],
// [*OnError], [*Watermark], [*OnLate], [*Timer], [*Tumbling], [*Sliding],
// [*Session] or [*Within]. One that is outside its [Keyword.Places] is no syntax error.
type Member interface{ Start() *Clause }

// A Clause is what every member of a component starts with.
type Clause struct {
	Doc     []string
	Keyword Word
	// Broken says that the member has a reported error, and lacks its later parts.
	Broken bool
}

// Start returns the part that all members have.
func (c *Clause) Start() *Clause { return c }

// Parallelism sets a component's number of tasks.
type Parallelism struct {
	Clause
	Count Word
}

// Tick sets a bolt's period.
type Tick struct {
	Clause
	Period Word
}

// Out lists streams that a component emits. In a window or join it declares one.
type Out struct {
	Clause
	Streams []Word
	// Only a window's has braces, and aggregates between them.
	Block
	Aggregates []*Aggregate
}

// An Aggregate is a field of a window's result.
type Aggregate struct {
	Doc            []string
	Name, Function Word
	// Paren opens the arguments, of which there may be none.
	Paren Word
	Args  []Argument
	As    Word
	Was   Word // the former name
}

// An Argument of an [Aggregate] is a number or a path.
type Argument struct {
	Word      // all of it
	Path Path // nil for a number
}

// In is a subscription.
type In struct {
	Clause
	// Failed is all of "failed(Stream)", in a subscription to failures.
	Failed Word
	// Late is all of "late(Stream)", in a subscription to late tuples.
	Late     Word
	Stream   Word
	From     []Word
	Grouping Word
	// Paren opens the grouping's arguments, of which there may be none.
	Paren    Word
	Args     []Path
	Ordered  Word
	Optional Word
	As       Word
}

// State declares something that a component keeps.
type State struct {
	Clause
	Name      Word
	Type      *Type // nil if the clause is broken
	Keyed     Word
	TTL       Period
	Clock     Word
	Broadcast Word
	Was       Word // the former name
}

// A Period is a word and a duration, such as "idle 1m". Both may be absent.
type Period struct{ Label, Duration Word }

// Retry sets how often a bolt tries a tuple again.
type Retry struct {
	Clause
	Count, Backoff Word
}

// OnError says what a bolt does with a tuple that it has given up on.
type OnError struct {
	Clause
	Action Word
}

// Watermark says how far a component's timed streams may be out of order.
type Watermark struct {
	Clause
	Lag, Idle, Ahead Period
}

// OnLate says what a source does with a late tuple that has no subscriber.
type OnLate struct {
	Clause
	Action Word
}

// Timer declares a time that a bolt can set for each key.
type Timer struct {
	Clause
	Name, Clock Word
	Was         Word // the former name
}

// Tumbling gives windows that follow one another. It has a Length or a Unit.
type Tumbling struct {
	Clause
	Length, Unit Word
	Zone         Word // in its quotes
}

// Sliding gives windows that overlap.
type Sliding struct {
	Clause
	Length Word
	Every  Period
}

// Session gives windows that end at a gap.
type Session struct {
	Clause
	Gap Word
}

// Within bounds the time between the tuples that a join pairs. Lower may be absent.
type Within struct {
	Clause
	Lower, Upper Word
}

// A Path is names joined by dots.
type Path []Word
