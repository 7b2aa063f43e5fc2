package draw

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

// timeWords join awkwardNames in a timed topology.
var timeWords = strings.Fields(`timed late ordered watermark lag idle ahead on_late stop timer ttl clock
	timers fire at u cmp strings`)

// TimedTopology is [Topology] with timed streams as well, and all that goes with them.
func TimedTopology(t *rapid.T) Drawn { return oneFile(t, mode{timed: true, modelPath: ModelPath}) }

// TimedFolder is [Folder] for a [TimedTopology].
func TimedFolder(t *rapid.T) Drawn { return folder(t, mode{timed: true, modelPath: ModelPath}) }

// A timedStream also knows which of its senders are sources.
type timedStream struct {
	drawnStream
	timePath string
	sources  []string
}

func (d *drawer) timedStreams() []*timedStream {
	var streams []*timedStream
	for range d.between(1, 2) {
		field, path := drawnField{"event_time", builtin("time")}, "event_time"
		if len(streams) > 0 && d.chance() {
			field, path = drawnField{"inner", streams[0].drawnType}, "inner."+streams[0].timePath
		}
		modifier := pick(d.T, []string{"", "", "direct"})
		required := []drawnField{field}
		for _, leaf := range d.leaves {
			if leaf.like == likeDecimal && d.chance() { // for windows to add up and order
				required = append(required, drawnField{strings.ToLower(leaf.text), leaf})
			}
		}
		s := d.structure("stream", modifier+" timed("+path+")", required...)
		streams = append(streams, &timedStream{drawnStream: drawnStream{drawnType: s, direct: modifier != ""}, timePath: path})
	}
	return streams
}

func (d *drawer) timedComponents(streams []*timedStream) {
	for _, s := range streams {
		for range d.between(1, 2) {
			d.source(s)
		}
	}
	for range d.between(1, 3) {
		d.timedBolt(streams[d.evenlyBelow(len(streams))], streams[d.evenlyBelow(len(streams))])
	}
	d.operators(streams)
}

// source declares a spout, or a bolt fused to one, and sees to its late tuples.
func (d *drawer) source(s *timedStream) {
	name := d.name()
	members := []string{
		"out " + s.text,
		"watermark lag " + d.oneOf("0s", d.period()) + d.oneOf("", " idle "+d.period()) + d.oneOf("", " ahead "+d.period()),
		d.oneOf("", "on_late skip", "on_late stop"),
	}
	unhandled := members[2] == ""
	keyword := "spout"
	if raw := d.streams[0]; !raw.direct && d.chance() {
		d.declare("spout %s_raw { out %s }", name, raw.text)
		keyword, members = "bolt", append(members, fmt.Sprintf("in %s from %s_raw by none", raw.text, name))
	}
	d.declare("%s %s {\n%s\n}", keyword, name, strings.Join(members, "\n"))
	s.senders, s.sources = append(s.senders, name), append(s.sources, name)
	if unhandled || d.chance() {
		d.declare("bolt %s_stragglers { in late(%s) from %s by %s }", name, s.text, strings.Join(s.sources, ", "), d.grouping(&s.drawnStream))
	}
}

func (d *drawer) timedBolt(in, out *timedStream) {
	name := d.name()
	input := func(grouping string) string { return d.plainInput(&in.drawnStream, grouping) }
	failed := in.takers != nil && d.chance()
	if failed {
		input = func(grouping string) string { return d.failedInput(&in.drawnStream, grouping) }
	}
	var members []string
	switch {
	case in.direct && !failed:
		members = []string{input("direct") + d.oneOf("", " ordered")}
	case d.oneIn(8):
		members = []string{input("all") + " ordered", d.broadcastState()}
	case d.oneIn(3):
		members = []string{input(d.grouping(&in.drawnStream)) + d.oneOf("", " ordered") + d.oneOf("", " as "+d.name())}
	default:
		members = d.keyedByTime(input("fields(" + strings.Join(d.some(in.paths, 1), ", ") + ")"))
	}
	if !failed {
		in.takers = append(in.takers, name)
	}
	if d.chance() {
		out.senders = append(out.senders, name)
		members = append(members, "out "+out.text, d.oneOf("", "watermark lag "+d.period()))
	}
	d.declare("bolt %s {\n%s\n%s\n}", name, strings.Join(members, "\n"), d.policy())
}

// keyedByTime returns a fields input, with timers and states that expire.
func (d *drawer) keyedByTime(input string) []string {
	ordered := !d.oneIn(4)
	clock := func() string {
		if ordered && d.chance() {
			return ""
		}
		return " clock"
	}
	if ordered {
		input += " ordered"
	}
	members := []string{input}
	for _, name := range d.some(d.words, 0) {
		members = append(members, "timer "+name+clock()+was(name))
	}
	for _, name := range d.some(d.words, 0) {
		members = append(members, fmt.Sprintf("state %s %s keyed ttl %s%s%s", name, d.fieldType(2).text, d.period(), clock(), was(name)))
	}
	return members
}

func (d *drawer) period() string { return d.oneOf("1ns", "1500ms", "1m", "1d", "2d12h", "106751d") }
