package dsl

import "go/types"

// A keyPlace is the key of a map.
type keyPlace struct {
	at    Span
	key   *Type
	field *Field // of the Go struct that has the map, if one does
}

// equalityMethod names the method by which two values of a Go type may be equal
// though their bytes are not, or is empty. A serializer is trusted to write them alike.
func (t *Type) equalityMethod() string {
	if t.Go == nil || t.Kind == KindStruct || t.Kind == KindOptional || t.Kind == KindTime || t.Kind == KindCustom && t.Custom.Serializer != nil {
		return ""
	}
	for _, name := range []string{"Equal", "Cmp"} {
		member, _, _ := types.LookupFieldOrMethod(t.Go, true, nil, name)
		if _, isMethod := member.(*types.Func); isMethod {
			return name
		}
	}
	return ""
}

func (c *checker) warnLooseKeys(comp *component) {
	for _, in := range comp.inputs {
		for i, path := range in.Keys {
			c.warnLooseKey(c.pathSpan(in.syntax, i), "key "+quoted(path.String()).String(), path.Type())
		}
	}
	for _, use := range comp.distinct {
		c.warnLooseKey(c.span(use.at), "what distinct counts", use.field.Type)
	}
}

func (c *checker) warnLooseMapKeys() {
	for _, m := range c.mapKeys {
		what := "the key of this map"
		if m.field != nil {
			what = "the key of the map in field " + quoted(m.field.Name).String()
		}
		if d := c.warnLooseKey(m.at, what, m.key); d != nil && m.field != nil {
			d.see(m.field.Span, "the field is here")
		}
	}
}

// warnLooseKey returns nil if equal values of the key have equal bytes, as far as is known.
func (c *checker) warnLooseKey(at Span, what string, key *Type) *Diagnostic {
	loose := c.shapeOf(key).looseEquality
	if loose == nil {
		return nil
	}
	method := loose.equalityMethod()
	d := c.errorAt(at, "%s is compared by its bytes, and not by the method %s of %s", what, method, loose.goString())
	d.Warning = true
	return d.hint("values that " + method + ` calls equal, such as the decimals 1.5 and 1.50, may be two keys; ` +
		`declare the type "with" a serializer that writes them alike`)
}
