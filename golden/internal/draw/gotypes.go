package draw

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/dsl"
)

const (
	uuidPath    = "github.com/google/uuid"
	decimalPath = "github.com/shopspring/decimal"
	// timeImport leaves the name time for the topology's package to declare.
	timeImport = "gotime"
	// likeDecimal is for a type that has Add and Cmp.
	likeDecimal = "decimal"
)

// GoImports lists what drawn Go code imports, the model aside.
func GoImports() []string { return []string{"net/netip", "net/url", "time", uuidPath, decimalPath} }

// modelLeaves begins every model. None of its types has marshalling.
const modelLeaves = `
type (
	UserID int64
	Label  string
	Ratio  float32
	Flag   bool
	Digest [4]byte
	Scores []int16
	Route  []string
	Cell   struct{ X, Y int8 }
	level  int8
)

// Immutable tells handlers that they must not change a route.
func (Route) Immutable() {}
`

// A goLeaf is a type that any Go struct may hold. If it has a text, then a source may declare it by that name.
type goLeaf struct {
	drawnType
	isMapKey, immutable bool
}

var (
	hiddenLevel = drawnType{goText: "model.level", like: "int8", hidden: true}

	goLeaves = []goLeaf{
		{drawnType: drawnType{goText: "int", like: "long"}, isMapKey: true},
		{drawnType: drawnType{goText: "uint", like: "uint64"}},
		{drawnType: drawnType{goText: "model.Cell", paths: []string{"x", "y"}}, isMapKey: true},
		{drawnType: hiddenLevel, isMapKey: true},
		{drawnType: drawnType{text: "Label", goText: "model.Label", like: "string"}, isMapKey: true},
		{drawnType: drawnType{text: "Ratio", goText: "model.Ratio", like: "float"}},
		{drawnType: drawnType{text: "Flag", goText: "model.Flag"}, isMapKey: true},
		{drawnType: drawnType{text: "Digest", goText: "model.Digest"}, isMapKey: true},
		{drawnType: drawnType{text: "Scores", goText: "model.Scores"}},
		{drawnType: drawnType{text: "Route", goText: "model.Route"}, immutable: true},
		{drawnType: drawnType{text: "Buyer", goText: "model.UserID", like: "long"}, isMapKey: true},
		{drawnType: drawnType{text: "Ref", goText: "uuid.UUID"}, isMapKey: true},
		{drawnType: drawnType{text: "Money", goText: "decimal.Decimal", like: likeDecimal}, immutable: true},
		{drawnType: drawnType{text: "Cost", goText: "decimal.Decimal", like: likeDecimal}},
	}

	// skippedFields have types that could not travel, too. Each takes a number.
	skippedFields = []string{"Trace%d any", "Hits%d int", "Scratch%d []byte", "done%d chan struct{}"}

	unexportedField = regexp.MustCompile(`\n(done|model\.part)`)
)

// goCode has the Go declarations so far.
type goCode struct {
	own, model strings.Builder
	serial     int // keeps their names apart
}

// A home is the package that a Go type is declared in.
type home bool

const ownPackage, modelPackage home = true, false

func (h home) sees(t drawnType) bool {
	if h == ownPackage {
		return !t.hidden
	}
	return !t.local
}

func (h home) among(types []drawnType) []drawnType {
	return slices.DeleteFunc(slices.Clone(types), func(t drawnType) bool { return !h.sees(t) })
}

// isPrivate reports whether generated code may be unable to name t. It can use the underlying type of a number.
func (t drawnType) isPrivate() bool { return t.hidden && t.goText != hiddenLevel.goText }

func (d *drawer) withGoCode(sources ...string) Drawn {
	const imports = `
import (
	"net/netip"
	"net/url"
	` + timeImport + ` "time"

	"` + uuidPath + `"
	"` + decimalPath + `"
)
`
	const uses = "\nvar _ func(netip.Addr, url.URL, " + timeImport + ".Time, uuid.UUID, decimal.Decimal, model.Cell)\n"
	return Drawn{
		Sources: sources,
		Own:     fmt.Sprintf("package p\n\nimport %q\n", d.modelPath) + imports + uses + d.own.String(),
		Model:   "package model\n" + strings.ReplaceAll(imports+uses+modelLeaves+d.model.String(), "model.", ""),
	}
}

// declareGoLeaves gives some a `type`. Go structs hold the others undeclared.
func (d *drawer) declareGoLeaves() {
	for _, leaf := range goLeaves {
		if leaf.text == "" || d.oneIn(2) {
			continue
		}
		promise := ""
		if leaf.immutable {
			promise = " immutable"
		}
		d.declare("type %s = %s%s", leaf.text, leaf.goText, promise)
		if d.types = append(d.types, leaf.drawnType); leaf.isMapKey {
			d.mapKeys = append(d.mapKeys, leaf.drawnType)
		}
	}
}

func goLeafTypes(onlyMapKeys bool) (types []drawnType) {
	for _, leaf := range goLeaves {
		if leaf.isMapKey || !onlyMapKeys {
			types = append(types, leaf.drawnType)
		}
	}
	return types
}

// goStructure declares the Go type of a struct or a stream.
func (d *drawer) goStructure(name string, required []drawnField) drawnType {
	h := home(d.oneIn(3) || slices.ContainsFunc(required, func(f drawnField) bool { return f.local }))
	leaves := h.among(slices.Concat(d.leaves, goLeafTypes(false)))
	s := d.goStruct(h, d.fields(required, leaves, func() drawnType { return d.goFieldType(h, 3) }))
	goName := d.goName("Record")
	if h == ownPackage {
		goName = d.oneOf(dsl.GoName(name), strings.ToLower(goName))
	}
	s = d.named(h, goName, s)
	s.text = name
	return s
}

func (d *drawer) goName(word string) string {
	d.serial++
	return fmt.Sprint(word, d.serial)
}

// named declares a Go type whose underlying type is that of t.
func (d *drawer) named(h home, name string, t drawnType) drawnType {
	file, qualifier := &d.model, "model."
	if h == ownPackage {
		file, qualifier = &d.own, ""
	}
	fmt.Fprintf(file, "\ntype %s %s\n", name, t.goText)
	t.goText, t.local, t.hidden = qualifier+name, h == ownPackage, h == modelPackage && name == strings.ToLower(name)
	return t
}

func (d *drawer) goFieldType(h home, depth int) drawnType {
	if depth == 0 || d.chance() {
		types := h.among(d.types)
		if d.chance() {
			types = h.among(goLeafTypes(false))
		}
		return types[len(types)-d.between(1, len(types))]
	}
	if h == ownPackage && d.oneIn(4) {
		return d.named(modelPackage, d.goName("Nested"), d.nestedStruct(modelPackage, depth))
	}
	switch form := d.oneOf("[]", "[2]", "*", "map", "named list", "Nested", "nested", "anonymous"); form {
	case "map":
		keys := h.among(slices.Concat(d.mapKeys, goLeafTypes(true)))
		return d.goFieldType(h, depth-1).keyedBy(keys[d.evenlyBelow(len(keys))])
	case "named list":
		return d.named(h, d.goName("List"), d.goFieldType(h, depth-1).behind("[]"))
	case "Nested", "nested":
		return d.named(h, d.goName(form), d.nestedStruct(h, depth))
	case "anonymous":
		return d.nestedStruct(h, depth)
	default:
		return d.goFieldType(h, depth-1).behind(form)
	}
}

func (d *drawer) nestedStruct(h home, depth int) drawnType {
	var fields []drawnField
	for _, name := range shuffled(d.T, d.words)[:d.evenlyBelow(4)] {
		fields = append(fields, drawnField{name, d.goFieldType(h, depth-1)})
	}
	return d.goStruct(h, fields)
}

// goStruct returns an anonymous struct.
func (d *drawer) goStruct(h home, fields []drawnField) drawnType {
	s := drawnType{goText: d.layOut(h, fields, false), keyless: true, local: h == ownPackage}
	for _, field := range fields {
		s.add(field)
		s.hidden = s.hidden || field.hidden
	}
	s.hidden = s.hidden || h == modelPackage && unexportedField.MatchString(s.goText)
	return s
}

// layOut spreads fields over a struct and those that it embeds. Their Go names hide one another,
// unless they must be unique because the way to them is not exported.
func (d *drawer) layOut(h home, fields []drawnField, unique bool) string {
	var lines []string
	for {
		if d.oneIn(6) {
			d.serial++
			lines = append(lines, fmt.Sprintf(d.oneOf(skippedFields...), d.serial)+" `topo:\"-\"`")
		}
		switch {
		case len(fields) == 0:
			return "struct {\n" + strings.Join(lines, "\n") + "\n}"
		case d.oneIn(5):
			n, word := d.between(1, len(fields)), d.oneOf("Part", "part")
			part := drawnType{goText: d.layOut(h, fields[:n], unique || word == "part")}
			lines, fields = append(lines, d.named(h, d.goName(word), part).goText), fields[n:]
		default:
			lines, fields = append(lines, d.goField(fields[0], len(lines), unique)), fields[1:]
		}
	}
}

func (d *drawer) goField(field drawnField, index int, unique bool) string {
	goName := fmt.Sprint("Field", index)
	switch {
	case unique:
		goName = d.goName("Unique")
	case strings.HasPrefix(strings.TrimPrefix(field.goText, "model."), "Nested") && d.oneIn(3):
		return fmt.Sprintf("%s `json:%q`", field.goText, field.name) // embedded, but not promoted
	case strings.Trim(field.name, "_abcdefghijklmnopqrstuvwxyz") == "" && d.chance():
		return dsl.GoName(field.name) + " " + field.goText + d.oneOf("", "", " `json:\",omitempty\"`", " `json:\"-\"`")
	}
	return fmt.Sprintf("%s %s `json:%q`", goName, field.goText, field.name+d.oneOf("", ",omitzero"))
}
