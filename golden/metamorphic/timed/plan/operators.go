package plan

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Shape says which windows there are.
type Shape struct {
	Kind ShapeKind
	// Length is also a session's gap. Every equals it in a tumbling window.
	Length, Every time.Duration
	Zone          string // of a calendar; empty for UTC
}

// A ShapeKind is the words in the source.
type ShapeKind string

// The kinds of shape.
const (
	Tumbling ShapeKind = "tumbling"
	Sliding  ShapeKind = "sliding"
	Session  ShapeKind = "session"
	Days     ShapeKind = "tumbling day"
	Weeks    ShapeKind = "tumbling week"
	Months   ShapeKind = "tumbling month"
)

func (s *Shape) String() string {
	switch {
	case s.Kind == Sliding:
		return fmt.Sprintf("sliding %v every %v", s.Length, s.Every)
	case s.Kind == Tumbling || s.Kind == Session:
		return fmt.Sprint(s.Kind, " ", s.Length)
	case s.Zone != "":
		return fmt.Sprintf("%s in %q", s.Kind, s.Zone)
	}
	return string(s.Kind)
}

// An Aggregate is one line of a window's result.
type Aggregate struct {
	Member
	Function Function
	Limit    int // of top and bottom
	Paths    []Path
}

// A Function is the word in the source.
type Function string

// The functions.
const (
	Count    Function = "count"
	Sum      Function = "sum"
	Min      Function = "min"
	Max      Function = "max"
	Avg      Function = "avg"
	Distinct Function = "distinct"
	First    Function = "first"
	Last     Function = "last"
	Top      Function = "top"
	Bottom   Function = "bottom"
	List     Function = "list"
	Fold     Function = "fold"
)

// Functions returns all of them.
func Functions() []Function {
	return []Function{Count, Sum, Min, Max, Avg, Distinct, First, Last, Top, Bottom, List, Fold}
}

// IsCustom reports whether a fold has a custom type, and not a declared struct.
func (a Aggregate) IsCustom() bool { return a.Function == Fold && a.Type.Members == nil }

func (a Aggregate) declaration() string {
	arguments := pathNames(a.Paths)
	switch a.Function {
	case Fold:
		arguments = a.Type.Name
	case Top, Bottom:
		arguments = strconv.Itoa(a.Limit) + ", " + arguments
	}
	if arguments == "" {
		return fmt.Sprint(a.Name, " ", a.Function)
	}
	return fmt.Sprintf("%s %s(%s)", a.Name, a.Function, arguments)
}

func pathNames(paths []Path) string { return join(paths, func(p Path) string { return p.Name }) }

// IsOperator reports whether the compiler writes c.
func (c *Component) IsOperator() bool { return c.Kind == Window || c.Kind == Join }

// operatorSource returns the declaration of a window or a join, after those of its folds.
func (c *Component) operatorSource() string {
	var text strings.Builder
	for _, a := range c.Aggregates {
		switch {
		case a.IsCustom():
			fmt.Fprintf(&text, "\ntype %s\n", a.Type.Name)
		case a.Function == Fold:
			fmt.Fprintf(&text, "\nstruct %s %s\n", a.Type.Name, a.Type.body())
		}
	}
	fmt.Fprintf(&text, "\n%s %s {\n", c.Kind, c.Name)
	for _, in := range c.Inputs {
		fmt.Fprintf(&text, "\t%s\n", in.declaration(pathNames(in.Key)))
	}
	switch {
	case c.Shape != nil:
		fmt.Fprintf(&text, "\t%v\n", c.Shape)
	case c.Lower == 0 && c.Upper > 0:
		fmt.Fprintf(&text, "\twithin %v\n", c.Upper)
	default:
		fmt.Fprintf(&text, "\twithin %v to %v\n", c.Lower, c.Upper)
	}
	fmt.Fprintf(&text, "\tout %s", c.Outputs[0].Name)
	if c.Kind == Window {
		text.WriteString(" {\n")
		for _, a := range c.Aggregates {
			fmt.Fprintf(&text, "\t\t%s\n", a.declaration())
		}
		text.WriteString("\t}")
	}
	return text.String() + "\n}"
}

// Reduce returns what a bolt's handler makes of a result, given its event time.
func (s *Stream) Reduce(result Value, at time.Time) Tuple {
	t := Tuple{ID: result.Hash(), At: at}
	var summary strings.Builder
	for i, m := range s.Type.Members {
		if i >= len(result.Items) {
			break // the ID shows that
		}
		if m.Name == string(Num) {
			t.Num = result.Items[i].Int()
		}
		summary.WriteString(" " + m.Name + "=" + result.Items[i].String())
	}
	t.Summary = summary.String()
	return t
}
