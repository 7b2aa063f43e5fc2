package dsl

import (
	"go/types"
	"strings"
	"time"
)

// A Topology is one source file, checked and planned. Every reference in it is
// resolved and every Go name assigned, so that generating code from it cannot fail.
type Topology struct {
	Named
	Declarations

	// Each list is in source order.
	Components []*Component
	Routers    []*Router
}

// Declarations are the types of one source, be it a topology or a shared file.
type Declarations struct {
	// Path is that of the [Source].
	Path string

	// Each list is in source order.
	Customs []*Custom // every `type`, even one that turns out to be no KindCustom
	Enums   []*Enum
	Structs []*Struct // streams included

	// SharedCustoms are those of all the folder's shared files.
	SharedCustoms []*Custom
}

// Named is what every declaration has.
type Named struct {
	Name   string   // as written
	GoName string   // see [GoName]
	Doc    []string // the comment above, one line each, without comment markers
	Span   Span     // of the name
	// Was is the former name of a field, component, state or timer, if it has one.
	Was string
}

// A Custom is a Go type of the user's that topoc does not look into. One that a Go struct
// holds need not be declared, and is then named as in Go, such as uuid.UUID.
type Custom struct {
	Named
	Type GoType
	// Serializer is nil when Type marshals itself.
	Serializer *GoType
	// Immutable is as declared.
	Immutable bool

	// The rest is known once the Go packages are loaded.

	// Appends says that Type has AppendBinary, which is preferred to MarshalBinary.
	Appends bool
	// Protobuf says that Type is a protobuf message with no marshalling of its own.
	Protobuf bool
	// Flat says that Type has no pointer in it but strings, and no Serializer.
	Flat bool
}

// IsAssignable reports whether an assignment will do as a copy.
func (c *Custom) IsAssignable() bool { return c.Flat || c.Immutable }

// A GoType names a Go type, or a pointer to one.
type GoType struct {
	Pointer    bool
	ImportPath string // empty for the generated file's own package
	Name       string
	Span       Span
	// Declaration is where Go declares it, once that is loaded.
	Declaration Span
}

// An Enum numbers its members from 0.
type Enum struct {
	Named
	Members []Named // GoName is the whole constant's name, such as StatusFetched
}

// A Struct is a struct or a stream.
type Struct struct {
	Named
	Stream bool
	Direct bool
	Shared bool // declared in a shared file
	// Time leads to a tuple's event time, in a stream that is declared timed.
	Time Path
	// ResultOf is the window or join that declares the stream, and whose rules give its time.
	ResultOf *Component
	Fields   []*Field

	// GoType is what follows "=" in the declaration, if anything. A faulty one has no name.
	GoType *GoType
	// Go is the user's Go type, or nil if topoc generates the struct. One that
	// is nested in another need not be declared, and is then named as in Go.
	Go types.Type
	// Partial says that Go, or a struct embedded in it, has a field that does not travel.
	Partial bool
}

// A Field belongs to a [Struct]. If it is promoted from an embedded Go struct, its
// GoName is the shortest selector, such as Audit.ID where the outer struct has an ID
// too. The Span of a Go struct's field is in a Go file.
type Field struct {
	Named
	Type *Type
}

// Kind says which sort of [Type] something has.
type Kind int

// The kinds. A list of KindUint8 is always KindBytes.
const (
	KindBool Kind = iota + 1
	KindInt8
	KindInt16
	KindInt32
	KindInt64
	KindUint8
	KindUint16
	KindUint32
	KindUint64
	KindFloat32
	KindFloat64
	KindString
	KindBytes
	KindTime
	KindDuration
	KindList
	KindMap
	KindOptional
	KindEnum
	KindStruct
	KindCustom
)

// A Type is the type of a field or a state.
type Type struct {
	Kind   Kind
	Key    *Type   // of a map
	Elem   *Type   // of a list, map or optional
	Enum   *Enum   // for KindEnum
	Struct *Struct // for KindStruct
	Custom *Custom // for KindCustom

	// Go is set for a type that comes from the user's Go code. It may differ from the one
	// that Kind stands for, as an int, an array or a named type does. The elements of
	// bytes may be of a named type too.
	Go types.Type
	// Array says that a list, or bytes, has exactly Len elements.
	Array bool
	Len   int
	// Immutable says that a list, or bytes, is of a type that is declared so.
	Immutable bool
	// Keyable says that Go can be the key of a map.
	Keyable bool
	// Private is set if generated code can name neither Go nor a type to stand for it,
	// and says why. It can still be in a field of a Go struct.
	Private string
	// Hidden says that generated code cannot name Go, though its underlying type may stand for it.
	Hidden bool
}

// Present is the type of a value that is not nil: t without the optionals around it.
func (t *Type) Present() *Type {
	for t.Kind == KindOptional {
		t = t.Elem
	}
	return t
}

// A Component is a spout, a bolt, a window or a join.
type Component struct {
	Named
	// A bolt has none of these three.
	Spout  bool
	Window *Window
	Join   *Join
	// Parallelism is at least 1. A fused bolt takes its chain head's instead.
	Parallelism     int
	SetsParallelism bool          // in the source, even if to 1
	Tick            time.Duration // 0 for none
	Inputs          []*Input
	Outputs         []*Struct
	// FailedOutputs are the streams whose failures in this bolt have a subscriber.
	FailedOutputs []*Struct
	// LateOutputs are the streams whose late tuples in this source have a subscriber.
	LateOutputs []*Struct
	Policy      Policy
	States      []*State
	Timers      []*Timer
	// Key is nil without keyed state, a timer or a window by fields. It has a field for
	// each path of the first fields input. A bolt's is a Go type if there are several.
	Key *Struct
	// Source says that the component emits a timed stream and takes none, and so
	// decides what is late.
	Source    bool
	Watermark Watermark

	// Fused is set by planning, for a bolt that runs as a call inside its
	// sender. A chain is a component that is not fused, the chain head, with all
	// the bolts that run inside it.
	Fused bool
}

// HasFunc reports whether the component is a bolt with one method, so that a
// plain function can serve as it.
func (c *Component) HasFunc() bool {
	return !c.IsOperator() && len(c.Inputs) == 1 && c.Tick == 0 && len(c.Timers) == 0
}

// A Watermark says how far a component's timed streams may be out of order.
// All but Lag is for sources.
type Watermark struct {
	Lag         time.Duration
	Idle, Ahead time.Duration // 0 for none
	SkipLate    bool
}

// A Timer is a time that a bolt can set for each key.
type Timer struct {
	Named
	Method  string // that is called then, such as FireQuiet
	ByClock bool   // and not by event time
}

// A Policy says what a bolt does when a handler fails.
type Policy struct {
	Retries int
	Backoff time.Duration
	Skip    bool
}

// A State is something that a component keeps.
type State struct {
	Named
	Type    *Type
	Keyed   bool
	TTL     time.Duration // 0 if keys never expire
	ByClock bool          // of the TTL
	// Broadcast says that every task has the same value.
	Broadcast bool
}

// An Input is one subscription of a bolt.
type Input struct {
	Feed
	// Name tells it from the bolt's others: what follows `as`, or else the feed.
	Name    string
	Handler string       // the Go method, such as OnLine
	Doc     []string     // as in [Named]
	From    []*Component // never empty
	// Grouping is as written, except that planning makes a shuffle of a `none`
	// that cannot fuse.
	Grouping Grouping
	Keys     []Path  // if [Grouping.TakesKey]
	Router   *Router // for GroupingCustom
	Ordered  bool
	Optional bool // of a join
	Span     Span // of the stream's name
}

// A Feed is what a subscription takes: the tuples of a stream, its failures, or
// its late tuples.
type Feed struct {
	Stream       *Struct
	Failed, Late bool // at most one
}

// SetAside reports whether the feed is of failed or late tuples, which come
// wrapped and are never direct.
func (f Feed) SetAside() bool { return f.Failed || f.Late }

// Timed reports whether the feed's tuples keep to a watermark.
func (f Feed) Timed() bool { return f.Stream.IsTimed() && !f.Late }

// String gives the feed as it is written.
func (f Feed) String() string {
	switch {
	case f.Failed:
		return "failed(" + f.Stream.Name + ")"
	case f.Late:
		return "late(" + f.Stream.Name + ")"
	}
	return f.Stream.Name
}

// A Path leads from a stream to one of its values, through struct fields.
type Path []*Field

// String gives the path as it is written.
func (p Path) String() string {
	var names []string
	for _, field := range p {
		names = append(names, field.Name)
	}
	return strings.Join(names, ".")
}

// Type is that of the value at the path's end.
func (p Path) Type() *Type { return p[len(p)-1].Type }

// Grouping says which task of a bolt gets a tuple.
type Grouping int

// The groupings.
const (
	GroupingShuffle Grouping = iota + 1
	GroupingFields
	GroupingAll
	GroupingGlobal
	GroupingNone
	GroupingDirect
	GroupingLocalOrShuffle
	GroupingPartialKey
	GroupingCustom
)

// A Router is the user's code behind `custom(Name)`. It serves one feed.
type Router struct {
	Named
	Feed
}
