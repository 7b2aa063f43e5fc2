package dsl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/internal/words"
	"github.com/topoc-dev/topoc/parser"
)

// An input is what the checker knows of a subscription.
type input struct {
	*Input
	syntax *parser.In
	stream *typeDecl // nil if unknown
	key    signature
}

// A link is one sender of one subscription.
type link struct {
	at parser.Word
	to *component
}

func (c *checker) checkInputs(bolt *component) {
	meantAsOperator := bolt.isMeantAsOperator()
	var unnamed nameSet
	var handlers []claim
	for _, member := range bolt.syntax.Members {
		syntax, ok := member.(*parser.In)
		if !ok {
			continue
		}
		name, handler := subscriptionName(syntax)
		in := &input{Input: &Input{Name: name.Text, Handler: handler, Doc: syntax.Doc, Span: c.span(syntax.Stream)}, syntax: syntax}
		in.Failed, in.Late, in.Ordered = syntax.Failed.Present(), syntax.Late.Present(), syntax.Ordered.Present()
		in.Optional = syntax.Optional.Present()
		stream, _ := c.stream(syntax.Stream)
		if stream != nil {
			in.Stream = stream.Struct
		}
		if in.stream = stream; in.Late {
			c.checkLateSenders(bolt, in)
		} else {
			c.checkSenders(bolt, in, stream)
		}
		if syntax.Broken {
			continue
		}
		if c.admitGrouping(bolt, in) {
			c.checkGrouping(in, stream)
		}
		if in.Optional && bolt.Join == nil && !meantAsOperator {
			c.errorf(syntax.Optional, "%s %s cannot have an optional input", bolt.sort(), quoted(bolt.Name)).
				hint(`"optional" is for a join, where it keeps the other input's tuples that find no partner; leave it out`)
		}
		bolt.inputs = append(bolt.inputs, in)
		bolt.Inputs = append(bolt.Inputs, in.Input)

		const rename = `end the line with "as" and a name, which names its handler`
		switch {
		case bolt.IsOperator(): // which has no handlers
		case syntax.As.Present():
			handlers = append(handlers, claim{goName: in.Handler, sort: "subscription", name: name.Text, span: c.span(name)})
		case unnamed.add(c, name, "this bolt subscribes to %s twice"):
			handlers = append(handlers, claim{goName: in.Handler, sort: "subscription", name: name.Text, span: c.span(cmp.Or(syntax.Failed, syntax.Late, name)), hint: rename})
		default:
			c.diags[len(c.diags)-1].hint("to take it twice, " + rename)
		}
	}
	c.diags = append(c.diags, clashes(handlers)...)
}

// subscriptionName returns what tells a subscription from the bolt's others, and its Go method.
func subscriptionName(in *parser.In) (name parser.Word, handler string) {
	switch {
	case in.As.Present():
	case in.Failed.Present():
		return parser.Word{Text: "failed(" + in.Stream.Text + ")", Offset: in.Failed.Offset}, "OnFailed" + GoName(in.Stream.Text)
	case in.Late.Present():
		return parser.Word{Text: "late(" + in.Stream.Text + ")", Offset: in.Late.Offset}, "OnLate" + GoName(in.Stream.Text)
	}
	name = cmp.Or(in.As, in.Stream)
	return name, "On" + GoName(name.Text)
}

func (c *checker) checkSenders(bolt *component, in *input, stream *typeDecl) {
	connect := func(sender *component, at parser.Word) {
		in.From = append(in.From, sender.Component)
		sender.links = append(sender.links, link{at: at, to: bolt})
		if in.Failed && !slices.Contains(sender.FailedOutputs, in.Stream) {
			sender.FailedOutputs = append(sender.FailedOutputs, in.Stream)
		}
		if in.Late && !sender.lateTaken[in.Stream] {
			sender.lateTaken[in.Stream] = true
			sender.LateOutputs = append(sender.LateOutputs, in.Stream)
		}
	}
	var listed nameSet
	for _, name := range in.syntax.From {
		if !listed.add(c, name, "sender %s is listed twice") {
			continue
		}
		sender := c.components.values[name.Text]
		switch {
		case sender == nil && !c.skipped[name.Text] && parser.ValidName(name.Text):
			if !c.adopt(name.Text, "spout", "bolt", "window", "join") {
				c.errorf(name, "unknown component %s", quoted(name.Text)).hint(c.suggest(name.Text, "components", c.components.names))
			}
		case sender == nil, stream == nil:
		case in.Failed:
			if c.canFail(sender, bolt, stream, name) {
				connect(sender, name)
			}
		case in.Late && sender.emits[in.Stream] && sender.timedIn.Present():
			c.reportNoLateTuples(sender, stream, name)
		case sender.emits[in.Stream]:
			connect(sender, name)
		case !sender.mayEmit[stream] && !sender.namelessOut && !stream.skipped:
			hint := "add " + quoted("out "+words.Clip(in.Stream.Name)).String() + " to it"
			if sender.IsOperator() {
				hint = "a " + sender.sort() + ` emits only the result that its "out" declares`
			}
			if names, total := otherEmitters(stream, bolt); total > 0 {
				hint += "; the stream comes from " + words.ListOf(names, total)
			}
			c.errorf(name, "%s %s does not emit stream %s", sender.sort(), quoted(name.Text), quoted(in.Stream.Name)).hint(hint)
		}
	}
	if len(in.syntax.From) == 0 && stream != nil && bolt.unique && !in.syntax.Broken {
		find := c.onlySender
		switch {
		case in.Failed:
			find = c.onlySubscriber
		case in.Late:
			find = c.onlySource
		}
		if sender := find(bolt, stream, in.syntax.Stream); sender != nil {
			connect(sender, in.syntax.Stream)
		}
	}
}

// onlySender finds the sender of a subscription that has no `from`.
func (c *checker) onlySender(bolt *component, stream *typeDecl, name parser.Word) *component {
	names, others := otherEmitters(stream, bolt)
	switch {
	case others == 1 && stream.emitters[0] == bolt:
		return stream.emitters[1]
	case others == 1:
		return stream.emitters[0]
	case others > 1:
		c.errorf(name, "stream %s has %d senders: %s", quoted(name.Text), others, words.ListOf(names, others)).
			hint(`pick one or more with "from", as in: in ` + words.Clip(name.Text) + " from " + fromList(names, others) + " by …")
	case stream.mayBeEmitted, stream.skipped, c.namelessOut:
	case bolt.emits[stream.Struct]:
		c.errorf(name, "stream %s is emitted only by %s itself, which would be a cycle", quoted(name.Text), quoted(bolt.Name)).
			hint("a " + bolt.sort() + " takes its tuples from other components")
	default:
		c.errorf(name, "stream %s is never emitted", quoted(name.Text)).hint("add " + quoted("out "+name.Text).String() + " to a spout or bolt")
	}
	return nil
}

// fromList writes the first few of so many senders as they would follow `from`.
func fromList(names []string, total int) string {
	var list []string
	for _, name := range names {
		list = append(list, words.Clip(name))
	}
	if total > len(names) {
		list = append(list, "…")
	}
	return strings.Join(list, ", ")
}

// otherEmitters counts the components that emit a stream, bolt aside, and names the first few.
func otherEmitters(stream *typeDecl, bolt *component) (names []string, total int) {
	return othersAmong(stream.emitters, bolt, bolt.emits[stream.Struct])
}

func othersAmong(list []*component, bolt *component, listed bool) (names []string, total int) {
	total = len(list)
	if listed {
		total--
	}
	for _, sender := range list {
		if sender != bolt {
			names = append(names, sender.Name)
		}
		if len(names) == words.MaxListed {
			break
		}
	}
	return names, total
}
