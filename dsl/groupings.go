package dsl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/internal/words"
	"github.com/topoc-dev/topoc/parser"
)

// groupings is the one list of the groupings. Row 0 stands for an unknown one.
var groupings = [...]groupingRow{
	GroupingShuffle: {
		name: "shuffle", foreign: []string{"random", "roundrobin", "rebalance"},
		doc: "Spreads the tuples evenly over the bolt's tasks, in random order.",
	},
	GroupingFields: {
		name: "fields", takesKey: true, foreign: []string{"key", "keyby", "hash"},
		doc: "Sends tuples with equal keys to the same task.",
	},
	GroupingAll: {
		name: "all", foreign: []string{"broadcast"},
		doc: "Sends each tuple to every task.",
	},
	GroupingGlobal: {
		name: "global",
		doc:  "Sends every tuple to the task with the lowest id.",
	},
	GroupingNone: {
		name: "none",
		doc:  "Runs the bolt as a call inside its sender if it can, and else shuffles.",
	},
	GroupingDirect: {
		name: "direct",
		doc:  "Sends each tuple to the task that the sender names in EmitDirect.",
	},
	GroupingLocalOrShuffle: {
		name: "local_or_shuffle", foreign: []string{"local"},
		doc: "Shuffles over the tasks in the sender's worker, or over all if none is there.",
	},
	GroupingPartialKey: {
		name: "partial_key", takesKey: true, foreign: []string{"partial"},
		doc: "Sends each key to the less used of two tasks.",
	},
	GroupingCustom: {
		name: "custom",
		doc:  "Sends each tuple to the tasks that your router returns.",
	},
}

type groupingRow struct {
	name     string
	takesKey bool
	foreign  []string // what other systems call it, folded
	doc      string
}

// String gives the grouping as it is written, without arguments.
func (g Grouping) String() string { return groupings[g].name }

// Doc says in a sentence what the grouping does.
func (g Grouping) Doc() string { return groupings[g].doc }

// TakesKey reports whether the grouping's arguments are the paths of a key.
func (g Grouping) TakesKey() bool { return groupings[g].takesKey }

// GroupingNames lists the groupings as they are written.
func GroupingNames() []string {
	var names []string
	for _, row := range groupings[1:] {
		names = append(names, row.name)
	}
	return names
}

// GroupingNamed returns the grouping that is written so, or 0.
func GroupingNamed(name string) Grouping {
	return findGrouping(func(row groupingRow) bool { return row.name == name })
}

func findGrouping(match func(groupingRow) bool) Grouping {
	return Grouping(max(slices.IndexFunc(groupings[:], match), 0))
}

func (c *checker) checkGrouping(in *input, stream *typeDecl) {
	name := in.syntax.Grouping
	in.Grouping = GroupingNamed(name.Text)
	switch {
	case in.Grouping == 0:
		// Storm's methods are named like shuffleGrouping.
		folded := strings.TrimSuffix(words.Fold(name.Text), "grouping")
		meant := findGrouping(func(row groupingRow) bool { return slices.Contains(row.foreign, folded) })
		hint := cmp.Or(words.DidYouMean(meant.String()), c.suggest(folded, "groupings", GroupingNames()))
		switch name.Text {
		case "ordered":
			hint = `"ordered" follows a grouping, as in: by global ordered`
		case "optional":
			hint = `"optional" follows a grouping, as in: by fields(id) optional`
		}
		c.errorf(name, "unknown grouping %s", quoted(name.Text)).hint(hint)
		return
	case in.SetAside() && in.Grouping != GroupingDirect:
	case in.Failed:
		c.errorf(name, "failed tuples cannot be grouped by direct").hint("no sender names a task for them, even if their stream is direct; pick another grouping")
	case in.Late:
		c.errorf(name, "late tuples cannot be grouped by direct").hint("no sender names a task for them, even if their stream is direct; pick another grouping")
	case stream == nil || stream.head.Broken:
	case in.Stream.Direct && in.Grouping != GroupingDirect:
		c.errorf(name, "stream %s is direct, so it cannot be grouped by %s", quoted(in.Stream.Name), name.Text).
			see(in.Stream.Span, "it is declared here").hint(`write "by direct", or take "direct" off the stream`)
	case !in.Stream.Direct && in.Grouping == GroupingDirect:
		c.errorf(name, "stream %s is not direct, so it cannot be grouped by direct", quoted(in.Stream.Name)).
			see(in.Stream.Span, "it is declared here").hint("declare it as " + quoted("stream "+in.syntax.Stream.Text+" direct").String() + ", or pick another grouping")
	}

	switch {
	case in.Grouping.TakesKey():
		c.checkKey(in, stream)
	case in.Grouping == GroupingCustom:
		c.checkRouter(in)
	case in.syntax.Paren.Present():
		c.errorf(in.syntax.Paren, "grouping %s takes no arguments", name.Text).hint("write " + quoted("by "+name.Text).String())
	}
}

func (c *checker) checkKey(in *input, stream *typeDecl) {
	if name := in.syntax.Grouping; len(in.syntax.Args) == 0 {
		example := "id"
		if stream != nil && len(stream.fields.names) > 0 {
			example = words.Clip(stream.fields.names[0])
		}
		c.errorf(name, "grouping %s has an empty key", name.Text).hint("name at least one field, as in: " + name.Text + "(" + example + ")")
	}
	if stream == nil {
		return
	}
	in.key = emptySignature
	for i, path := range c.resolveKey(in.syntax, stream) {
		if path == nil {
			continue
		}
		field, names := path[len(path)-1], in.syntax.Args[i]
		shape := c.shapeOf(field.Type)
		if shape.hasMap {
			c.errorf(names[len(names)-1], "field %s cannot be a key, because its type holds a map", quoted(field.Name)).
				see(field.Span, "it is declared here").hint("any type without a map in it can be a key")
		}
		in.Keys, in.key = append(in.Keys, path), in.key.then(shape.key)
	}
}

// resolveKey gives a path for each argument of a grouping, and nil for a faulty
// one. It reports faults once, though a window's result asks before its input does.
func (c *checker) resolveKey(in *parser.In, stream *typeDecl) []Path {
	if paths, done := c.keys[in]; done {
		return paths
	}
	var listed nameSet
	paths := make([]Path, len(in.Args))
	for i, names := range in.Args {
		if listed.add(c, dotted(names), "field %s is in the key twice") {
			paths[i] = c.resolvePath(stream, names, &required{"a key", "it may be absent; use all of it as the key"})
		}
	}
	c.keys[in] = paths
	return paths
}

// dotted makes one word of a path, without the spaces and comments it may hold.
func dotted(names parser.Path) parser.Word {
	var parts []string
	for _, name := range names {
		parts = append(parts, name.Text)
	}
	return parser.Word{Text: strings.Join(parts, "."), Offset: names[0].Offset}
}

// required describes a value that every tuple must have, for the error in a
// path to it that passes through an optional.
type required struct{ what, hint string }

// resolvePath returns nil for a faulty path. It passes through optionals only if must is nil.
func (c *checker) resolvePath(owner *typeDecl, names parser.Path, must *required) Path {
	var path Path
	for i, name := range names {
		if !c.needFields(owner, name) {
			return nil
		}
		field := owner.fields.values[name.Text]
		if field == nil {
			unread := owner.incomplete || owner.head.Broken && len(owner.fields.names) == 0
			if !unread && !owner.lostFields[name.Text] && parser.ValidName(name.Text) {
				c.errorf(name, "%s %s has no field %s", owner.sort, quoted(owner.Struct.Name), quoted(name.Text)).
					hint(cmp.Or(goNameHint(owner.Struct, name.Text), c.suggest(name.Text, "fields", owner.fields.names)))
			}
			return nil
		}
		if path = append(path, field); i == len(names)-1 {
			break
		}
		t := field.Type
		if must == nil {
			t = t.Present()
		}
		switch t.Kind {
		case KindStruct:
			owner = c.structs[t.Struct]
			continue
		case 0:
		case KindOptional:
			c.errorf(name, "%s cannot pass through the optional field %s", must.what, quoted(name.Text)).hint(must.hint)
		default:
			c.errorf(names[i+1], "field %s is not a struct, so it has no field %s", quoted(name.Text), quoted(names[i+1].Text)).
				hint("dots lead only into structs and streams")
		}
		return nil
	}
	return path
}

func (c *checker) checkRouter(in *input) {
	args := in.syntax.Args
	if len(args) != 1 || len(args[0]) != 1 {
		c.errorf(in.syntax.Grouping, "grouping custom takes the name of one router").hint("for example: custom(by_host)")
		return
	}
	if in.Stream == nil {
		return
	}
	name := args[0][0]
	in.Router = c.routers[name.Text]
	switch {
	case in.Router == nil:
		in.Router = &Router{Named: c.named(name, nil), Feed: in.Feed}
		c.routers[name.Text] = in.Router
		c.top.Routers = append(c.top.Routers, in.Router)
	case in.Router.Feed != in.Feed:
		c.errorf(name, "router %s already serves stream %s, so it cannot serve %s", quoted(name.Text), quoted(in.Router.Feed.String()), quoted(in.Feed.String())).
			see(in.Router.Span, "it is first used here").hint("give each stream a router of its own")
	}
}
