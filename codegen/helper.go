package codegen

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// A verb is part of the name of a helper, and says what it does.
type verb string

const (
	verbStream  verb = "Stream"
	verbAppend  verb = "Append"
	verbDecode  verb = "Decode"
	verbSize    verb = "Size"
	verbCopy    verb = "Copy"
	verbKey     verb = "Key"
	verbKeyTail verb = "KeyTail"
	verbCompare verb = "Compare"

	verbInstant     verb = "Instant"
	verbOrder       verb = "Order"
	verbReadKey     verb = "ReadKey"
	verbReadKeyTail verb = "ReadKeyTail"
)

// verbs is the order in which a struct's helpers are written.
var verbs = slices.Concat(sharedVerbs, []verb{verbCompare, verbOrder, verbInstant, verbReadKey, verbReadKeyTail})

// sharedVerbs are those that a shared struct has in its own file. Few topologies
// need the others, and each writes its own.
var sharedVerbs = []verb{verbStream, verbAppend, verbDecode, verbSize, verbCopy, verbKey, verbKeyTail}

// takesPointer reports whether the helper is given a pointer to its struct.
func (v verb) takesPointer() bool {
	return slices.Contains([]verb{verbDecode, verbCompare, verbOrder, verbReadKey, verbReadKeyTail}, v)
}

// A helper is an unexported method of a generated struct. For one of the user's
// Go structs it is a function, whose first parameter stands for the receiver.
type helper struct {
	receiver *dsl.Struct
	verb     verb
}

// helper returns the name of a helper of s, and sees to it that the helper is
// written. So the output has no helper that nothing calls.
func (g *generator) helper(s *dsl.Struct, v verb) string {
	switch {
	case s.Go == nil && s.Stream && v == verbAppend:
		return "AppendBinary"
	case s.Go == nil && s.Shared && slices.Contains(sharedVerbs, v):
		return "topoc" + string(v)
	}
	h := helper{s, v}
	if g.helperNames[h] == "" {
		if (s.Shared || s.Go != nil) && !slices.Contains(g.borrowed, s) {
			g.borrowed = append(g.borrowed, s)
		}
		g.helperNames[h] = g.nameHelper(h)
		g.helpers[h] = g.writeHelper(h, g.helperNames[h])
	}
	return g.helperNames[h]
}

// separator matches the words that start a file's suffix, or part the name of an operator's declaration.
var separator = regexp.MustCompile(`(For|With|Of)([^a-z]|$)`)

// nameHelper gives a function a name that is unique in the package, such as
// topocAppendOrderForShop: it is unique in the file up to its first separator,
// and the rest is the file's own.
func (g *generator) nameHelper(h helper) string {
	if h.receiver.Go == nil {
		return "topoc" + g.topology.GoName + string(h.verb)
	}
	subject := separator.ReplaceAllStringFunc(h.receiver.GoName, strings.ToLower)
	return g.claim("topoc"+string(h.verb)+subject, nil) + g.suffix
}

// callHelper calls a helper of the struct at v.
func (g *generator) callHelper(s *dsl.Struct, does verb, v place, args ...jen.Code) *jen.Statement {
	name := g.helper(s, does)
	if s.Go == nil {
		return v.dot(name).code().Call(args...)
	}
	receiver := v.code()
	if does.takesPointer() {
		receiver = v.address()
	}
	return jen.Id(name).Call(append([]jen.Code{receiver}, args...)...)
}

// helperFunc returns a helper as a function that takes the struct, or a pointer to it, first.
func (g *generator) helperFunc(s *dsl.Struct, does verb) *jen.Statement {
	switch name := g.helper(s, does); {
	case s.Go != nil:
		return jen.Id(name)
	case does.takesPointer():
		return jen.Parens(jen.Op("*").Id(s.GoName)).Dot(name)
	default:
		return jen.Id(s.GoName).Dot(name)
	}
}

func (g *generator) writeHelper(h helper, name string) jen.Code {
	switch h.verb {
	case verbStream:
		return g.streamMethod(h.receiver, name)
	case verbAppend:
		return g.appendMethod(h.receiver, name)
	case verbDecode:
		return g.decodeMethod(h.receiver, name)
	case verbSize:
		return g.sizeMethod(h.receiver, name)
	case verbCopy:
		return g.copyMethod(h.receiver, name)
	case verbCompare:
		return g.compareMethod(h.receiver, name)
	case verbOrder:
		return g.orderMethod(h.receiver, name)
	case verbInstant:
		return g.instantMethod(h.receiver, name)
	case verbReadKey, verbReadKeyTail:
		return g.readKeyMethod(h.receiver, name, h.verb == verbReadKeyTail)
	default:
		return g.keyMethod(h.receiver, name, h.verb == verbKeyTail)
	}
}

func (g *generator) helpersOf(s *dsl.Struct) []jen.Code {
	var methods []jen.Code
	for _, v := range verbs {
		if method := g.helpers[helper{s, v}]; method != nil {
			methods = append(methods, method)
		}
	}
	return methods
}

// method starts a method or helper of s, up to its results. The receiver is the local t.
func (g *generator) method(s *dsl.Struct, name string, params ...jen.Code) *jen.Statement {
	return startFunc(s, g.receiver(s).Add(g.structGoType(s)), name, params)
}

// pointerMethod is method with a pointer receiver.
func (g *generator) pointerMethod(s *dsl.Struct, name string, params ...jen.Code) *jen.Statement {
	return startFunc(s, g.receiver(s).Op("*").Add(g.structGoType(s)), name, params)
}

func (g *generator) receiver(s *dsl.Struct) *jen.Statement {
	return g.param("t", s.Go == nil || !g.isEmpty(structOf(s)))
}

// isInline reports whether s has no helpers, so that its fields are dealt with
// where it is used. A function could not name its type, or only by repeating it.
func (g *generator) isInline(s *dsl.Struct) bool {
	return g.library[s] != nil || s.Go != nil && (!isNamed(s.Go) || !g.canSpell(s.Go))
}

func startFunc(s *dsl.Struct, receiver jen.Code, name string, params []jen.Code) *jen.Statement {
	if s.Go != nil {
		return jen.Func().Id(name).Params(append([]jen.Code{receiver}, params...)...)
	}
	return jen.Func().Params(receiver).Id(name).Params(params...)
}

// A body builds the statements of one function. Its methods encode, decode,
// measure, copy and key each take any type at any place.
type body struct {
	*generator
	buffer     place // that encodings are appended to
	depth      int   // of loops and closures, each of which has its own variables
	usesErr    bool  // the function must declare err
	usesCopier bool  // the function must name its copier
	// declared counts the fresh variables of each name.
	declared map[string]int
}

func (g *generator) newBody() *body {
	return &body{generator: g, buffer: g.local("b"), declared: map[string]int{}}
}

// enter starts a loop or closure, and returns the function that ends it.
func (f *body) enter() (leave func()) {
	f.depth++
	return func() { f.depth-- }
}

// variable returns a variable of the innermost loop or closure.
func (f *body) variable(name string) place {
	if f.depth > 1 {
		name += strconv.Itoa(f.depth)
	}
	return f.local(name)
}

// fresh returns a variable that the function has not had yet.
func (f *body) fresh(name string) place {
	if f.declared[name]++; f.declared[name] > 1 {
		name += strconv.Itoa(f.declared[name])
	}
	return f.local(name)
}

// push returns "b = fn(b, args...)".
func (f *body) push(fn *jen.Statement, args ...jen.Code) jen.Code {
	return f.buffer.set(f.withBuffer(fn, args))
}

// tryPush is push for a function that also returns an error.
func (f *body) tryPush(fn *jen.Statement, args ...jen.Code) jen.Code {
	return f.tryAssign(f.withBuffer(fn, args))
}

// tryAssign sets b by a call that also returns an error.
func (f *body) tryAssign(call jen.Code) jen.Code {
	f.usesErr = true
	return jen.If(jen.List(f.buffer.code(), f.id("err")).Op("=").Add(call), f.local("err").notNil()).Block(
		jen.Return(jen.Nil(), f.id("err")),
	)
}

func (f *body) withBuffer(fn *jen.Statement, args []jen.Code) jen.Code {
	return fn.Call(append([]jen.Code{f.buffer.code()}, args...)...)
}

// appender returns the results and the block of a function that runs list and returns b.
func (f *body) appender(list stmts, fallible bool) *jen.Statement {
	if !fallible {
		return byteSlice().Block(append(list, jen.Return(f.buffer.code()))...)
	}
	if f.usesErr {
		list = append(stmts{jen.Var().Add(f.id("err")).Error()}, list...)
	}
	return bytesAndError().Block(append(list, jen.Return(f.buffer.code(), jen.Nil()))...)
}
