package compile

import (
	"fmt"
	"go/ast"
	"go/types"

	"github.com/topoc-dev/topoc/dsl"
)

// checkFolds warns of a fold whose Add or Merge changes only a copy. Go's
// compiler cannot be made to, since a pointer has the methods of its value too.
func (c *compilation) checkFolds(users map[string]userName) {
	for _, u := range c.units {
		if u.Topology == nil {
			continue
		}
		for _, component := range u.Topology.Components {
			if component.Window == nil {
				continue
			}
			for _, aggregate := range component.Window.Aggregates {
				if aggregate.Function == dsl.FunctionFold {
					c.checkFold(aggregate.Field, users)
				}
			}
		}
	}
}

func (c *compilation) checkFold(field *dsl.Field, users map[string]userName) {
	typeName := c.localName(field.Type)
	if typeName == "" {
		c.checkImportedFold(field)
		return
	}
	for _, name := range []string{"Add", "Merge"} {
		if method, ok := users[typeName+"."+name]; ok && method.usesValueReceiver() {
			c.warnOfValueReceiver(field, typeName, name, dsl.Related{Span: c.goSpan(method.file, method.name), Message: name + " is declared here"})
		}
	}
}

// checkImportedFold is checkFold for a type of another package, whose syntax is not at hand.
func (c *compilation) checkImportedFold(field *dsl.Field) {
	for _, name := range []string{"Add", "Merge"} {
		member, _, _ := types.LookupFieldOrMethod(field.Type.Go, true, nil, name)
		if method, ok := member.(*types.Func); ok {
			if receiver := method.Signature().Recv(); types.Identical(receiver.Type(), field.Type.Go) && receiver.Name() != "" && receiver.Name() != "_" {
				c.warnOfValueReceiver(field, types.TypeString(receiver.Type(), (*types.Package).Name), name)
			}
		}
	}
}

func (c *compilation) warnOfValueReceiver(field *dsl.Field, typeName, method string, related ...dsl.Related) {
	c.diags = append(c.diags, dsl.Diagnostic{
		Span:    field.Span,
		Warning: true,
		Message: fmt.Sprintf("the method %s of %s has a value receiver, so this fold loses what it changes", method, typeName),
		Related: related,
		Hint:    "declare it on *" + typeName,
	})
}

// usesValueReceiver reports whether a method has a receiver that is no pointer, and gives it a name.
func (u userName) usesValueReceiver() bool {
	for _, decl := range u.file.syntax.Decls {
		if method, ok := decl.(*ast.FuncDecl); ok && method.Name == u.name {
			receiver := method.Recv.List[0]
			_, isPointer := ast.Unparen(receiver.Type).(*ast.StarExpr)
			return !isPointer && len(receiver.Names) > 0 && receiver.Names[0].Name != "_"
		}
	}
	return false
}
