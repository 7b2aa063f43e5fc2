package dsl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/parser"
)

const resultHint = `the "out" of a window or join declares its stream, so the name must be a new one`

func (c *checker) declareResult(comp *component, out *parser.Out) {
	var name parser.Word
	if len(out.Streams) > 0 {
		name = out.Streams[0]
	}
	if comp.out != nil {
		c.skipped[name.Text] = true
		return
	}
	s := &Struct{Named: c.named(name, out.Doc), Stream: true, ResultOf: comp.Component}
	decl := c.declareType(comp.syntax, &parser.Head{Keyword: out.Keyword, Name: name}, "stream", &Type{Kind: KindStruct, Struct: s})
	decl.resultOf, decl.lostFields, *decl.used = comp, map[string]bool{}, true
	comp.out, comp.result = out, decl
}

func (c *checker) results() []*Struct {
	return slices.DeleteFunc(slices.Clone(c.top.Structs), func(s *Struct) bool { return s.ResultOf == nil })
}

type progress int

const (
	notBegun progress = iota
	begun
	finished
)

// checkResults works out the fields of what windows and joins declare. It needs
// those of every struct and stream.
func (c *checker) checkResults() {
	for _, comp := range c.allComponents {
		if comp.result != nil && comp.progress == notBegun {
			c.checkResult(comp)
		}
	}
}

// needFields makes sure that a struct has its fields before one is looked up,
// since results come in any order. It fails for a result that depends on itself.
func (c *checker) needFields(owner *typeDecl, at parser.Word) bool {
	switch comp := owner.resultOf; {
	case comp == nil:
	case comp.progress == notBegun:
		c.checkResult(comp)
	case comp.progress == begun:
		c.errorf(at, "the fields of stream %s depend on themselves", quoted(owner.Struct.Name)).
			see(owner.span(), "it is declared here").hint("a window's key and aggregates give its result's fields, so they cannot lead into that result")
		c.holdCircular()
		return false
	}
	return true
}

// holdCircular moves the last error to those that count only if there is no other.
func (c *checker) holdCircular() {
	last := len(c.diags) - 1
	c.circular, c.diags = append(c.circular, c.diags[last]), c.diags[:last]
}

func (c *checker) checkResult(comp *component) {
	comp.progress = begun
	r := &resultBuilder{checker: c, comp: comp, decl: comp.result}
	r.decl.incomplete = comp.out.Broken || comp.out.Lossy || len(comp.ins) != comp.arity()
	if comp.Window != nil {
		r.addWindowFields()
	} else {
		r.addJoinFields()
	}
	c.diags = append(c.diags, clashes(r.claims)...)
	comp.progress = finished
}

// A resultBuilder gives the result of a window or join its fields.
type resultBuilder struct {
	*checker
	comp   *component
	decl   *typeDecl
	claims []claim
}

// streamOf returns the stream that a subscription names, or nil. Faults are
// reported with the component's inputs.
func (r *resultBuilder) streamOf(in *parser.In) *typeDecl {
	if stream := r.types.values[in.Stream.Text]; stream != nil && stream.isStream() {
		return stream
	}
	return nil
}

// add appends a field that comes from the word at, unless its name is taken.
// The hints say how to change its name and its Go name.
func (r *resultBuilder) add(field *Field, at, as parser.Word, rename, renameInGo string) {
	if first := r.decl.fields.values[field.Name]; first != nil {
		r.errorAt(field.Span, "stream %s would have two fields named %s", quoted(r.decl.Struct.Name), quoted(field.Name)).
			see(first.Span, "the first one comes from here").hint(rename)
		return
	}
	r.decl.fields.add(r.checker, parser.Word{Text: field.Name, Offset: at.Offset}, field, "")
	r.decl.Struct.Fields = append(r.decl.Struct.Fields, field)
	r.claims = r.claimField(r.claims, r.decl.Struct, field, as, renameInGo)
	t := field.Type
	for t.Elem != nil {
		t = t.Elem
	}
	if t.Kind == KindStruct {
		r.decl.uses = append(r.decl.uses, typeUse{at: at, owner: r.decl, field: field, target: r.structs[t.Struct]})
	}
}

func (r *resultBuilder) addWindowFields() {
	var stream *typeDecl
	if len(r.comp.ins) > 0 {
		in := r.comp.ins[0]
		stream = r.streamOf(in)
		r.addKeyFields(in, stream)
	}
	name := r.decl.head.Name
	for _, bound := range []string{"start", "end"} {
		field := &Field{Named: Named{Name: bound, GoName: GoName(bound), Span: r.decl.Struct.Span}, Type: &Type{Kind: KindTime}}
		r.add(field, name, parser.Word{}, "", `give the key's field another Go name with "as", where it is declared`)
	}
	var former formerNames
	for _, syntax := range r.comp.out.Aggregates {
		a := r.checkAggregate(r.comp, syntax, stream)
		r.comp.Window.Aggregates = append(r.comp.Window.Aggregates, a)
		if a.Function == 0 && r.decl.fields.values[a.Field.Name] != nil {
			continue // as in "start time", which is one mistake
		}
		former.add(r.checker, "aggregate", &a.Field.Named, syntax.Was)
		r.add(a.Field, syntax.Name, syntax.As,
			`a window's result has the key's fields, "start", "end" and then the aggregates; give this one another name`,
			`give it another Go name with "as", after its aggregate`)
	}
}

func (r *resultBuilder) addKeyFields(in *parser.In, stream *typeDecl) {
	grouping := GroupingNamed(in.Grouping.Text)
	if grouping != GroupingFields || stream == nil {
		r.decl.incomplete = r.decl.incomplete || grouping != GroupingGlobal
		return
	}
	paths := r.resolveKey(in, stream)
	key := r.keyOf(r.comp, in, paths)
	r.comp.Key = key
	r.decl.incomplete = r.decl.incomplete || len(key.Fields) < max(len(in.Args), 1)
	paths = slices.DeleteFunc(slices.Clone(paths), func(p Path) bool { return p == nil }) // as the key has them
	for i, part := range key.Fields {
		field := new(*part)
		field.Name, field.Was = keyFieldName(part.Name), keyFieldName(paths[i].formerly())
		if isBound(part.Name) || leadsIntoGo(stream.Struct, paths[i]) && r.takesGoName(field.GoName) {
			field.GoName = GoName(field.Name)
			part.GoName = field.GoName // so that the key's Go names differ if the result's do
		}
		r.add(field, in.Grouping, parser.Word{},
			`in a result, a key's "a.b" is named "a_b", and its "start" and "end" are "key_start" and "key_end"; rename a field where it is declared`,
			`give one of the key's fields another Go name with "as", where it is declared`)
	}
}

// leadsIntoGo reports whether a path ends at the field of a Go struct, which "as" cannot rename.
func leadsIntoGo(owner *Struct, path Path) bool {
	if len(path) > 1 {
		owner = path[len(path)-2].Type.Struct
	}
	return owner.Go != nil
}

// takesGoName reports whether a window's result has that Go name for a bound or an earlier field of its key.
func (r *resultBuilder) takesGoName(name string) bool {
	return name == "Start" || name == "End" || slices.ContainsFunc(r.claims, func(c claim) bool { return c.goName == name })
}

func isBound(name string) bool { return name == "start" || name == "end" }

// keyFieldName gives the name that a path of a window's key has in the result.
func keyFieldName(path string) string {
	if isBound(path) {
		return "key_" + path
	}
	return strings.ReplaceAll(path, ".", "_")
}

func (r *resultBuilder) addJoinFields() {
	const rename = `a join names its result's fields after its inputs; end this line with "as" and another name`
	for _, in := range r.comp.ins[:min(len(r.comp.ins), 2)] {
		stream := r.streamOf(in)
		if stream == nil || in.Broken {
			r.decl.incomplete = true
			continue
		}
		at, name := cmp.Or(in.As, in.Stream), cmp.Or(in.As.Text, snakeCase(in.Stream.Text))
		field := &Field{Named: Named{Name: name, GoName: GoName(name), Doc: in.Doc, Span: r.span(at)}, Type: stream.Type}
		if in.Optional.Present() {
			field.Type = &Type{Kind: KindOptional, Elem: stream.Type}
		}
		// Whoever uses the result expects the name that this input should have had.
		r.decl.incomplete = r.decl.incomplete || r.decl.fields.values[name] != nil
		r.add(field, at, parser.Word{}, rename, rename)
	}
}
