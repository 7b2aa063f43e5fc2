package checkpoint

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

// The names of the structs that accumulators are made of, or their starts.
const (
	integerSum     = "sum()"
	floatSum       = "float_sum()"
	placedTuple    = "placed("
	distinctValues = "distinct("
)

// An aggregate is a line of a window's `out`.
type aggregate struct {
	name, function string
	// argument is one that is no path: a limit, or the type of a fold.
	argument string
	paths    []string
}

func parseAggregates(text string) (list []aggregate) {
	for line := range strings.SplitSeq(text, "; ") {
		var a aggregate
		var call, arguments string
		a.name, call, _ = strings.Cut(line, " ")
		a.function, arguments, _ = strings.Cut(strings.TrimSuffix(call, ")"), "(")
		if a.function == "top" || a.function == "bottom" || a.function == "fold" {
			a.argument, arguments, _ = strings.Cut(arguments, ", ")
		}
		if arguments != "" {
			a.paths = strings.Split(arguments, ", ")
		}
		list = append(list, a)
	}
	return list
}

func (a aggregate) call(paths []string) string {
	return fmt.Sprintf("%s %s %s", a.function, a.argument, paths)
}

// accumulator pairs the fields of a window's accumulators by what they hold, since
// their names and their order follow from those of the aggregates. It follows check.
func (o operator) accumulator(c *comparison) *conversion {
	from, to := o.from.Value, o.to.Value
	if from.Kind != Struct || to.Kind != Struct {
		return c.types(from, to)
	}
	storedTrails, trails := map[string]trail{}, map[string]trail{}
	for _, a := range parseAggregates(o.from.State.Aggregates) {
		for _, path := range a.paths {
			t := o.follow(path)
			storedTrails[path], trails[t.path] = t, t
		}
	}
	stored, now := contents(o.from, storedTrails), contents(o.to, trails)
	m := match(numbered(stored), mapped(numbered(now), func(content string) alias { return alias{name: content} }))
	v := &conversion{from: from, to: to, isRigid: true, fills: map[int][]byte{}}
	// A path that has become optional has a counter of its own, which starts from the one that it had shared.
	// Only a sum can have had none. It needs to know that there was a tuple, which is true of every entry.
	m.fresh = nil
	for j, field := range to.Fields {
		switch i := slices.Index(stored, now[j]); {
		case m.stored[j] >= 0:
		case now[j] == everyTuple && i < 0:
			v.fills[j] = binary.LittleEndian.AppendUint64(nil, 1)
		case strings.HasPrefix(now[j], everyTuple) && i >= 0:
			m.stored[j] = i
		default:
			m.fresh = append(m.fresh, field.Name)
		}
	}
	c.pairFields(v, m)
	return v
}

// everyTuple is the content of the counter that no nil escapes.
const everyTuple = "counter "

// contents says what each field of an accumulator held when it was stored, in today's names.
func contents(l Layout, trails map[string]trail) []string {
	calls := map[string]string{}
	for _, a := range parseAggregates(l.State.Aggregates) {
		if a.function == "avg" {
			a.function = "sum" // they share a field
		}
		calls[a.name] = a.call(mapped(a.paths, func(path string) string { return trails[path].path }))
	}
	return mapped(l.Value.Fields, func(f TypedField) string {
		if path, ok := strings.CutPrefix(f.Name, "count("); ok {
			return everyTuple + trails[strings.TrimSuffix(path, ")")].lastOptional
		}
		return cmp.Or(calls[f.Name], f.Name)
	})
}

// numbered tells equal texts apart.
func numbered(texts []string) []string {
	seen := map[string]int{}
	return mapped(texts, func(text string) string {
		seen[text]++
		return fmt.Sprintf("%s %d", text, seen[text])
	})
}
