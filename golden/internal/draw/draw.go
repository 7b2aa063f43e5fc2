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
