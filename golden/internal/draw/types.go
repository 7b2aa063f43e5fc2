package draw

import (
	"fmt"
	"strings"

	"github.com/topoc-dev/topoc/dsl"
)

func builtin(name string) drawnType {
	return drawnType{text: name, goText: strings.ReplaceAll(dsl.BuiltinGoType(name), "time.", timeImport+".")}
}

// generated returns an enum or a struct that topoc declares in Go.
func generated(name string) drawnType {
	return drawnType{text: name, goText: dsl.GoName(name), local: true}
}

// isKey reports whether a value of t can be in a key.
func (t drawnType) isKey() bool { return !t.hasMap && !t.isPrivate() }

// add gives a struct a field.
func (t *drawnType) add(field drawnField) {
	t.hasMap, t.keyless = t.hasMap || field.hasMap, t.keyless && field.keyless
	t.operands = append(t.operands, operandsOf(field.name, field.drawnType)...)
	if field.isKey() && !field.keyless {
		t.paths = append(t.paths, field.name)
	}
	for _, path := range field.paths {
		t.paths = append(t.paths, field.name+"."+path)
	}
}

// A drawnField is one of a struct, by its name in sources.
type drawnField struct {
	name string
	drawnType
}

func (d *drawer) structure(keyword, modifier string, required ...drawnField) drawnType {
	name := d.name()
	var s drawnType
	var body string
	if d.oneIn(2) {
		s = d.goStructure(name, required)
		body = "= " + s.goText
	} else {
		s = generated(name)
		s.keyless = true
		var lines []string
		for _, field := range d.fields(required, d.leaves, func() drawnType { return d.fieldType(3) }) {
			s.add(field)
			lines = append(lines, field.name+" "+field.text+was(field.name))
		}
		body = "{ " + strings.Join(lines, ", ") + " }"
	}
	d.declare("%s %s %s %s", keyword, name, modifier, body)
	d.types = append(d.types, s)
	return s
}

// fields draws those of a struct that a source declares.
func (d *drawer) fields(required []drawnField, leaves []drawnType, fieldType func() drawnType) (fields []drawnField) {
	for _, name := range d.some(d.words, 0) {
		fields = append(fields, drawnField{name, fieldType()})
	}
	fields = append(fields, required...)
	if d.oneIn(5) { // so that a few topologies have every type between them
		for i, leaf := range leaves {
			fields = append(fields, drawnField{fmt.Sprint("leaf", i), leaf})
		}
	}
	return fields
}

func (d *drawer) fieldType(depth int) drawnType {
	if depth == 0 || d.chance() {
		// Counting from the end favours the declared types.
		return d.types[len(d.types)-d.between(1, len(d.types))]
	}
	elem := d.fieldType(depth - 1)
	if prefix := pick(d.T, []string{"[]", "*", "map"}); prefix != "map" {
		return elem.behind(prefix)
	}
	return elem.keyedBy(d.mapKeys[d.evenlyBelow(len(d.mapKeys))])
}

// behind returns a list, an array or an optional of t.
func (t drawnType) behind(prefix string) drawnType {
	outer := drawnType{text: prefix + t.text, goText: prefix + t.goText, local: t.local, hidden: t.hidden, hasMap: t.hasMap}
	if prefix == "*" {
		outer.operands, outer.like = t.operands, t.like
	}
	return outer
}

func (t drawnType) keyedBy(key drawnType) drawnType {
	return drawnType{
		text: "map[" + key.text + "]" + t.text, goText: "map[" + key.goText + "]" + t.goText,
		local: t.local || key.local, hidden: t.hidden || key.hidden, hasMap: true,
	}
}
