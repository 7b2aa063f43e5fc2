package dsl

import "time"

// A Window is the body of a `window`. Its component has one input and one output.
//
// The output's fields are those of the component's Key, then start and end, and
// then one for each aggregate. Its input may be a failed(S), of which the
// aggregates see only the S.
type Window struct {
	Shape      Shape
	Aggregates []*Aggregate
}

// A Shape says which windows there are.
type Shape struct {
	Kind ShapeKind
	// Length is a session's gap, and 0 for a calendar.
	Length time.Duration
	Every  time.Duration // of a sliding window
	Unit   CalendarUnit
	Zone   string // of a calendar; empty for UTC
}

// ShapeKind says which sort of [Shape] a window has.
type ShapeKind int

// The shapes.
const (
	ShapeTumbling ShapeKind = iota + 1
	ShapeCalendar
	ShapeSliding
	ShapeSession
)

// A CalendarUnit is the length of a calendar window.
type CalendarUnit int

// The units.
const (
	UnitDay CalendarUnit = iota + 1
	UnitWeek
	UnitMonth
)

// An Aggregate is one line of a window's `out`.
type Aggregate struct {
	// Field is that of the result. For a fold it has the fold's type.
	Field    *Field
	Function Function
	Limit    int // of top and bottom
	// Paths may lead through optional structs, and end at an optional.
	Paths []Path
	// Method adds up or orders the values, if their Go type has one for that.
	Method *Method
}

// A Method is the Add, Cmp or Compare of a Go type T, or of *T.
type Method struct {
	Name string
	// ByPointer says that it takes a *T, as big.Int's Cmp does, and that an Add gives one.
	ByPointer bool
}

// A Function is what an [Aggregate] computes.
type Function int

// The functions.
const (
	FunctionCount Function = iota + 1
	FunctionSum
	FunctionMin
	FunctionMax
	FunctionAvg
	FunctionDistinct
	FunctionFirst
	FunctionLast
	FunctionTop
	FunctionBottom
	FunctionList
	FunctionFold
)

// A Join is the body of a `join`. Its component has two inputs, and one output
// with a field for each. That of a failed(S) is an S.
type Join struct {
	// Tumbling is nil for `within`.
	Tumbling *Shape
	// Lower and Upper bound the second input's time less the first's.
	Lower, Upper time.Duration
}

// IsOperator reports whether the component is a window or a join, which the
// compiler writes, so that it has no constructor.
func (c *Component) IsOperator() bool { return c.Window != nil || c.Join != nil }

// IsTimed reports whether the tuples of a stream have an event time.
func (s *Struct) IsTimed() bool { return s.Time != nil || s.ResultOf != nil }
