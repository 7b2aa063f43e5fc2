package gotypes

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"strings"

	"github.com/topoc-dev/topoc/dsl"
)

// unknownFields is the one field in the outline of a window's or join's result,
// whose real ones may depend on the Go types that are being loaded.
const unknownFields = "topocUnknown"

// An outline declares the enums and structs that sources generate. The user's types
// may mention them, and the real ones cannot be generated before those are known.
type outline struct {
	*scope
	imports, decls strings.Builder
	names          map[string]string // by import path
}

func (s *scope) writeOutline(sources []*dsl.Declarations) *ast.File {
	o := &outline{scope: s, names: map[string]string{}}
	for _, source := range sources {
		for _, enum := range source.Enums {
			fmt.Fprintf(&o.decls, "type %s int32\n", enum.GoName)
			for i, member := range enum.Members {
				fmt.Fprintf(&o.decls, "const %s %s = %d\n", member.GoName, enum.GoName, i)
			}
		}
		for _, s := range source.Structs {
			if s.GoType == nil {
				o.writeStruct(s)
			}
		}
	}
	// A name that is no identifier has been reported.
	file, _ := parser.ParseFile(s.pkg.Fset, "", "package "+s.pkg.Name+"\n"+o.imports.String()+o.decls.String(), parser.AllErrors|parser.SkipObjectResolution)
	return file
}

func (o *outline) writeStruct(s *dsl.Struct) {
	fmt.Fprintf(&o.decls, "type %s struct {\n", s.GoName)
	if s.ResultOf != nil {
		fmt.Fprintf(&o.decls, "%s *int\n", unknownFields)
	} else {
		for _, field := range s.Fields {
			fmt.Fprintf(&o.decls, "%s %s `json:%q`\n", field.GoName, o.typeText(field.Type), field.Name)
		}
	}
	o.decls.WriteString("}\n")
	if s.Stream {
		for _, m := range []method{appendBinary, marshalBinary, unmarshalBinary} {
			fmt.Fprintf(&o.decls, "func (*%s) %s\n", s.GoName, o.spellMethod(m))
		}
	}
}

func (o *outline) typeText(t *dsl.Type) string {
	switch t.Kind {
	case 0:
		return "int" // the fault has been reported
	case dsl.KindList:
		return "[]" + o.typeText(t.Elem)
	case dsl.KindOptional:
		return "*" + o.typeText(t.Elem)
	case dsl.KindMap:
		return "map[" + o.typeText(t.Key) + "]" + o.typeText(t.Elem)
	case dsl.KindTime:
		return o.refText(dsl.GoType{ImportPath: "time", Name: "Time"})
	case dsl.KindDuration:
		return o.refText(dsl.GoType{ImportPath: "time", Name: "Duration"})
	case dsl.KindEnum:
		return t.Enum.GoName
	case dsl.KindCustom:
		return o.refText(t.Custom.Type)
	case dsl.KindStruct:
		if t.Struct.GoType != nil {
			return o.refText(*t.Struct.GoType)
		}
		return t.Struct.GoName
	default:
		return dsl.BuiltinGoType(t.String())
	}
}

func (o *outline) refText(ref dsl.GoType) string {
	text := ref.Name
	switch {
	case text == "":
		return "int" // the fault has been reported
	case !o.isLocal(ref):
		if o.names[ref.ImportPath] == "" {
			o.names[ref.ImportPath] = fmt.Sprint("topocImport", len(o.names))
			fmt.Fprintf(&o.imports, "import %s %q\n", o.names[ref.ImportPath], ref.ImportPath)
		}
		text = o.names[ref.ImportPath] + "." + text
	}
	if ref.Pointer {
		return "*" + text
	}
	return text
}

// generated returns the type of that name if the outline declares it, or else nil.
func (s *scope) generated(goName string) types.Type {
	if s.local == nil {
		return nil
	}
	if object, ok := s.local.Scope().Lookup(goName).(*types.TypeName); ok && s.pkg.Fset.File(object.Pos()) == s.outline {
		return object.Type()
	}
	return nil
}
