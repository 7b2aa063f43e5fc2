package golden

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

const imports = "import \"net/netip\"\nimport \"net/url\"\n"

var (
	// No two of these have one Go name, and none is a built-in type's.
	awkwardNames = strings.Fields(`func type range select go var package import interface chan return
		nil true len append make error any iota init main
		topology stream spout bolt enum struct in out from by as with direct tick map failed fields
		state retry backoff keyed on_error skip value c
		t b d v k err ctx dst topo context fmt task components size key copy user_id httpURL x_1`)
	mapKeyTypes = strings.Fields("bool byte int8 short Integer long uint16 uint32 uint64 string")
	otherTypes  = strings.Fields("float Double bytes time duration")
	customTypes = []string{"= netip.Addr", "= *url.URL", "= b", "= *b", "= v with err", "= v with *err"}
)

// A drawnType is a type as written, and what it offers to a key.
type drawnType struct {
	text    string
	hasMap  bool
	keyless bool     // a struct with nothing in it to hash
	paths   []string // the keys within a struct
}

// A drawnStream is a stream with the components that emit it and take it so far.
type drawnStream struct {
	drawnType
	direct  bool
	senders []string
	takers  []string
}

// A drawer writes a valid topology. Each declaration uses only earlier ones,
// which rules out cycles; they are shuffled afterwards.
type drawer struct {
	*rapid.T
	unused  []string
	types   []drawnType
	mapKeys []string
	streams []*drawnStream
	decls   []string
}

func drawTopology(t *rapid.T) string {
	name, decls := drawDeclarations(t)
	return fmt.Sprintf("topology %s\n%s%s\n", name, imports, strings.Join(shuffled(t, decls), "\n"))
}

// drawFolder returns a topology, then two shared files. Between them these have
// the topology's first few types, which use no later ones.
func drawFolder(t *rapid.T) []string {
	name, decls := drawDeclarations(t)
	types := slices.IndexFunc(decls, func(decl string) bool { return strings.HasPrefix(decl, "spout") })
	own := rapid.IntRange(0, types).Draw(t, "own types")
	files := []string{"topology " + name + "\n" + imports, imports, imports}
	for i, decl := range decls {
		file := 0
		if i < types-own {
			file = rapid.IntRange(1, 2).Draw(t, "file")
		}
		files[file] += decl + "\n"
	}
	return files
}

func drawDeclarations(t *rapid.T) (topology string, decls []string) {
	d := &drawer{T: t, unused: shuffled(t, awkwardNames), mapKeys: slices.Clone(mapKeyTypes)}
	for _, name := range slices.Concat(mapKeyTypes, otherTypes) {
		d.types = append(d.types, drawnType{text: name})
	}
	name := d.name()
	for i, goType := range customTypes {
		if i < 2 || d.chance() { // the first two use the imports
			custom := d.name()
			d.declare("type %s %s", custom, goType)
			d.types = append(d.types, drawnType{text: custom})
		}
	}
	for range d.between(0, 2) {
		enum := d.name()
		d.declare("enum %s { %s }", enum, strings.Join(d.some(awkwardNames[:10], 1), ", "))
		d.types, d.mapKeys = append(d.types, drawnType{text: enum}), append(d.mapKeys, enum)
	}
	for range d.between(0, 3) {
		d.structure("struct", "")
	}
	for range d.between(1, 4) {
		modifier := pick(t, []string{"", "", "direct"})
		d.streams = append(d.streams, &drawnStream{drawnType: d.structure("stream", modifier), direct: modifier != ""})
	}
	for range d.between(1, 2) {
		spout := d.name()
		d.declare("spout %s { %s; %s }", spout, d.outputs(spout, 1), d.states(""))
	}
	for range d.between(0, 4) {
		d.bolt()
	}
	return name, d.decls
}

func (d *drawer) structure(keyword, modifier string) drawnType {
	s := drawnType{text: d.name(), keyless: true}
	var fields []string
	for _, name := range d.some(awkwardNames, 0) {
		field := d.fieldType(3)
		fields = append(fields, name+" "+field.text)
		s.hasMap, s.keyless = s.hasMap || field.hasMap, s.keyless && field.keyless
		if !field.hasMap && !field.keyless {
			s.paths = append(s.paths, name)
		}
		for _, path := range field.paths {
			s.paths = append(s.paths, name+"."+path)
		}
	}
	d.declare("%s %s %s { %s }", keyword, s.text, modifier, strings.Join(fields, ", "))
	d.types = append(d.types, s)
	return s
}

func (d *drawer) fieldType(depth int) drawnType {
	if depth == 0 || d.chance() {
		// Counting from the end favours the declared types.
		return d.types[len(d.types)-d.between(1, len(d.types))]
	}
	elem := d.fieldType(depth - 1)
	prefix := pick(d.T, []string{"[]", "*", "map[" + pick(d.T, d.mapKeys) + "]"})
	return drawnType{text: prefix + elem.text, hasMap: elem.hasMap || prefix[0] == 'm'}
}

func (d *drawer) bolt() {
	name := d.name()
	emitted := slices.DeleteFunc(slices.Clone(d.streams), func(s *drawnStream) bool { return s.senders == nil })
	streams := shuffled(d.T, emitted)[:d.between(1, min(2, len(emitted)))]
	var members []string
	if first := streams[0]; len(first.paths) > 0 && d.chance() {
		members = d.keyedMembers(first)
		streams = streams[:1]
	} else {
		for _, s := range streams {
			members = append(members, d.input(s))
		}
		members = append(members, d.states(""))
	}
	for _, s := range streams {
		if takes := "in " + s.text + " from"; strings.Contains(strings.Join(members, "\n"), takes) {
			s.takers = append(s.takers, name)
		}
	}
	members = append(members, pick(d.T, []string{"", "retry 0", "retry 2", "retry 5 backoff 1500ms"}), pick(d.T, []string{"", "on_error stop", "on_error skip"}))
	members = append(members, pick(d.T, []string{"", "", "parallelism 3", "tick 1m30s", "tick 1ns"}), d.outputs(name, 0))
	d.declare("bolt %s {\n%s\n}", name, strings.Join(members, "\n"))
}

func (d *drawer) input(s *drawnStream) string {
	var input string
	switch {
	case s.takers != nil && d.chance():
		input = d.failedInput(s, d.grouping(s))
	case s.direct:
		input = d.plainInput(s, "direct")
	default:
		input = d.plainInput(s, d.grouping(s))
	}
	if d.chance() {
		input += " as " + d.name()
	}
	return input
}

func (d *drawer) plainInput(s *drawnStream, grouping string) string {
	return fmt.Sprintf("in %s from %s by %s", s.text, strings.Join(d.some(s.senders, 1), ", "), grouping)
}

func (d *drawer) failedInput(s *drawnStream, grouping string) string {
	return fmt.Sprintf("in failed(%s) from %s by %s", s.text, strings.Join(d.some(s.takers, 1), ", "), grouping)
}

// keyedMembers keys a stream and its failures alike, so that the types agree.
func (d *drawer) keyedMembers(s *drawnStream) []string {
	key := "fields(" + strings.Join(d.some(s.paths, 1), ", ") + ")"
	var members []string
	if !s.direct {
		members = append(members, d.plainInput(s, key), d.plainInput(s, "all")+" as "+d.name())
	}
	if s.takers != nil {
		members = append(members, d.failedInput(s, key))
	}
	if members == nil {
		return []string{d.input(s)}
	}
	return append(members, d.states("keyed"))
}

// states gives some of its states the modifier.
func (d *drawer) states(modifier string) string {
	var lines []string
	for _, name := range d.some(awkwardNames, 0) {
		lines = append(lines, fmt.Sprintf("state %s %s %s", name, d.fieldType(3).text, pick(d.T, []string{modifier, ""})))
	}
	return strings.Join(lines, "\n")
}

func (d *drawer) grouping(s *drawnStream) string {
	if len(s.paths) > 0 && d.chance() {
		return fmt.Sprintf("%s(%s)", pick(d.T, []string{"fields", "partial_key"}), strings.Join(d.some(s.paths, 1), ", "))
	}
	grouping := pick(d.T, []string{"none", "custom", "shuffle", "all", "global", "local_or_shuffle"})
	if grouping == "custom" {
		grouping += "(" + d.name() + ")"
	}
	return grouping
}

func (d *drawer) outputs(component string, atLeast int) string {
	var lines []string
	for _, s := range shuffled(d.T, d.streams)[:d.between(atLeast, len(d.streams))] {
		s.senders = append(s.senders, component)
		lines = append(lines, "out "+s.text)
	}
	return strings.Join(lines, "\n")
}

func (d *drawer) declare(format string, args ...any) {
	d.decls = append(d.decls, fmt.Sprintf(format, args...))
}

// name returns a name that no other declaration has.
func (d *drawer) name() string {
	name := d.unused[0]
	d.unused = d.unused[1:]
	return name
}

// some returns up to five different words.
func (d *drawer) some(words []string, atLeast int) []string {
	return shuffled(d.T, words)[:d.between(atLeast, min(5, len(words)))]
}

func (d *drawer) between(low, high int) int { return rapid.IntRange(low, high).Draw(d.T, "number") }

func (d *drawer) chance() bool { return rapid.Bool().Draw(d.T, "chance") }

func pick(t *rapid.T, words []string) string { return rapid.SampledFrom(words).Draw(t, "word") }

func shuffled[E any](t *rapid.T, list []E) []E { return rapid.Permutation(list).Draw(t, "order") }
