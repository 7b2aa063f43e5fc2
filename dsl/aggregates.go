package dsl

import (
	"cmp"
	"slices"

	"github.com/topoc-dev/topoc/internal/words"
	"github.com/topoc-dev/topoc/parser"
)

// maxRanked is the most tuples that top and bottom keep.
const maxRanked = 100_000

// functions is the one list of the aggregates. Row 0 stands for an unknown one.
var functions = [...]functionRow{
	FunctionCount: {
		name: "count", foreign: []string{"size", "len"},
		doc: "The number of tuples.",
	},
	FunctionSum: {
		name: "sum", takes: aField, foreign: []string{"total"},
		doc: "The sum of a field that is a number, a duration, or of a Go type with the method Add. An overflow ends the run.",
	},
	FunctionMin: {
		name: "min", takes: aField, foreign: []string{"minimum", "least"},
		doc: "The least value of a field that is a number, a string, a time, a duration, or of a Go type with the method Cmp or Compare.",
	},
	FunctionMax: {
		name: "max", takes: aField, foreign: []string{"maximum", "greatest"},
		doc: "The greatest value of a field that is a number, a string, a time, a duration, or of a Go type with the method Cmp or Compare.",
	},
	FunctionAvg: {
		name: "avg", takes: aField, foreign: []string{"average", "mean"},
		doc: "The mean of a field that is a number or a duration.",
	},
	FunctionDistinct: {
		name: "distinct", takes: someFields, foreign: []string{"countdistinct", "distinctcount", "unique", "uniq", "cardinality"},
		doc: "The exact number of different values that the fields have together.",
	},
	FunctionFirst: {
		name: "first", foreign: []string{"earliest", "firstvalue"},
		doc: "The tuple with the least event time.",
	},
	FunctionLast: {
		name: "last", foreign: []string{"latest", "lastvalue"},
		doc: "The tuple with the greatest event time.",
	},
	FunctionTop: {
		name: "top", takes: aLimitAndField, foreign: []string{"topn", "topk", "maxby", "largest"},
		doc: "A list of up to n tuples with the greatest values of a field, greatest first.",
	},
	FunctionBottom: {
		name: "bottom", takes: aLimitAndField, foreign: []string{"bottomn", "bottomk", "minby", "smallest"},
		doc: "A list of up to n tuples with the least values of a field, least first.",
	},
	FunctionList: {
		name: "list", foreign: []string{"collect", "collectlist", "arrayagg", "all"},
		doc: "Every tuple, by event time.",
	},
	FunctionFold: {
		name: "fold", takes: aType, foreign: []string{"reduce", "aggregate", "custom"},
		doc: "A value of your own type, which has the Go methods Add and Merge.",
	},
}

type functionRow struct {
	name    string
	takes   arguments
	foreign []string // what other systems call it, folded
	doc     string
}

// arguments says what an aggregate takes, in words and as an example.
type arguments struct{ what, example string }

var (
	nothing        = arguments{}
	aField         = arguments{"one field", "(cents)"}
	someFields     = arguments{"one or more fields", "(user)"}
	aLimitAndField = arguments{"a number of tuples and a field", "(3, cents)"}
	aType          = arguments{"the name of one type", "(Sketch)"}
)

// String gives the function as it is written, without arguments.
func (f Function) String() string { return functions[f].name }

// Doc says in a sentence what the function gives.
func (f Function) Doc() string { return functions[f].doc }

// Ranks reports whether the function's first argument is a number of tuples.
func (f Function) Ranks() bool { return functions[f].takes == aLimitAndField }

// TakesFields reports whether the function's arguments, that number aside, are paths.
func (f Function) TakesFields() bool { return functions[f].takes != nothing && f != FunctionFold }

// FunctionNames lists the aggregates as they are written.
func FunctionNames() []string {
	var names []string
	for _, row := range functions[1:] {
		names = append(names, row.name)
	}
	return names
}

// FunctionNamed returns the aggregate that is written so, or 0.
func FunctionNamed(name string) Function {
	return findFunction(func(row functionRow) bool { return row.name == name })
}

func findFunction(match func(functionRow) bool) Function {
	return Function(max(slices.IndexFunc(functions[:], match), 0))
}

// A keyUse is a field whose values are compared as keys are.
type keyUse struct {
	at    parser.Word
	field *Field
}

// checkAggregate resolves an aggregate over a stream, which is nil if unknown.
// The type of a faulty one has no kind.
func (c *checker) checkAggregate(window *component, syntax *parser.Aggregate, stream *typeDecl) *Aggregate {
	field := &Field{Named: c.named(syntax.Name, syntax.Doc), Type: &Type{}}
	a := &Aggregate{Field: field, Function: FunctionNamed(syntax.Function.Text)}
	if a.Function == 0 {
		c.reportUnknownAggregate(syntax)
		return a
	}
	if !c.checkArguments(a.Function, syntax) {
		return a
	}
	args := syntax.Args
	switch functions[a.Function].takes {
	case aType:
		field.Type = c.foldType(args[0].Path[0])
		return a
	case aLimitAndField:
		a.Limit, _ = c.count(args[0].Word, a.Function.String()+"'s number of tuples", 1, maxRanked)
		args = args[1:]
	}
	if stream == nil {
		return a
	}
	var listed nameSet
	for _, arg := range args {
		if !listed.add(c, dotted(arg.Path), "field %s is listed twice") {
			continue
		}
		path := c.resolvePath(stream, arg.Path, nil)
		if path == nil || !c.checkOperand(window, a, path, arg.Word) {
			return a
		}
		a.Paths = append(a.Paths, path)
	}
	field.Type = a.resultType(stream.Type)
	return a
}

func (c *checker) reportUnknownAggregate(syntax *parser.Aggregate) {
	name := syntax.Function.Text
	folded := words.Fold(name)
	meant := findFunction(func(row functionRow) bool { return slices.Contains(row.foreign, folded) })
	hint := cmp.Or(words.DidYouMean(meant.String()), c.suggest(name, "aggregates", FunctionNames()))
	switch {
	case slices.Contains([]string{"median", "percentile", "quantile", "stddev", "variance"}, folded):
		hint = "it is not built in; write it as a type with the methods Add and Merge, and use fold(…)"
	case builtins[name] != 0:
		hint = "a result's field has an aggregate in place of a type, as in: total sum(cents); the key's fields, start and end are there already"
	case FunctionNamed(syntax.Name.Text) != 0 && meant == 0 && c.speller.Nearest(name, FunctionNames()) == "" && !syntax.Paren.Present():
		hint = "the name of the result's field comes first: write " + quoted(name+" "+syntax.Name.Text).String()
	}
	c.errorf(syntax.Function, "unknown aggregate %s", quoted(name)).hint(hint)
}

// checkArguments reports whether there are as many arguments as the function takes, each of the right sort.
func (c *checker) checkArguments(f Function, syntax *parser.Aggregate) bool {
	args, takes := syntax.Args, functions[f].takes
	isNumber := func(arg parser.Argument) bool { return arg.Path == nil }
	var fits bool
	switch takes {
	case nothing:
		fits = !syntax.Paren.Present()
	case aField:
		fits = len(args) == 1 && !isNumber(args[0])
	case someFields:
		fits = len(args) > 0 && !slices.ContainsFunc(args, isNumber)
	case aLimitAndField:
		fits = len(args) == 2 && isNumber(args[0]) && !isNumber(args[1])
	case aType:
		fits = len(args) == 1 && len(args[0].Path) == 1
	}
	switch {
	case fits:
	case takes != nothing:
		c.errorf(syntax.Function, "%s takes %s", f, takes.what).hint("for example: " + f.String() + takes.example)
	case f == FunctionCount:
		c.errorf(syntax.Paren, "count takes no arguments").hint(`write "count" for the number of tuples; distinct(…) counts different values`)
	default:
		c.errorf(syntax.Paren, "%s takes no arguments", f).hint("it keeps whole tuples; write " + quoted(f.String()).String())
	}
	return fits
}

// checkOperand reports whether an aggregate can take the values at a path, and finds its method for them.
func (c *checker) checkOperand(window *component, a *Aggregate, path Path, at parser.Word) bool {
	f, field, t := a.Function, path[len(path)-1], path.Type().Present()
	adds := t.Kind.isInteger() || t.Kind == KindFloat32 || t.Kind == KindFloat64 || t.Kind == KindDuration
	takes := "a number, a string, a time or a duration"
	switch a.Method = f.methodOf(t); {
	case t.isFaulty():
		return false
	case f == FunctionDistinct:
		window.distinct = append(window.distinct, keyUse{at, field})
		return true
	case a.Method != nil && t.Hidden && t.Private == "" && !f.Ranks():
		c.errorf(at, "%s needs the method %s of %s, but generated code cannot name that type", f, a.Method.Name, t.goString()).
			see(field.Span, "the field is here").hint("in Go, export the type or an alias of it, and use that for the field")
		return false
	case adds, a.Method != nil:
		return true
	case t.isUnloaded():
		c.lacksGoCode = true
		return true
	case f == FunctionSum, f == FunctionAvg:
		takes = "a number or a duration"
	case t.Kind == KindString, t.Kind == KindTime:
		return true
	}
	hint := f.String() + " takes " + takes
	if t.Kind == KindStruct {
		hint += "; lead to one with a dot"
	}
	c.errorf(at, "%s cannot take field %s, which has the type %s", f, quoted(field.Name), quoted(field.Type.String())).
		see(field.Span, "it is declared here").hint(hint + f.methodHint(t))
	return false
}

// resultType gives the type of a sound aggregate, a fold aside, over tuples of a type.
func (a *Aggregate) resultType(tuple *Type) *Type {
	switch a.Function {
	case FunctionCount, FunctionDistinct:
		return &Type{Kind: KindInt64}
	case FunctionFirst, FunctionLast:
		return tuple
	case FunctionTop, FunctionBottom, FunctionList:
		return &Type{Kind: KindList, Elem: tuple}
	}
	path := a.Paths[0]
	t := path.Type().Present()
	switch {
	case a.Function == FunctionMin, a.Function == FunctionMax, a.Method != nil, t.isUnloaded(), t.Kind == KindDuration:
	case a.Function == FunctionSum && t.isNamed() && slices.Contains([]Kind{KindInt64, KindUint64, KindFloat64}, t.Kind):
	case a.Function == FunctionAvg, !t.Kind.isInteger():
		t = &Type{Kind: KindFloat64}
	case t.Kind == KindUint64:
		t = &Type{Kind: KindUint64}
	default:
		t = &Type{Kind: KindInt64}
	}
	if !t.IsCustomPointer() && slices.ContainsFunc(path, func(step *Field) bool { return step.Type.Kind == KindOptional }) {
		return &Type{Kind: KindOptional, Elem: t}
	}
	return t
}

// foldMethods are the user's to write on the type of a fold.
var foldMethods = []string{"Add", "Merge"}

func (c *checker) foldType(name parser.Word) *Type {
	const takes = `fold takes a type declared with "struct" or "type", on which you write the Go methods Add and Merge`
	decl := c.types.values[name.Text]
	if decl == nil {
		switch {
		case c.skipped[name.Text], !parser.ValidName(name.Text):
		case BuiltinGoType(name.Text) != "":
			c.errorf(name, "fold cannot take the built-in type %s", quoted(name.Text)).hint(takes)
		default:
			if meant := c.speller.Nearest(name.Text, c.types.names); meant != "" || !c.adopt(name.Text, "struct", "type") {
				c.errorf(name, "unknown type %s", quoted(name.Text)).hint(cmp.Or(words.DidYouMean(meant), takes))
			}
		}
		return &Type{}
	}
	*decl.used = true
	switch {
	case decl.Kind == KindEnum, decl.isResult():
		c.errorf(name, "fold cannot take %s %s", decl.sort, quoted(name.Text)).see(decl.span(), "it is declared here").hint(takes)
		return &Type{}
	case decl.Kind == KindCustom && decl.Custom.Type.Pointer:
		c.errorf(name, "fold cannot take type %s, which is a pointer", quoted(name.Text)).see(decl.Custom.Type.Span, "it is declared here").
			hint(`a fold starts from its type's zero value, which would be nil; declare the type without "*", or put it in a struct`)
	case decl.likeFoldMethod != nil:
		field := decl.likeFoldMethod
		c.errorf(name, "fold cannot take %s %s, because its field %s has the Go name of the method %s", decl.sort, quoted(name.Text), quoted(field.Name), field.GoName).
			see(field.Span, "the field is here").hint(`give the field another Go name with "as", after its type`)
	}
	return decl.Type
}
