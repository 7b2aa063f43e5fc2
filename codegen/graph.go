package codegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/dsl"
)

// A graph is a topology as it is drawn. Its labels hold only names of the language
// and of time zones, and punctuation that is plain text inside quotes in both formats.
type graph struct {
	nodes []node
	edges []edge
}

type node struct {
	id    string // with a prefix, so that it is never a keyword
	kind  nodeKind
	label []string
}

type nodeKind int

const (
	spoutNode nodeKind = iota
	boltNode
	fusedNode
	windowNode
	joinNode
	deadEndNode // where a stream without a subscriber ends
)

type edge struct {
	from, to string
	kind     edgeKind
	label    []string
}

type edgeKind int

const (
	queuedEdge edgeKind = iota
	fusedEdge
	failedEdge
	lateEdge
	deadEndEdge
)

const (
	failedColour = "#c0392b"
	lateColour   = "#b9770e"
)

func graphOf(t *dsl.Topology) graph {
	type output struct {
		sender *dsl.Component
		feed   dsl.Feed
	}
	var g graph
	subscribed := map[output]bool{}
	for _, c := range t.Components {
		g.nodes = append(g.nodes, nodeOf(c))
		for _, in := range c.Inputs {
			for _, sender := range in.From {
				subscribed[output{sender, in.Feed}] = true
				g.edges = append(g.edges, edgeOf(sender, c, in))
			}
		}
	}
	for _, c := range t.Components {
		for i, s := range c.Outputs {
			if !subscribed[output{c, dsl.Feed{Stream: s}}] {
				end := fmt.Sprintf("x%d_%s", i, c.Name)
				g.nodes = append(g.nodes, node{end, deadEndNode, []string{"no subscriber"}})
				g.edges = append(g.edges, edge{nodeID(c), end, deadEndEdge, []string{feedLabel(dsl.Feed{Stream: s})}})
			}
		}
	}
	return g
}

func nodeID(c *dsl.Component) string { return "c_" + c.Name }

func nodeOf(c *dsl.Component) node {
	tasks := c.ChainHead().Parallelism
	kind, details := boltNode, fmt.Sprintf("%d tasks", tasks)
	if tasks == 1 {
		details = "1 task"
	}
	name := c.Name
	if c.Was != "" {
		name += " (was " + c.Was + ")"
	}
	switch {
	case c.Spout:
		kind = spoutNode
	case c.Window != nil:
		return node{nodeID(c), windowNode, []string{name, details, c.Window.Shape.String()}}
	case c.Join != nil:
		return node{nodeID(c), joinNode, []string{name, details, c.Join.String()}}
	case c.Fused:
		kind, details = fusedNode, details+", fused"
	case c.Tick > 0:
		details += ", tick " + c.Tick.String()
	}
	label := append([]string{name, details}, timeDetails(c)...)
	for _, s := range broadcastStates(c) {
		label = append(label, "broadcast "+s.Name)
	}
	return node{nodeID(c), kind, label}
}

// timeDetails returns a line for the watermark of c and one for its timers, if it has them.
func timeDetails(c *dsl.Component) []string {
	var lines, timers []string
	if w := c.Watermark; c.Source || w.Lag > 0 {
		line := "lag " + w.Lag.String()
		if w.Idle > 0 {
			line += ", idle " + w.Idle.String()
		}
		if w.Ahead > 0 {
			line += ", ahead " + w.Ahead.String()
		}
		lines = append(lines, line)
	}
	for _, timer := range c.Timers {
		timers = append(timers, "timer "+timer.Name)
	}
	if timers != nil {
		lines = append(lines, strings.Join(timers, ", "))
	}
	return lines
}

func feedLabel(feed dsl.Feed) string {
	switch {
	case !feed.Timed():
		return feed.String()
	case feed.Stream.ResultOf != nil:
		return feed.String() + " timed"
	}
	return feed.String() + " timed(" + feed.Stream.Time.String() + ")"
}

func edgeOf(sender, bolt *dsl.Component, in *dsl.Input) edge {
	grouping := spellGrouping(in)
	if in.Ordered {
		grouping += " ordered"
	}
	if in.Optional {
		grouping += " optional"
	}
	kind := queuedEdge
	switch {
	case in.Failed:
		kind = failedEdge
	case in.Late:
		kind = lateEdge
	case bolt.Fused:
		kind = fusedEdge
	}
	return edge{nodeID(sender), nodeID(bolt), kind, []string{feedLabel(in.Feed), grouping}}
}

// Mermaid draws t as a Mermaid flowchart.
func Mermaid(t *dsl.Topology) []byte {
	shapes := [...]string{
		spoutNode: `(["%s"])`, boltNode: `["%s"]`, fusedNode: `[["%s"]]`,
		windowNode: `[/"%s"/]`, joinNode: `{{"%s"}}`, deadEndNode: `("%s"):::unheard`,
	}
	arrows := [...]string{queuedEdge: "-->", fusedEdge: "==>", failedEdge: "-.->", lateEdge: "-.->", deadEndEdge: "-.-"}
	colours := map[edgeKind]string{failedEdge: failedColour, lateEdge: lateColour}
	g := graphOf(t)
	out := []byte("flowchart LR\n")
	for _, n := range g.nodes {
		out = fmt.Appendf(out, "    %s"+shapes[n.kind]+"\n", n.id, strings.Join(n.label, "<br/>"))
	}
	for _, e := range g.edges {
		out = fmt.Appendf(out, "    %s %s|\"%s\"| %s\n", e.from, arrows[e.kind], strings.Join(e.label, "<br/>"), e.to)
	}
	for i, e := range g.edges {
		if colour := colours[e.kind]; colour != "" {
			out = fmt.Appendf(out, "    linkStyle %d stroke:%s\n", i, colour)
		}
	}
	if slices.ContainsFunc(g.nodes, func(n node) bool { return n.kind == deadEndNode }) {
		out = append(out, "    classDef unheard fill:none,stroke:none,color:#888\n"...)
	}
	return out
}

// DOT draws t in the language of Graphviz.
func DOT(t *dsl.Topology) []byte {
	nodeStyles := [...]string{
		spoutNode:   `, shape=ellipse, fillcolor="#dff3e3"`,
		fusedNode:   ", peripheries=2",
		windowNode:  `, shape=parallelogram, style=filled, fillcolor="#fdf3d8"`,
		joinNode:    `, shape=hexagon, style=filled, fillcolor="#fdf3d8"`,
		deadEndNode: `, shape=plaintext, style="", fontcolor=gray40`,
	}
	edgeStyles := [...]string{
		fusedEdge:   ", penwidth=2.5",
		failedEdge:  fmt.Sprintf(", style=dashed, color=%q, fontcolor=%[1]q", failedColour),
		lateEdge:    fmt.Sprintf(", style=dashed, color=%q, fontcolor=%[1]q", lateColour),
		deadEndEdge: ", style=dotted, arrowhead=none",
	}
	g := graphOf(t)
	out := fmt.Appendf(nil, `digraph %q {
	rankdir=LR;
	node [shape=box, style="rounded,filled", fillcolor="#e8eefc", fontname=Helvetica, fontsize=12];
	edge [fontname=Helvetica, fontsize=10];
`, t.Name)
	for _, n := range g.nodes {
		out = fmt.Appendf(out, "\t%s [label=%q%s];\n", n.id, strings.Join(n.label, "\n"), nodeStyles[n.kind])
	}
	for _, e := range g.edges {
		out = fmt.Appendf(out, "\t%s -> %s [label=%q%s];\n", e.from, e.to, strings.Join(e.label, "\n"), edgeStyles[e.kind])
	}
	return append(out, "}\n"...)
}
