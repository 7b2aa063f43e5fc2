// Package draw writes random topologies that are valid, with the Go types that they name.
//
// Their package must declare the custom types b and v, and err, the serializer of v.
// In a timed topology, it must give the struct of each fold its methods.
package draw

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/topoc-dev/topoc/dsl"
)

// ModelPath is the import path of [Drawn.Model], except in a [Runnable] topology.
const ModelPath = "example.com/model"

// A Drawn is a topology with all that it needs.
type Drawn struct {
	// Sources has the topology, and then any shared files.
	Sources []string
	// Own is a Go file of the topology's package, which is named p. Model is the only file of a package that it imports.
	Own, Model string
}

func (d Drawn) String() string {
	return strings.Join(slices.Concat(d.Sources, []string{d.Own, d.Model}), "\n")
}

var (
	// No two of these have one Go name, and none is a built-in type's.
	awkwardNames = strings.Fields(`func type range select go var package import interface chan return
		nil true len append make error any iota init main
		topology stream spout bolt enum struct in out from by as with direct tick map failed fields
		state retry backoff keyed on_error skip value c
		t b d v k err ctx dst topo context fmt task components size key copy user_id httpURL x_1`)
	mapKeyTypes = strings.Fields("bool byte int8 short Integer long uint16 uint32 uint64 string")
	otherTypes  = strings.Fields("float Double bytes time duration")
	customTypes = []string{"netip.Addr", "*url.URL", "b", "*b", "v with err", "v with *err"}
)

// A Runnable topology declares these states beside the random ones, each a
// uint64, so that its handlers have somewhere to count.
const (
	// Checksum is in every spout, and in every bolt that has a state that is not keyed.
	Checksum = "checksum"
	// KeyChecksum is in every bolt that has keyed state.
	KeyChecksum = "key_checksum"
	// BroadcastChecksum is the one broadcast state of a bolt that has any.
	BroadcastChecksum = "broadcast_checksum"
)

// A drawnType is a type as written, and what it offers to a key.
type drawnType struct {
	text   string // empty if only Go can spell it
	goText string
	local  bool // only the topology's package can name it
	hidden bool // only the model's package can
	// like says how it aggregates, if text does not.
	like    string
	hasMap  bool
	keyless bool     // a struct with nothing in it to hash
	paths   []string // the keys within a struct
	// operands are within a struct, or an optional of one.
	operands []operand
}

// A drawnStream is a stream with the components that emit it and take it so far.
type drawnStream struct {
	drawnType
	direct  bool
	senders []string
	takers  []string
}

// A mode says what sort of topology to draw.
type mode struct {
	runnable, timed bool
	modelPath       string
}

// A drawer writes a valid topology. Each declaration uses only earlier ones,
// which rules out cycles; they are shuffled afterwards.
type drawer struct {
	*rapid.T
	mode
	words   []string // for names
	unused  []string
	types   []drawnType
	leaves  []drawnType // the types that are not structs
	mapKeys []drawnType
	streams []*drawnStream
	spouts  []string
	decls   []string
	goCode
}

// Topology returns a topology in one source.
func Topology(t *rapid.T) Drawn { return oneFile(t, mode{modelPath: ModelPath}) }

// Runnable is [Topology] for one that is worth running: it has several bolts,
// its waits are short, and it declares [Checksum] and [KeyChecksum].
func Runnable(t *rapid.T, modelPath string) Drawn {
	return oneFile(t, mode{runnable: true, modelPath: modelPath})
}

func oneFile(t *rapid.T, m mode) Drawn {
	name, d := declarations(t, m)
	return d.withGoCode(fmt.Sprintf("topology %s\n%s%s\n", name, m.imports(), strings.Join(shuffled(t, d.decls), "\n")))
}

func (m mode) imports() (lines string) {
	for _, path := range []string{"net/netip", "net/url", uuidPath, decimalPath, m.modelPath} {
		lines += fmt.Sprintf("import %q\n", path)
	}
	return lines
}

// Folder returns a topology, then two shared files. Between them these have
// the topology's first few types, which use no later ones.
func Folder(t *rapid.T) Drawn { return folder(t, mode{modelPath: ModelPath}) }

func folder(t *rapid.T, m mode) Drawn {
	name, d := declarations(t, m)
	decls, imports := d.decls, m.imports()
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
	return d.withGoCode(files...)
}

func declarations(t *rapid.T, m mode) (topology string, d *drawer) {
	words := awkwardNames
	if !m.runnable {
		words = slices.Concat([]string{"was", "broadcast"}, words)
	}
	if m.timed {
		words = slices.Concat(timeWords, words)
	}
	d = &drawer{T: t, mode: m, words: words, unused: shuffled(t, words)}
	for _, name := range slices.Concat(mapKeyTypes, otherTypes) {
		d.types = append(d.types, builtin(name))
	}
	d.mapKeys = slices.Clone(d.types[:len(mapKeyTypes)])
	name := d.name()
	for i, goType := range customTypes {
		if i < 2 || d.chance() { // the first two use the imports
			custom := d.name()
			d.declare("type %s = %s", custom, goType)
			d.types = append(d.types, drawnType{text: custom, goText: strings.Fields(goType)[0], local: i >= 2})
		}
	}
	d.declareGoLeaves()
	for range d.between(0, 2) {
		enum := d.name()
		d.declare("enum %s { %s }", enum, strings.Join(d.some(awkwardNames[:10], 1), ", "))
		d.types, d.mapKeys = append(d.types, generated(enum)), append(d.mapKeys, generated(enum))
	}
	d.leaves = slices.Clone(d.types)
	for range d.between(0, 3) {
		d.structure("struct", "")
	}
	for range d.between(1, 4) {
		modifier := pick(t, []string{"", "", "direct"})
		d.streams = append(d.streams, &drawnStream{drawnType: d.structure("stream", modifier), direct: modifier != ""})
	}
	var timed []*timedStream
	if m.timed {
		timed = d.timedStreams()
	}
	for range d.between(1, 2) {
		spout := d.name()
		d.spouts = append(d.spouts, spout)
		d.declare("spout %s%s { %s; %s }", spout, was(spout), d.outputs(spout, 1), d.spoutStates())
	}
	bolts := d.between(0, 4)
	if m.runnable {
		bolts = d.between(4, 6)
	}
	for range bolts {
		d.bolt()
	}
	if m.timed {
		d.timedComponents(timed)
	}
	return name, d
}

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

func (d *drawer) bolt() {
	name := d.name()
	emitted := slices.DeleteFunc(slices.Clone(d.streams), func(s *drawnStream) bool { return s.senders == nil })
	streams := shuffled(d.T, emitted)[:d.between(1, min(2, len(emitted)))]
	var members []string
	switch first := streams[0]; {
	case len(first.paths) > 0 && d.oneIn(3):
		members = append(d.keyedMembers(first), d.pace())
		streams = streams[:1]
	case !first.direct && d.oneIn(4):
		members = []string{d.fusedInput(first), d.states(false)}
		streams = streams[:1]
	default:
		for _, s := range streams {
			members = append(members, d.input(s))
		}
		members = append(members, d.states(false), d.pace())
	}
	for _, s := range streams {
		if takes := "in " + s.text + " from"; strings.Contains(strings.Join(members, "\n"), takes) {
			s.takers = append(s.takers, name)
		}
	}
	members = append(members, d.policy(), d.outputs(name, 0))
	d.declare("bolt %s%s {\n%s\n}", name, was(name), strings.Join(members, "\n"))
}

func (d *drawer) policy() string {
	backoff := "1500ms"
	if d.runnable {
		backoff = "1ns"
	}
	return pick(d.T, []string{"", "retry 2", "retry 0", "retry 5 backoff " + backoff}) + "\n" +
		pick(d.T, []string{"", "on_error skip", "on_error stop"})
}

// pace returns a member that a fused bolt cannot have, or none.
func (d *drawer) pace() string {
	often := "1ns"
	if d.runnable {
		often = "500us"
	}
	return pick(d.T, []string{"", "tick " + often, "", "parallelism 3", "tick 1m30s"})
}

func (d *drawer) fusedInput(s *drawnStream) string {
	if s.takers != nil && d.chance() {
		return fmt.Sprintf("in failed(%s) from %s by none", s.text, pick(d.T, s.takers))
	}
	return fmt.Sprintf("in %s from %s by none", s.text, pick(d.T, s.senders))
}

func (d *drawer) input(s *drawnStream) string {
	var input string
	switch {
	case s.takers != nil && d.oneIn(3):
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
		keyed, senders := d.plainInput(s, key), d.some(s.senders, 1)
		members = append(members, keyed, fmt.Sprintf("in %s from %s by all as %s", s.text, strings.Join(senders, ", "), d.name()))
		if len(senders) == 1 && slices.Contains(d.spouts, senders[0]) { // which has one task
			members = append(members, d.broadcastState())
		}
	}
	if s.takers != nil {
		members = append(members, d.failedInput(s, key))
	}
	if members == nil {
		return []string{d.input(s)}
	}
	return append(members, d.states(true))
}

// states makes some of its states keyed, if they may be.
func (d *drawer) states(mayBeKeyed bool) string {
	names := d.some(d.words, 0)
	if d.runnable {
		names = names[:len(names)/2] // a bolt that has no value can be rescaled
	}
	var lines []string
	hasValue := false
	for _, name := range names {
		line := fmt.Sprintf("state %s %s", name, d.fieldType(3).text)
		if mayBeKeyed && d.chance() {
			line += " keyed"
		} else {
			hasValue = true
		}
		lines = append(lines, line+was(name))
	}
	if d.runnable && hasValue {
		lines = append(lines, checksumState)
	}
	if d.runnable && mayBeKeyed {
		lines = append(lines, "state "+KeyChecksum+" uint64 keyed")
	}
	return strings.Join(lines, "\n")
}

func (d *drawer) broadcastState() string {
	if d.runnable {
		return "state " + BroadcastChecksum + " uint64 broadcast"
	}
	return "state shared_value " + d.fieldType(3).text + " broadcast" + was("shared_value")
}

const checksumState = "state " + Checksum + " uint64"

func (d *drawer) spoutStates() string {
	states := d.states(false)
	if d.runnable && states == "" {
		return checksumState
	}
	return states
}

func (d *drawer) grouping(s *drawnStream) string {
	if len(s.paths) > 0 && d.oneIn(3) {
		return fmt.Sprintf("%s(%s)", d.oneOf("fields", "partial_key"), strings.Join(d.some(s.paths, 1), ", "))
	}
	grouping := d.oneOf("none", "custom", "shuffle", "all", "global", "local_or_shuffle")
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

// was gives some names a former one, which is that of nothing else.
func was(name string) string {
	if len(name)%3 != 0 {
		return ""
	}
	return " was former_" + name
}

// some returns up to five different words.
func (d *drawer) some(words []string, atLeast int) []string {
	return shuffled(d.T, words)[:d.between(atLeast, min(5, len(words)))]
}

func (d *drawer) between(low, high int) int { return rapid.IntRange(low, high).Draw(d.T, "number") }

// evenlyBelow does not favour small numbers, as between does.
func (d *drawer) evenlyBelow(n int) int {
	number := 0
	for range 10 {
		if number *= 2; d.chance() {
			number++
		}
	}
	return number * n >> 10
}

func (d *drawer) oneOf(words ...string) string { return words[d.evenlyBelow(len(words))] }

// oneIn shrinks to false.
func (d *drawer) oneIn(n int) bool { return d.evenlyBelow(n) == n-1 }

func (d *drawer) chance() bool { return rapid.Bool().Draw(d.T, "chance") }

func pick(t *rapid.T, words []string) string { return rapid.SampledFrom(words).Draw(t, "word") }

func shuffled[E any](t *rapid.T, list []E) []E { return rapid.Permutation(list).Draw(t, "order") }
