package dsl

import (
	"fmt"
	"go/types"
	"strings"
)

// methodNames lists the methods by which a function can take a Go type, the preferred one first.
func (f Function) methodNames() []string {
	switch f {
	case FunctionSum:
		return []string{"Add"}
	case FunctionMin, FunctionMax, FunctionTop, FunctionBottom:
		return []string{"Cmp", "Compare"}
	}
	return nil
}

// IsCustomPointer reports whether t is a custom type that can be nil without being optional.
func (t *Type) IsCustomPointer() bool { return t.Kind == KindCustom && t.Custom.Type.Pointer }

// named returns the Go type that t's methods are declared on, or nil if it can have none of the user's.
func (t *Type) named() *types.Named {
	goType := types.Unalias(t.Go)
	if pointer, ok := goType.(*types.Pointer); ok {
		goType = types.Unalias(pointer.Elem())
	}
	if named, ok := goType.(*types.Named); ok && t.Kind != KindTime && t.Kind != KindDuration {
		return named
	}
	return nil
}

func (t *Type) isNamed() bool { return t.named() != nil }

// signature returns that of a method of t or of a pointer to it, or nil.
func (t *Type) signature(name string) *types.Signature {
	if !t.isNamed() {
		return nil
	}
	member, _, _ := types.LookupFieldOrMethod(t.named(), true, nil, name)
	if method, ok := member.(*types.Func); ok {
		return method.Signature()
	}
	return nil
}

// wantedSignature is that of the function's methods, for values of a type.
func (f Function) wantedSignature(operand types.Type) *types.Signature {
	result := operand
	if f != FunctionSum {
		result = types.Typ[types.Int]
	}
	only := func(t types.Type) *types.Tuple { return types.NewTuple(types.NewParam(0, nil, "", t)) }
	return types.NewSignatureType(nil, nil, nil, only(operand), only(result), false)
}

// methodOf returns the method by which the function takes values of t, or nil.
func (f Function) methodOf(t *Type) *Method {
	for _, name := range f.methodNames() {
		switch has := t.signature(name); {
		case has == nil:
		case types.Identical(has, f.wantedSignature(t.named())):
			return &Method{Name: name}
		case types.Identical(has, f.wantedSignature(types.NewPointer(t.named()))):
			return &Method{Name: name, ByPointer: true}
		}
	}
	return nil
}

// methodHint follows the list of what the function takes, for a t that lacks its method.
func (f Function) methodHint(t *Type) string {
	switch {
	case !t.isNamed():
		return ""
	case f == FunctionAvg && FunctionSum.methodOf(t) != nil:
		return "; take this field's sum and the count, and divide them in the next bolt"
	case f == FunctionAvg:
		return "; for the mean of another type, use fold(…)"
	}
	var wanted []string
	remedy := ", so give it that, or use fold(…)"
	for _, name := range f.methodNames() {
		wanted = append(wanted, spellMethod(name, f.wantedSignature(t.Go)))
		if has := t.signature(name); has != nil {
			remedy = fmt.Sprintf(", and this one has %s, so wrap it in a type of your own, or use fold(…)", spellMethod(name, has))
		}
	}
	return "; another Go type needs the method " + strings.Join(wanted, " or ") + remedy
}

func spellMethod(name string, signature *types.Signature) string {
	return name + strings.TrimPrefix(types.TypeString(signature, (*types.Package).Name), "func")
}
