package lsp

import (
	"cmp"
	"fmt"
	"go/format"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/parser"
)

// A symbol is something that a word can stand for.
type symbol struct {
	name parser.Word
	// origin is the word that gives a result this field, and may be spelt otherwise.
	origin parser.Word
	file   *file // nil for what is built in, or declared in Go
	inGo   dsl.Span
	kind   protocol.CompletionItemKind
	// code is what it becomes in Go. It is built from names alone, so it cannot
	// end the code block that shows it.
	code string
	doc  []string
}

func groupingSymbol(name string) symbol {
	return symbol{name: parser.Word{Text: name}, kind: protocol.CompletionItemKindFunction, doc: []string{dsl.GroupingNamed(name).Doc()}}
}

func aggregateSymbol(name string) symbol {
	return symbol{name: parser.Word{Text: name}, kind: protocol.CompletionItemKindFunction, doc: []string{dsl.FunctionNamed(name).Doc()}}
}

func builtinSymbol(name string) symbol {
	return symbol{name: parser.Word{Text: name}, kind: protocol.CompletionItemKindTypeParameter, code: dsl.BuiltinGoType(name)}
}

// declSymbol leaves out the members, which only a hover has room for.
func (s scope) declSymbol(decl parser.Decl) symbol {
	head, _ := parts(decl)
	sym := symbol{name: head.Name, file: s.file, doc: head.Doc}
	name := dsl.GoName(head.Name.Text)
	switch d := decl.(type) {
	case *parser.Topology:
		sym.code = fmt.Sprintf("func New%s(c %[1]sComponents) *topo.Topology", name)
	case *parser.Custom:
		sym.kind, sym.code = protocol.CompletionItemKindClass, customGoType(d)
	case *parser.Enum:
		sym.kind, sym.code = protocol.CompletionItemKindEnum, "type "+name+" int32"
	case *parser.Struct:
		sym.kind, sym.code = protocol.CompletionItemKindStruct, "type "+name+" struct"
		if d.Type != nil {
			sym.code = spellGoType(d.Type)
		}
	case *parser.Component:
		if isOperator(d) {
			sym.kind = protocol.CompletionItemKindModule
			break
		}
		result := name + "Bolt"
		if d.Place == parser.InSpout {
			result = "topo.Spout"
		}
		sym.kind, sym.code = protocol.CompletionItemKindModule, fmt.Sprintf("New%s(t *%[1]sTask) (%s, error)", name, result)
	}
	return sym
}

func (s scope) fullSymbol(decl parser.Decl) symbol {
	sym := s.declSymbol(decl)
	var members []string
	switch d := decl.(type) {
	case *parser.Struct:
		if d.Type != nil {
			sym.code = s.goStructCode(d)
			break
		}
		for _, field := range d.Fields {
			members = append(members, s.fieldSymbol(field).code)
		}
		sym.code = withMembers(sym.code, members)
	case *parser.Component:
		if isOperator(d) {
			if r := s.resultOf(d); r != nil {
				sym.code = s.fullSymbol(r.Struct).code
			}
			break
		}
		for _, member := range d.Members {
			switch m := member.(type) {
			case *parser.In:
				if m.Stream.Present() {
					members = append(members, s.handlerSymbol(m).code)
				}
			case *parser.Timer:
				if m.Name.Present() {
					members = append(members, s.fireMethod(d, m))
				}
			case *parser.Tick:
				members = append(members, "Tick(ctx context.Context, now time.Time) error")
			}
		}
		if d.Place != parser.InSpout {
			sym.code += "\n\n" + withMembers("type "+dsl.GoName(d.Name.Text)+"Bolt interface", members)
		}
	}
	return sym
}

func withMembers(head string, members []string) string {
	if len(members) == 0 {
		return head + "{}"
	}
	code := head + " {\n\t" + strings.Join(members, "\n\t") + "\n}"
	if aligned, err := format.Source([]byte(code)); err == nil { // a faulty name is no Go
		return string(aligned)
	}
	return code
}

func (s scope) fieldSymbol(f *parser.Field) symbol {
	code := cmp.Or(f.As.Text, dsl.GoName(f.Name.Text)) + " " + s.goType(f.Type)
	return symbol{name: f.Name, origin: s.originOf(f), file: s.file, kind: protocol.CompletionItemKindField, code: code, doc: f.Doc}
}

func (s scope) enumMemberSymbol(enum *parser.Enum, index int) symbol {
	member := enum.Members[index]
	code := fmt.Sprintf("const %s%s %[1]s = %[3]d", dsl.GoName(enum.Name.Text), dsl.GoName(member.Name.Text), index)
	return symbol{name: member.Name, file: s.file, code: code, doc: member.Doc}
}

func (s scope) handlerSymbol(in *parser.In) symbol {
	code := fmt.Sprintf("%s(ctx context.Context, t %s) error", dsl.HandlerName(in), s.tupleGoType(in))
	return symbol{name: cmp.Or(in.As, in.Keyword), file: s.file, code: code, doc: in.Doc}
}

func (s scope) routerSymbol(in *parser.In) symbol {
	name := in.Args[0][0]
	code := fmt.Sprintf("New%s(sender *topo.Task, targets []topo.TaskID) (topo.Router[%s], error)", dsl.GoName(name.Text), s.tupleGoType(in))
	return symbol{name: name, file: s.file, code: code}
}

func (s scope) stateSymbol(c *parser.Component, state *parser.State) symbol {
	holder := "Value["
	if state.Keyed.Present() {
		holder = "Keyed[" + s.keyGoType(c) + ", "
	}
	code := fmt.Sprintf("State.%s *topo.%s%s]", dsl.GoName(state.Name.Text), holder, s.goType(state.Type))
	doc := state.Doc
	if state.Broadcast.Present() {
		doc = append(slices.Clip(doc), dsl.BroadcastRule)
	}
	return symbol{name: state.Name, file: s.file, code: code, doc: doc}
}

func (s scope) timerSymbol(bolt *parser.Component, timer *parser.Timer) symbol {
	code := fmt.Sprintf("Timers.%s *topo.Timer[%s]\n\n%s", dsl.GoName(timer.Name.Text), s.keyGoType(bolt), s.fireMethod(bolt, timer))
	return symbol{name: timer.Name, file: s.file, code: code, doc: timer.Doc}
}

func (s scope) fireMethod(bolt *parser.Component, timer *parser.Timer) string {
	return fmt.Sprintf("%s(ctx context.Context, key %s, at time.Time) error", dsl.TimerMethod(timer.Name.Text), s.keyGoType(bolt))
}

// keyGoType is the type of a bolt's first key, or K while that is not known.
func (s scope) keyGoType(bolt *parser.Component) string {
	for _, member := range bolt.Members {
		in, ok := member.(*parser.In)
		if !ok || dsl.GroupingNamed(in.Grouping.Text) != dsl.GroupingFields || len(in.Args) == 0 {
			continue
		}
		if len(in.Args) > 1 {
			return dsl.GoName(bolt.Name.Text) + "Key"
		}
		var path []string
		for _, step := range in.Args[0] {
			path = append(path, step.Text)
		}
		fields := s.fieldsAt(in.Stream.Text, path[:len(path)-1], roleKey)
		if field := fieldNamed(fields, path[len(path)-1]); field != nil {
			return field.goType
		}
	}
	return "K"
}

func (s scope) goType(t *parser.Type) string {
	switch t.Kind {
	case spelledInGo:
		return t.Text
	case parser.Optional:
		return "*" + s.goType(t.Elem)
	case parser.List:
		return "[]" + s.goType(t.Elem)
	case parser.Map:
		return "map[" + s.goType(t.Key) + "]" + s.goType(t.Elem)
	}
	switch _, decl := s.lookup(t.Text); d := decl.(type) {
	case nil:
		if loaded := s.goTypes.structs[t.Text]; loaded != nil {
			return s.goTypes.spell(loaded.Go)
		}
		return cmp.Or(dsl.BuiltinGoType(t.Text), t.Text)
	case *parser.Custom:
		return customGoType(d)
	}
	return s.structGoType(t.Text)
}

func (s scope) structGoType(name string) string {
	_, decl := s.lookup(name)
	if record, ok := decl.(*parser.Struct); ok && record.Type != nil {
		return spellGoType(record.Type)
	}
	return dsl.GoName(name)
}

func customGoType(c *parser.Custom) string {
	if c.Type == nil {
		return c.Name.Text
	}
	return spellGoType(c.Type)
}

func (s scope) tupleGoType(in *parser.In) string {
	switch {
	case in.Failed.Present():
		return "topo.Failed[" + s.structGoType(in.Stream.Text) + "]"
	case in.Late.Present():
		return "topo.Late[" + s.structGoType(in.Stream.Text) + "]"
	}
	return s.structGoType(in.Stream.Text)
}
