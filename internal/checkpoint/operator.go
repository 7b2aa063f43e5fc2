package checkpoint

import (
	"fmt"
	"slices"
	"strings"
)

// An operator is a window or an input of a join, as it was stored and as it is now.
// What it stores depends on paths into its stream, whose fields may have new names.
type operator struct {
	from, to Layout
	// stream converts the tuples. It is nil if a schema does not describe them.
	stream *conversion
}

func newOperator(from, to Layout) operator {
	o := operator{from: from, to: to}
	if from.stream != nil && to.stream != nil {
		o.stream = newComparison(false, false).types(from.stream, to.stream)
	}
	return o
}

// check refuses what changes the meaning of the entries. An input of a join may become
// optional, or cease to be, since its tuples always say whether they have had a partner.
func (o operator) check(f *findings) {
	from, to := o.from.State, o.to.State
	if from.Shape != to.Shape {
		f.refuse("", "its shape was %s, and is now %s", quoted(from.Shape), quoted(to.Shape))
	}
	if paths, ok := o.translate(from.keyPaths()); !ok || !slices.Equal(paths, to.keyPaths()) {
		f.refuse(o.advice(from.keyPaths()), "it was grouped %s, and is now %s", from.groupedBy(), to.groupedBy())
	}
	if paths, ok := o.translate([]string{from.TimedBy}); !ok || paths[0] != to.TimedBy {
		f.refuse(o.advice([]string{from.TimedBy}), "it was timed %s, and is now timed %s", from.timedBy(), to.timedBy())
	}
	o.checkAggregates(f)
	if from.Input != to.Input && strings.HasPrefix(from.Shape, "within") {
		f.refuse("", "the two inputs have changed places, which turns `%s` around", from.Shape)
	}
	if from.Role == RoleJoined {
		o.checkTypes(f, from.keyPaths()) // a window's key is stored, and so has its types compared
	}
}

func (o operator) checkAggregates(f *findings) {
	var before, paths []string
	for _, a := range parseAggregates(o.from.State.Aggregates) {
		now, ok := o.translate(a.paths)
		if before, paths = append(before, a.call(now)), append(paths, a.paths...); !ok {
			before = append(before, "")
		}
	}
	now := mapped(parseAggregates(o.to.State.Aggregates), func(a aggregate) string { return a.call(a.paths) })
	slices.Sort(before)
	if slices.Sort(now); !slices.Equal(before, now) {
		f.refuse(o.advice(paths), "its aggregates were %s, and are now %s", o.from.State.aggregates(), o.to.State.aggregates())
		return
	}
	slices.Sort(paths)
	o.checkTypes(f, slices.Compact(paths))
}

// A trail is where a stored path leads now.
type trail struct {
	path string // with today's names
	// lastOptional is the path up to the last field on it that could be nil when it was stored.
	lastOptional string
	// lost is the conversion of the struct that no longer has a field on the path, and lostName that field.
	lost     *conversion
	lostName string
	refusals []string
}

// follow leaves alone a path that the stored stream does not have.
func (o operator) follow(path string) trail {
	var t trail
	v, names := o.stream, strings.Split(path, ".")
	for n := 0; v != nil && n < len(names); n++ {
		i, ok := v.index[names[n]]
		if !ok || v.method != byFields {
			break
		}
		if v.now[i] < 0 {
			t.lost, t.lostName = v, names[n]
			break
		}
		if names[n], v = v.partName(i), v.fields[i]; v.from.Kind == Optional {
			t.lastOptional = strings.Join(names[:n+1], ".")
		}
		for v.to.Kind == Optional && v.elem != nil {
			v = v.elem
		}
		t.refusals = append(t.refusals, v.refusals...)
	}
	t.path = strings.Join(names, ".")
	return t
}

// translate returns stored paths with today's names, and whether all their fields are still there.
func (o operator) translate(paths []string) (now []string, ok bool) {
	trails := mapped(paths, o.follow)
	return mapped(trails, func(t trail) string { return t.path }), !slices.ContainsFunc(trails, func(t trail) bool { return t.lost != nil })
}

func (o operator) advice(paths []string) string {
	for _, path := range paths {
		if t := o.follow(path); t.lost != nil {
			return fmt.Sprintf("field %s of %s is gone, so %s", t.lostName, t.lost.from, t.lost.renameAdvice(t.lostName))
		}
	}
	return ""
}

func (o operator) checkTypes(f *findings, paths []string) {
	for _, path := range paths {
		t := o.follow(path)
		for _, reason := range t.refusals {
			f.refuse("", "it depends on %s, where %s", quoted(t.path), reason)
		}
	}
}

func quoted(text string) string { return "`" + text + "`" }

// keyPaths is for a window or a join. Their keys go by names, where that of keyed state
// lets them change: nothing else tells a renamed field from another one of the same type.
func (s State) keyPaths() []string {
	if s.Role == RoleJoined {
		return strings.Split(strings.TrimSuffix(strings.TrimPrefix(s.Grouping, "fields("), ")"), ", ")
	}
	return mapped(s.Key[2:], func(f Field) string { return f.Name })
}

func (s State) groupedBy() string {
	if paths := s.keyPaths(); len(paths) > 0 {
		return quoted("by fields(" + strings.Join(paths, ", ") + ")")
	}
	return quoted("by global")
}

func (s State) timedBy() string {
	if s.TimedBy == "" {
		return "as the result of a window or a join"
	}
	return "by " + quoted(s.TimedBy)
}

func (s State) aggregates() string {
	if s.Aggregates == "" {
		return "none"
	}
	return quoted(s.Aggregates)
}
