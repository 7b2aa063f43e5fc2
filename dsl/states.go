package dsl

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/topoc-dev/topoc/parser"
)

func (c *checker) checkStates(comp *component, list []*parser.State) {
	var seen nameSet
	var claims []claim
	var former formerNames
	for _, m := range list {
		if m.Broken || c.typeComesFirst("state", m.Name, m.Type) != "" {
			continue
		}
		// Nothing can contain a state, so it is no part of a cycle of types.
		state := &State{Named: c.named(m.Name, m.Doc), Type: c.fieldType(&typeDecl{}, nil, m.Type), Keyed: m.Keyed.Present()}
		c.checkDepth("state", state.Named, state.Type)
		if state.Keyed && comp.Spout {
			c.errorf(m.Keyed, "spout %s cannot have keyed state", quoted(comp.Name)).
				hint(`keys come from a bolt's fields grouping; leave out "keyed", and use a map for many values`)
		}
		if state.Keyed && !m.Broadcast.Present() {
			comp.keyed = cmp.Or(comp.keyed, need{m.Keyed, "keyed state", "the keyed state"})
		}
		state.Broadcast = c.admitBroadcast(comp, m)
		if m.TTL.Label.Present() {
			state.TTL, state.ByClock = c.period(m.TTL), m.Clock.Present()
			if !state.ByClock {
				comp.ordering = cmp.Or(comp.ordering, need{m.TTL.Label, "a ttl in event time", "the ttl"})
			}
		}
		if seen.add(c, m.Name, "state %s is declared twice") {
			comp.States = append(comp.States, state)
			former.add(c, "state", &state.Named, m.Was)
			claims = append(claims, claim{goName: state.GoName, sort: "state", name: state.Name, span: state.Span})
		}
	}
	c.diags = append(c.diags, clashes(claims)...)
}

func (c *checker) checkTimers(bolt *component, list []*parser.Timer) {
	var seen nameSet
	var claims []claim
	var former formerNames
	for _, m := range list {
		if m.Broken {
			continue
		}
		timer := &Timer{Named: c.named(m.Name, m.Doc), Method: TimerMethod(m.Name.Text), ByClock: m.Clock.Present()}
		bolt.keyed = cmp.Or(bolt.keyed, need{m.Keyword, "a timer", "the timer"})
		if !timer.ByClock {
			bolt.ordering = cmp.Or(bolt.ordering, need{m.Keyword, "a timer in event time", "the timer"})
		}
		if seen.add(c, m.Name, "timer %s is declared twice") {
			bolt.Timers = append(bolt.Timers, timer)
			former.add(c, "timer", &timer.Named, m.Was)
			claims = append(claims, claim{goName: timer.Method, sort: "timer", name: timer.Name, span: timer.Span})
		} else {
			c.diags[len(c.diags)-1].hint("for two pending times a key, give each timer a name of its own")
		}
	}
	c.diags = append(c.diags, clashes(claims)...)
}

// A need is a member that asks something of its bolt's inputs. The zero value is none.
type need struct {
	parser.Word
	some, the string // as in "a timer" and "the timer"
}

func (n need) isTimer() bool { return n.Text == "timer" }

const partialKeyHint = `partial_key sends a key to two tasks, so neither would have all of its state; ` +
	`keep partial results in a map that is not "keyed", and merge them in a bolt that takes them by "fields"`

// checkStateKey makes sure that each key of a bolt's keyed state and timers has
// one task and one type.
func (c *checker) checkStateKey(bolt *component) {
	if !bolt.keyed.Present() || len(bolt.inputs) == 0 {
		return
	}
	mayBeFields := func(in *input) bool { return in.Grouping == GroupingFields || in.Grouping == 0 }
	if !slices.ContainsFunc(bolt.inputs, mayBeFields) {
		hint := `the key is that of an input, as in: in Word by fields(word); for one value a task, leave out "keyed"`
		switch {
		case bolt.keyed.isTimer():
			hint = `a timer is set for a key, which is that of an input, as in: in Word by fields(word); for one call in each period, use "tick"`
		case slices.ContainsFunc(bolt.inputs, func(in *input) bool { return in.Grouping == GroupingPartialKey }):
			hint = partialKeyHint
		}
		if !bolt.syntax.Lossy {
			c.errorf(bolt.keyed.Word, "bolt %s has %s, but no input grouped by fields", quoted(bolt.Name), bolt.keyed.some).hint(hint)
		}
		return
	}
	var first *input
	for _, in := range bolt.inputs {
		switch grouping := in.syntax.Grouping; {
		case in.Grouping == GroupingAll, in.Grouping == 0:
		case in.Grouping != GroupingFields:
			hint := `each key lives in one task; group this input by "fields" or "all"`
			if in.Grouping == GroupingPartialKey && !bolt.keyed.isTimer() {
				hint = partialKeyHint
			}
			c.errorf(grouping, "bolt %s has %s, so its inputs cannot be grouped by %s", quoted(bolt.Name), bolt.keyed.some, grouping.Text).
				see(c.span(bolt.keyed.Word), bolt.keyed.the+" is here").hint(hint)
		case len(in.Keys) == 0, len(in.Keys) != len(in.syntax.Args): // a reported fault
		case first == nil:
			first = in
			bolt.Key = c.keyStruct(bolt, in)
		default:
			c.compareKeys(first, in, "bolt "+quoted(bolt.Name).String()+" has "+bolt.keyed.some+", but its keys",
				"all the fields inputs of a bolt with "+bolt.keyed.some+" list the same types, in the same order")
			c.checkKeysFit(first, in)
		}
	}
}

// checkKeysFit refuses a slice where the key of a bolt's state, which has the types of the first input, is an array.
func (c *checker) checkKeysFit(first, in *input) {
	for i, path := range in.Keys[:min(len(in.Keys), len(first.Keys))] {
		for key, t := first.Keys[i].Type(), path.Type(); key != nil && t != nil && key.Kind == t.Kind; key, t = key.Elem, t.Elem {
			if key.Array && !t.Array {
				c.errorAt(c.pathSpan(in.syntax, i), "key %s may have any length, but that of the first input is an array", quoted(path.String())).
					see(c.pathSpan(first.syntax, i), "the first key is here").hint("the first input gives the key its Go type, so put this one first")
				break
			}
		}
	}
}

func (c *checker) keyStruct(bolt *component, in *input) *Struct {
	key := c.keyOf(bolt, in.syntax, in.Keys)
	var claims []claim
	for i, field := range key.Fields {
		isTaken := slices.ContainsFunc(claims, func(other claim) bool { return other.goName == field.GoName })
		if isTaken && leadsIntoGo(in.Stream, in.Keys[i]) {
			field.GoName = GoName(keyFieldName(field.Name))
		}
		claims = append(claims, claim{
			goName: field.GoName, sort: "key field", name: field.Name, span: field.Span,
			hint: "both are fields of " + quoted(key.GoName).String() + `; give one another Go name with "as", where it is declared`,
		})
	}
	c.diags = append(c.diags, clashes(claims)...)
	return key
}

// keyOf gives the key that an input's paths make, faulty ones aside.
func (c *checker) keyOf(comp *component, in *parser.In, paths []Path) *Struct {
	key := &Struct{Named: Named{Name: comp.Name, GoName: comp.GoName + "Key", Span: comp.Span}}
	for i, path := range paths {
		if path == nil {
			continue
		}
		field := &Field{Named: Named{Name: path.String(), Span: c.pathSpan(in, i)}, Type: path.Type()}
		for _, step := range path {
			field.GoName += step.OwnGoName()
		}
		key.Fields = append(key.Fields, field)
	}
	return key
}

func (c *checker) pathSpan(in *parser.In, i int) Span {
	names := in.Args[i]
	start, end := names[0].Offset, names[len(names)-1].End()
	return c.span(parser.Word{Text: c.file.Text[start:end], Offset: start})
}

// compareKeys reports keys of different types. The subject starts the message.
func (c *checker) compareKeys(first, in *input, subject, hint string) {
	if len(in.Keys) != len(first.Keys) {
		c.errorf(in.syntax.Grouping, "%s differ in their number of fields: %d here and %d in the first", subject, len(in.Keys), len(first.Keys)).
			see(c.span(first.syntax.Grouping), "the first key is here").hint(hint)
		return
	}
	for i, path := range in.Keys {
		if other := first.Keys[i]; !sameType(path.Type(), other.Type()) {
			c.errorAt(c.pathSpan(in.syntax, i), "%s differ in type: %s is %s here, and %s is %s in the first",
				subject, quoted(path.String()), quoted(path.Type().String()), quoted(other.String()), quoted(other.Type().String())).
				see(c.pathSpan(first.syntax, i), "the first key is here").hint(hint)
			return
		}
	}
}

// sameType takes a faulty type to be the same as any, and one that is not loaded as any that it may be.
func sameType(a, b *Type) bool {
	switch {
	case a.Kind == 0, b.Kind == 0, a.Kind == KindMap, b.Kind == KindMap:
		return true
	case a.Kind != b.Kind:
		return a.mayBe(b) || b.mayBe(a)
	case a.Array && b.Array && a.Len != b.Len:
		return false
	case a.Elem != nil:
		return sameType(a.Elem, b.Elem)
	case a.Kind == KindCustom && a.Custom.Serializer == nil && b.Custom.Serializer == nil:
		return a.isUnloaded() || types.Identical(a.Go, b.Go)
	}
	return a.Enum == b.Enum && a.Struct == b.Struct && a.Custom == b.Custom
}
