package draw

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// operatorWords name aggregates. The accumulator would like some of them for itself.
var operatorWords = strings.Fields("count sum first top fold window join optional add merge encode decode other place")

// An operand is a path that an aggregate may take. It may pass through optionals.
type operand struct {
	path string
	// leaf is the type at the end, without its optionals.
	leaf    string
	keyable bool
}

// operandsOf returns those that start with a field.
func operandsOf(name string, field drawnType) []operand {
	all := []operand{{name, cmp.Or(field.like, strings.TrimLeft(field.text, "*")), field.isKey()}}
	for _, o := range field.operands {
		all = append(all, operand{name + "." + o.path, o.leaf, o.keyable})
	}
	return all
}

func (o operand) isNumber() bool {
	return slices.Contains(strings.Fields("byte int8 short Integer long uint16 uint32 uint64 float Double duration"), o.leaf)
}

func (o operand) adds() bool  { return o.isNumber() || o.leaf == likeDecimal }
func (o operand) ranks() bool { return o.adds() || o.leaf == "string" || o.leaf == "time" }
func (o operand) isKey() bool { return o.keyable }

// operators declares windows and joins, which may take each other's results.
func (d *drawer) operators(streams []*timedStream) {
	streams = slices.DeleteFunc(slices.Clone(streams), func(s *timedStream) bool { return s.direct })
	if len(streams) == 0 {
		return
	}
	for i := range d.between(1, 4) {
		name := fmt.Sprintf("%s_op%d", pick(d.T, d.words), i)
		result := &timedStream{drawnStream: drawnStream{drawnType: drawnType{text: name + "_result"}, senders: []string{name}}}
		if in := streams[d.evenlyBelow(len(streams))]; d.oneIn(3) {
			d.join(name, in, streams[d.evenlyBelow(len(streams))], result)
		} else {
			d.window(name, in, result)
		}
		if streams = append(streams, result); d.chance() {
			d.declare("bolt %s_taker { %s%s }", name, d.plainInput(&result.drawnStream, d.grouping(&result.drawnStream)), d.oneOf("", " ordered"))
		}
	}
}

func (d *drawer) operatorInput(s *timedStream, grouping string) string {
	if s.takers != nil && d.oneIn(3) {
		return d.failedInput(&s.drawnStream, grouping)
	}
	return d.plainInput(&s.drawnStream, grouping)
}

// has gives a result a field.
func (s *timedStream) has(name string, field drawnType) {
	s.operands = append(s.operands, operandsOf(name, field)...)
	if !field.hasMap {
		s.paths = append(s.paths, name)
	}
}

func (d *drawer) tumbling() string {
	return "tumbling " + d.oneOf("1ns", "5m", "day", `week in "Asia/Kathmandu"`, `month in "UTC"`)
}

func (d *drawer) window(name string, in, result *timedStream) {
	grouping := "global"
	if len(in.paths) > 0 && !d.oneIn(4) {
		grouping = "fields(" + strings.Join(d.some(in.paths, 1), ", ") + ")"
	}
	// Only some of the result's fields are known here, so any of the others may hold a map.
	result.timePath, result.hasMap = "end", true
	result.has("end", drawnType{text: "time"})
	var aggregates []string
	for _, field := range shuffled(d.T, operatorWords)[:d.evenlyBelow(9)] {
		if slices.Contains(in.paths, field) {
			continue // it may be a field of the key
		}
		aggregates = append(aggregates, field+" "+d.aggregate(name+"_"+field, in, result, field)+was(field))
	}
	d.declare("window %s%s {\n%s\n%s\n%s\nout %s { %s }\n}", name, was(name), d.operatorInput(in, grouping), d.oneOf("", "parallelism 3"),
		d.oneOf(d.tumbling(), "sliding 1h every 7m", "sliding 1s every 1s", "session 30m"), result.text, strings.Join(aggregates, ", "))
}

// aggregate declares a struct named foldType if it draws a fold.
func (d *drawer) aggregate(foldType string, in, result *timedStream, field string) string {
	taking := func(takes func(operand) bool) (paths []string) {
		for _, o := range in.operands {
			if takes(o) {
				paths = append(paths, o.path)
			}
		}
		return paths
	}
	terms, numbers, ranked, keys := taking(operand.adds), taking(operand.isNumber), taking(operand.ranks), taking(operand.isKey)
	if decimals := taking(func(o operand) bool { return o.leaf == likeDecimal }); len(decimals) > 0 && d.chance() {
		terms, ranked = decimals, decimals
	}
	switch function := d.oneOf("sum", "avg", "min", "max", "distinct", "distinct", "top", "bottom", "first", "last", "list", "fold", "count"); function {
	case "sum":
		if len(terms) > 0 {
			return function + "(" + d.oneOf(terms...) + ")"
		}
	case "avg":
		if len(numbers) > 0 {
			return function + "(" + d.oneOf(numbers...) + ")"
		}
	case "min", "max":
		return function + "(" + d.oneOf(ranked...) + ")"
	case "top", "bottom":
		return function + "(" + d.oneOf("1", "100000") + ", " + d.oneOf(ranked...) + ")"
	case "distinct":
		return "distinct(" + strings.Join(d.some(keys, 1), ", ") + ")"
	case "first", "last":
		result.has(field, in.drawnType)
		return function
	case "list":
		result.has(field, drawnType{text: "[]" + in.text, hasMap: in.hasMap})
		return function
	case "fold":
		d.declare("struct %s { %s }", foldType, d.oneOf("", "value "+d.fieldType(2).text))
		return "fold(" + foldType + ")"
	}
	result.has(field, drawnType{text: "long"})
	return "count"
}

func (d *drawer) join(name string, left, right, result *timedStream) {
	keys := [2]string{left.timePath, right.timePath}
	if left.timePath == "" || right.timePath == "" || d.chance() {
		if right = left; len(left.paths) == 0 {
			d.window(name, left, result)
			return
		}
		keys[0] = strings.Join(d.some(left.paths, 1), ", ")
		keys[1] = keys[0]
	}
	var inputs []string
	for i, in := range []*timedStream{left, right} {
		field, t, optional := []string{"left", "pair"}[i], in.drawnType, d.oneOf("", " optional")
		if optional != "" {
			t.text = "*" + t.text
		}
		result.has(field, t)
		result.hasMap = result.hasMap || t.hasMap
		inputs = append(inputs, d.operatorInput(in, "fields("+keys[i]+")")+optional+" as "+field)
	}
	d.declare("join %s%s {\n%s\n%s\nout %s\n}", name, was(name), strings.Join(inputs, "\n"),
		d.oneOf(d.tumbling(), "within 0s", "within 10m", "within -1m to 2d", "within -6s to -1s"), result.text)
}
