package gotypes

import (
	"context"
	"go/ast"
	"go/types"
	"slices"
)

// A Survey tells what the user has written so far, in a package that need not compile.
type Survey struct {
	files []*ast.File
	pkg   *types.Package
	info  *types.Info
}

// A Use is a type of the package, as it is given to an interface.
type Use struct {
	Type    *types.Named
	Pointer bool
}

// NewSurvey type-checks pkg as far as it can be.
func NewSurvey(ctx context.Context, pkg Package) *Survey {
	// Without its imports, as outside a module, the package's own types are
	// still known; only the methods of imported ones are not.
	imported, _ := loadImports(ctx, pkg, pkg.imports())
	s := &Survey{files: pkg.Files, info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{},
		Defs:  map[*ast.Ident]types.Object{},
		Uses:  map[*ast.Ident]types.Object{},
	}}
	config := types.Config{Importer: &scope{imported: imported}, FakeImportC: true, Error: func(error) {}}
	s.pkg, _ = config.Check(pkg.Path, pkg.Fset, pkg.Files, s.info)
	return s
}

// Names lists what a new package-level declaration cannot be called.
func (s *Survey) Names() []string {
	names := s.pkg.Scope().Names()
	for file := range s.pkg.Scope().Children() {
		names = append(names, file.Names()...)
	}
	return names
}

// Types lists the package's types that can have methods. A use is by pointer
// if one of the type's methods is.
func (s *Survey) Types() []Use {
	var all []Use
	for _, name := range s.pkg.Scope().Names() {
		if decl, ok := s.pkg.Scope().Lookup(name).(*types.TypeName); ok && !decl.IsAlias() {
			if use, ok := s.use(decl.Type()); ok {
				for method := range use.Type.Methods() {
					_, byPointer := method.Signature().Recv().Type().(*types.Pointer)
					use.Pointer = use.Pointer || byPointer
				}
				all = append(all, use)
			}
		}
	}
	return all
}

// Type returns the package's type of that name, if it can have methods and is no alias.
func (s *Survey) Type(name string) (Use, bool) {
	if decl, ok := s.pkg.Scope().Lookup(name).(*types.TypeName); ok && !decl.IsAlias() {
		return s.use(decl.Type())
	}
	return Use{}, false
}

// Has reports whether the type has or embeds a member of that name, whatever
// its signature: a second one would not compile.
func (u Use) Has(name string) bool {
	member, ambiguous, _ := types.LookupFieldOrMethod(u.Type, true, u.Type.Obj().Pkg(), name)
	return member != nil || ambiguous != nil
}

func (s *Survey) use(t types.Type) (Use, bool) {
	var use Use
	if results, ok := t.(*types.Tuple); ok && results.Len() > 0 {
		t = results.At(0).Type()
	}
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t, use.Pointer = pointer.Elem(), true
	}
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Parent() != s.pkg.Scope() || types.IsInterface(named) {
		return use, false
	}
	use.Type = named.Origin()
	return use, true
}

// Uses lists the package's types whose values are passed, returned or assigned
// as the named interface, whether or not they implement it yet.
func (s *Survey) Uses(iface string) []Use {
	var uses []Use
	for _, value := range s.valuesFor(iface) {
		if use, ok := s.use(s.info.TypeOf(value)); ok && !slices.Contains(uses, use) {
			uses = append(uses, use)
		}
	}
	return uses
}

// Undeclared returns the name in a literal such as app{} that is used as the
// interface although no such type exists, or "".
func (s *Survey) Undeclared(iface string) string {
	for _, value := range s.valuesFor(iface) {
		if address, ok := value.(*ast.UnaryExpr); ok {
			value = address.X
		}
		if literal, ok := value.(*ast.CompositeLit); ok {
			if name, ok := literal.Type.(*ast.Ident); ok && s.info.Uses[name] == nil {
				return name.Name
			}
		}
	}
	return ""
}

func (s *Survey) valuesFor(iface string) []ast.Expr {
	decl := s.pkg.Scope().Lookup(iface)
	if decl == nil {
		return nil
	}
	var values []ast.Expr
	flow := func(to types.Type, from []ast.Expr, i int) {
		if i < len(from) && types.Unalias(to) == decl.Type() {
			values = append(values, from[i])
		}
	}
	flowAll := func(to *types.Tuple, from []ast.Expr) {
		for i := range to.Len() {
			flow(to.At(i).Type(), from, i)
		}
	}
	for _, file := range s.files {
		ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
			switch node := node.(type) {
			case *ast.ReturnStmt:
				flowAll(s.results(stack), node.Results)
			case *ast.CallExpr:
				if f, ok := s.info.TypeOf(node.Fun).(*types.Signature); ok {
					flowAll(f.Params(), node.Args)
				} else {
					flow(s.info.TypeOf(node.Fun), node.Args, 0) // a conversion
				}
			case *ast.ValueSpec:
				for i, name := range node.Names {
					flow(s.info.TypeOf(name), node.Values, i)
				}
			case *ast.AssignStmt:
				for i, to := range node.Lhs {
					flow(s.info.TypeOf(to), node.Rhs, i)
				}
			}
			return true
		})
	}
	return values
}

// results returns those of the innermost function on the stack.
func (s *Survey) results(stack []ast.Node) *types.Tuple {
	for _, node := range slices.Backward(stack) {
		var t types.Type
		switch node := node.(type) {
		case *ast.FuncLit:
			t = s.info.TypeOf(node)
		case *ast.FuncDecl:
			t = s.info.TypeOf(node.Name)
		}
		if f, ok := t.(*types.Signature); ok {
			return f.Results()
		}
	}
	return nil
}
