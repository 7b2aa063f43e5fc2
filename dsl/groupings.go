package dsl

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/internal/words"
	"github.com/topoc-dev/topoc/parser"
)

var groupings = map[string]Grouping{
	"shuffle":          GroupingShuffle,
	"fields":           GroupingFields,
	"all":              GroupingAll,
	"global":           GroupingGlobal,
	"none":             GroupingNone,
	"direct":           GroupingDirect,
	"local_or_shuffle": GroupingLocalOrShuffle,
	"partial_key":      GroupingPartialKey,
	"custom":           GroupingCustom,
}

var groupingNames = slices.SortedFunc(maps.Keys(groupings), func(a, b string) int { return cmp.Compare(groupings[a], groupings[b]) })

// String gives the grouping as it is written, without arguments.
func (g Grouping) String() string { return groupingNames[g-GroupingShuffle] }

// foreignGroupings holds what other systems call the groupings, folded.
var foreignGroupings = map[string]string{
	"broadcast": "all", "random": "shuffle", "roundrobin": "shuffle", "rebalance": "shuffle",
	"key": "fields", "keyby": "fields", "hash": "fields", "local": "local_or_shuffle", "partial": "partial_key",
}

func (c *checker) checkGrouping(in *input, stream *typeDecl) {
	name := in.syntax.Grouping
	in.Grouping = groupings[name.Text]
	switch {
	case in.Grouping == 0:
		// Storm's methods are named like shuffleGrouping.
		folded := strings.TrimSuffix(words.Fold(name.Text), "grouping")
		hint := cmp.Or(words.DidYouMean(foreignGroupings[folded]), c.suggest(folded, "groupings", groupingNames))
		c.errorf(name, "unknown grouping %s", quoted(name.Text)).hint(hint)
		return
	case in.Failed:
		if in.Grouping == GroupingDirect {
			c.errorf(name, "failed tuples cannot be grouped by direct").hint("no sender names a task for them, even if their stream is direct; pick another grouping")
		}
	case stream == nil || stream.head.Broken:
	case in.Stream.Direct && in.Grouping != GroupingDirect:
		c.errorf(name, "stream %s is direct, so it cannot be grouped by %s", quoted(in.Stream.Name), name.Text).
			see(in.Stream.Span, "it is declared here").hint(`write "by direct", or take "direct" off the stream`)
	case !in.Stream.Direct && in.Grouping == GroupingDirect:
		c.errorf(name, "stream %s is not direct, so it cannot be grouped by direct", quoted(in.Stream.Name)).
			see(in.Stream.Span, "it is declared here").hint("declare it as " + quoted("stream "+in.syntax.Stream.Text+" direct").String() + ", or pick another grouping")
	}

	switch in.Grouping {
	case GroupingFields, GroupingPartialKey:
		c.checkKey(in, stream)
	case GroupingCustom:
		c.checkRouter(in)
	default:
		if in.syntax.Paren.Present() {
			c.errorf(in.syntax.Paren, "grouping %s takes no arguments", name.Text).hint("write " + quoted("by "+name.Text).String())
		}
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
	var listed nameSet
	in.key = emptySignature
	for _, names := range in.syntax.Args {
		var parts []string
		for _, name := range names {
			parts = append(parts, name.Text)
		}
		if !listed.add(c, parser.Word{Text: strings.Join(parts, "."), Offset: names[0].Offset}, "field %s is in the key twice") {
			continue
		}
		path := c.resolvePath(stream, names)
		if path == nil {
			continue
		}
		field := path[len(path)-1]
		shape := c.shapeOf(field.Type)
		if shape.hasMap {
			c.errorf(names[len(names)-1], "field %s cannot be a key, because its type holds a map", quoted(field.Name)).
				see(field.Span, "it is declared here").hint("any type without a map in it can be a key")
		}
		in.Keys, in.key = append(in.Keys, path), in.key.then(shape.key)
	}
}

// resolvePath returns nil for a faulty path.
func (c *checker) resolvePath(owner *typeDecl, names parser.Path) Path {
	var path Path
	for i, name := range names {
		field := owner.fields.values[name.Text]
		if field == nil {
			unread := owner.head.Broken && len(owner.fields.names) == 0
			if !unread && !owner.lostFields[name.Text] && parser.ValidName(name.Text) {
				c.errorf(name, "%s %s has no field %s", owner.sort, quoted(owner.Struct.Name), quoted(name.Text)).
					hint(c.suggest(name.Text, "fields", owner.fields.names))
			}
			return nil
		}
		if path = append(path, field); i == len(names)-1 {
			break
		}
		switch field.Type.Kind {
		case KindStruct:
			owner = c.structs[field.Type.Struct]
			continue
		case 0:
		case KindOptional:
			c.errorf(name, "a key cannot pass through the optional field %s", quoted(name.Text)).hint("it may be absent; use all of it as the key")
		default:
			c.errorf(names[i+1], "field %s is not a struct, so it has no field %s", quoted(name.Text), quoted(names[i+1].Text))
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
