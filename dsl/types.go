package dsl

import (
	"cmp"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/internal/words"
	"github.com/topoc-dev/topoc/parser"
)

var builtins = map[string]Kind{
	"boolean": KindBool, "bool": KindBool,
	"byte": KindUint8, "uint8": KindUint8,
	"short": KindInt16, "int16": KindInt16,
	"integer": KindInt32, "int32": KindInt32,
	"long": KindInt64, "int64": KindInt64,
	"float": KindFloat32, "float32": KindFloat32,
	"double": KindFloat64, "float64": KindFloat64,
	"string": KindString, "bytes": KindBytes,
	"int8": KindInt8, "uint16": KindUint16, "uint32": KindUint32, "uint64": KindUint64,
	"time": KindTime, "duration": KindDuration,
}

var builtinNames = slices.Sorted(maps.Keys(builtins))

// foreignTypes answers the names that other languages use, folded.
var foreignTypes = map[string]string{
	"uint":      `write "uint32" or "uint64"`,
	"number":    `write "long" or "double"`,
	"str":       `write "string"`,
	"text":      `write "string"`,
	"varchar":   `write "string"`,
	"char":      `write "string", or "int32" for one code point`,
	"rune":      `write "int32"`,
	"binary":    `write "bytes"`,
	"blob":      `write "bytes"`,
	"bytearray": `write "bytes"`,
	"timestamp": `write "time"`,
	"datetime":  `write "time"`,
	"date":      `write "time"`,
	"instant":   `write "time"`,
	"list":      "a list is written like []string",
	"array":     "a list is written like []string",
	"map":       "a map is written like map[string]long",
	"any":       `every field has one type; declare a Go type of your own with "type"`,
	"keyed":     `a state's type comes before "keyed", as in: state total long keyed`,
	"broadcast": `a state's type comes before "broadcast", as in: state rates map[string]double broadcast`,
	"object":    `every field has one type; declare a Go type of your own with "type"`,
}

// A typeDecl is what the checker knows of a custom type, enum, struct or stream.
type typeDecl struct {
	*Type
	home   *checker // of the file that declares it
	syntax parser.Decl
	head   *parser.Head
	sort   string // its keyword
	unique bool   // not a duplicate
	used   *bool  // one for all the topologies that see it

	// The rest is for a struct or stream.
	fields         scope[*Field]
	lostFields     map[string]bool // names that a faulty field may have meant
	incomplete     bool            // a result or Go struct that may lack any field, for a known reason
	resultOf       *component      // the window or join that declares it
	likeFoldMethod *Field          // one whose Go name a fold would need for a method
	uses           []typeUse
	shape          shape
	emitters       []*component
	subscribers    []*component // to its tuples, and not just to those set aside
	sources        []*component // among the emitters, if it is timed
	// faultyLate says that a faulty subscription may have meant its late tuples,
	// and mayHaveSource that an emitter with a faulty one may be a source.
	faultyLate, mayHaveSource bool
	// mayBeEmitted says that a faulty `out` may have meant this stream, and
	// skipped that a declaration which could not be read mentions it.
	mayBeEmitted, skipped bool
}

// A typeUse is a struct or stream named in the type of a field.
type typeUse struct {
	at     parser.Word
	owner  *typeDecl
	field  *Field
	target *typeDecl
}

func (s *Struct) sort() string {
	if s.Stream {
		return "stream"
	}
	return "struct"
}

func (t *typeDecl) span() Span { return t.home.span(t.head.Name) }

func (t *typeDecl) isStream() bool { return t.Kind == KindStruct && t.Struct.Stream }

func (t *typeDecl) isResult() bool { return t.Kind == KindStruct && t.Struct.ResultOf != nil }

func (c *checker) declareType(syntax parser.Decl, head *parser.Head, sort string, t *Type) *typeDecl {
	decl := &typeDecl{Type: t, home: c, syntax: syntax, head: head, sort: sort, used: new(bool), skipped: c.skipped[head.Name.Text]}
	c.checkRedeclaration(decl)
	decl.unique = c.types.add(c, head.Name, decl, "%s is declared twice")
	if first := c.types.values[head.Name.Text]; !decl.unique && first != nil && (first.isResult() || decl.isResult()) {
		c.diags[len(c.diags)-1].hint(resultHint)
	}
	c.allTypes = append(c.allTypes, decl)
	c.noteNameless(head.Name, sort)
	if t.Kind == KindStruct {
		c.structs[t.Struct] = decl
	}
	if decl.unique && decl.isStream() {
		c.streamNames = append(c.streamNames, head.Name.Text)
	}
	return decl
}

func (c *checker) checkTypes() {
	for _, decl := range c.allTypes {
		switch syntax := decl.syntax.(type) {
		case *parser.Enum:
			if c.checkEnum(decl.Enum, syntax); decl.unique {
				c.top.Enums = append(c.top.Enums, decl.Enum)
			}
		case *parser.Component: // its result, whose fields need those of the other types
			if decl.unique {
				c.top.Structs = append(c.top.Structs, decl.Struct)
			}
		case *parser.Struct:
			if c.checkStruct(decl, syntax); decl.unique {
				c.top.Structs = append(c.top.Structs, decl.Struct)
			} else if first := c.types.values[syntax.Name.Text]; first != nil && first.Kind == KindStruct {
				// A key may have been written for either declaration.
				for _, name := range decl.fields.names {
					first.lostFields[name] = true
				}
			}
		}
	}
}

func (c *checker) checkEnum(enum *Enum, decl *parser.Enum) {
	// Each constant repeats the enum's name, which could take any amount of memory.
	if int64(len(enum.GoName))*int64(len(decl.Members)) > 16*MaxSourceSize {
		c.errorf(decl.Name, "the name of enum %s is too long to start %d Go constants", quoted(enum.Name), len(decl.Members))
		return
	}
	var seen nameSet
	for _, m := range decl.Members {
		if seen.add(c, m.Name, "member %s is listed twice") {
			member := c.named(m.Name, m.Doc)
			member.GoName = enum.GoName + member.GoName
			enum.Members = append(enum.Members, member)
		}
	}
}

// tupleMethods are generated for each stream, so no field of one may have their names.
var tupleMethods = []string{"AppendBinary", "MarshalBinary", "UnmarshalBinary"}

func (c *checker) checkStruct(decl *typeDecl, syntax *parser.Struct) {
	decl.lostFields = wordSet(syntax.Skipped)
	var claims []claim
	var former formerNames
	for _, f := range syntax.Fields {
		if meant := c.typeComesFirst("field", f.Name, f.Type); meant != "" {
			decl.lostFields[meant], decl.lostFields[f.Name.Text] = true, true
			continue
		}
		field := &Field{Named: c.named(f.Name, f.Doc)}
		field.Type = c.fieldType(decl, field, f.Type)
		if !decl.fields.add(c, f.Name, field, "field %s is declared twice") {
			continue
		}
		decl.Struct.Fields = append(decl.Struct.Fields, field)
		former.add(c, "field", &field.Named, f.Was)

		claims = c.claimField(claims, decl.Struct, field, f.As, `give it another Go name with "as", after its type`)
		if slices.Contains(foldMethods, field.GoName) {
			decl.likeFoldMethod = field
		}
	}
	c.diags = append(c.diags, clashes(claims)...)
}

// claimField settles a field's Go name, which as may give, and adds its claim
// to that name unless no field may have it.
func (c *checker) claimField(claims []claim, owner *Struct, field *Field, as parser.Word, rename string) []claim {
	at := field.Span
	if as.Present() {
		at, field.GoName = c.span(as), as.Text
	}
	switch {
	case parser.ValidName(as.Text) && !token.IsExported(as.Text):
		c.errorAt(at, "the Go name %s is not exported", quoted(as.Text)).hint("write " + quoted(GoName(as.Text)).String())
	case owner.Stream && slices.Contains(tupleMethods, field.GoName):
		c.errorAt(at, "field %s would have the Go name %s, which is a method of every tuple", quoted(field.Name), field.GoName).hint(rename)
	default:
		return append(claims, claim{goName: field.GoName, sort: "field", name: field.Name, span: at, hint: rename})
	}
	return claims
}

// typeComesFirst reports a field or state in Java's order, `string word` or
// `byte[] raw`, and returns the name that was meant. Otherwise it returns "".
func (c *checker) typeComesFirst(sort string, first parser.Word, second *parser.Type) string {
	name, brackets := second, ""
	for ; name.Kind == parser.List; name = name.Elem {
		brackets += "[]"
	}
	isType := func(name string) bool {
		lower := strings.ToLower(name)
		return c.types.values[name] != nil || builtins[lower] != 0 || lower == "int" || c.skipped[name]
	}
	if name.Kind != parser.Named || isType(name.Text) || !isType(first.Text) {
		return ""
	}
	// These types are common names for fields too, as in `time timestamp`.
	if slices.Contains([]string{"time", "duration", "bytes"}, first.Text) && c.typeHint(name.Text) != "" {
		return ""
	}
	c.errorf(name.Word, "unknown type %s", quoted(name.Text)).
		hint("a " + sort + "'s name comes before its type: write " + quoted(name.Text+" "+brackets+first.Text).String())
	return name.Text
}

// fieldType resolves a type. A faulty one, or part of one, has no kind.
func (c *checker) fieldType(owner *typeDecl, field *Field, t *parser.Type) *Type {
	if t.Kind == parser.Named {
		return c.namedType(owner, field, t.Word)
	}
	elem := c.fieldType(owner, field, t.Elem)
	switch {
	case t.Kind == parser.Optional:
		return &Type{Kind: KindOptional, Elem: elem}
	case t.Kind == parser.List && elem.Kind == KindUint8:
		return bytesOf(elem)
	case t.Kind == parser.List:
		return &Type{Kind: KindList, Elem: elem}
	}
	key := c.fieldType(&typeDecl{}, field, t.Key) // a struct here is an error, and no part of a cycle
	if hint := mapKeyProblem(key); hint != "" {
		c.errorf(t.Key.Word, "%s cannot be the key of a map", quoted(t.Key.Text)).hint(hint)
	}
	c.mapKeys = append(c.mapKeys, keyPlace{at: c.span(t.Key.Word), key: key})
	return &Type{Kind: KindMap, Key: key, Elem: elem}
}

// bytesOf keeps the Go type of a named element.
func bytesOf(elem *Type) *Type {
	if elem.Go == nil {
		return &Type{Kind: KindBytes}
	}
	return &Type{Kind: KindBytes, Go: types.NewSlice(elem.Go)}
}

// mapKeyProblem says why a type cannot be the key of a map, or is empty.
func mapKeyProblem(key *Type) string {
	switch {
	case key.Keyable, key.Kind == 0, key.isUnloaded():
	case key.Go != nil:
		return MapKeyRule
	case !key.Kind.isInteger() && key.Kind != KindString && key.Kind != KindBool && key.Kind != KindEnum:
		return "a map's key is a string, an integer, a boolean, an enum, or a Go type with no pointer in it"
	}
	return ""
}

func (k Kind) isInteger() bool { return KindInt8 <= k && k <= KindUint64 }

func (c *checker) namedType(owner *typeDecl, field *Field, name parser.Word) *Type {
	if decl := c.types.values[name.Text]; decl != nil {
		*decl.used = true
		if decl.Kind == KindStruct {
			owner.uses = append(owner.uses, typeUse{at: name, owner: owner, field: field, target: decl})
		}
		return decl.Type
	}
	lower := strings.ToLower(name.Text)
	switch {
	case builtins[lower] != 0 || c.skipped[name.Text] || !parser.ValidName(name.Text):
	case lower == "int":
		c.errorf(name, "%s is ambiguous: it has 32 bits in Java and usually 64 in Go", quoted(name.Text)).
			hint(`write "integer" (int32) or "long" (int64)`)
	default:
		if hint := c.typeHint(name.Text); hint != "" || !c.adopt(name.Text, "struct", "enum", "type") {
			c.errorf(name, "unknown type %s", quoted(name.Text)).
				hint(cmp.Or(hint, `declare it with "struct", "enum" or "type", or use a built-in type such as string, long or double`))
		}
	}
	return &Type{Kind: builtins[lower]}
}

// typeHint says what an unknown type may have been meant as, or is empty.
func (c *checker) typeHint(name string) string {
	return cmp.Or(foreignTypes[words.Fold(name)], words.DidYouMean(c.speller.Nearest(name, c.types.names, builtinNames)))
}
