package draw

import (
	"fmt"
	"slices"
	"strings"
)

func (d *drawer) bolt() {
	name := d.name()
	emitted := slices.DeleteFunc(slices.Clone(d.streams), func(s *drawnStream) bool { return s.senders == nil })
	streams := shuffled(d.T, emitted)[:d.between(1, min(2, len(emitted)))]
	var members []string
	switch first := streams[0]; {
	case len(first.paths) > 0 && d.oneIn(3):
		members = append(d.keyedMembers(first), d.pace())
		streams = streams[:1]
	case !first.direct && d.oneIn(4):
		members = []string{d.fusedInput(first), d.states(false)}
		streams = streams[:1]
	default:
		for _, s := range streams {
			members = append(members, d.input(s))
		}
		members = append(members, d.states(false), d.pace())
	}
	for _, s := range streams {
		if takes := "in " + s.text + " from"; strings.Contains(strings.Join(members, "\n"), takes) {
			s.takers = append(s.takers, name)
		}
	}
	members = append(members, d.policy(), d.outputs(name, 0))
	d.declare("bolt %s%s {\n%s\n}", name, was(name), strings.Join(members, "\n"))
}

func (d *drawer) policy() string {
	backoff := "1500ms"
	if d.runnable {
		backoff = "1ns"
	}
	return pick(d.T, []string{"", "retry 2", "retry 0", "retry 5 backoff " + backoff}) + "\n" +
		pick(d.T, []string{"", "on_error skip", "on_error stop"})
}

// pace returns a member that a fused bolt cannot have, or none.
func (d *drawer) pace() string {
	often := "1ns"
	if d.runnable {
		often = "500us"
	}
	return pick(d.T, []string{"", "tick " + often, "", "parallelism 3", "tick 1m30s"})
}

func (d *drawer) fusedInput(s *drawnStream) string {
	if s.takers != nil && d.chance() {
		return fmt.Sprintf("in failed(%s) from %s by none", s.text, pick(d.T, s.takers))
	}
	return fmt.Sprintf("in %s from %s by none", s.text, pick(d.T, s.senders))
}

func (d *drawer) input(s *drawnStream) string {
	var input string
	switch {
	case s.takers != nil && d.oneIn(3):
		input = d.failedInput(s, d.grouping(s))
	case s.direct:
		input = d.plainInput(s, "direct")
	default:
		input = d.plainInput(s, d.grouping(s))
	}
	if d.chance() {
		input += " as " + d.name()
	}
	return input
}

func (d *drawer) plainInput(s *drawnStream, grouping string) string {
	return fmt.Sprintf("in %s from %s by %s", s.text, strings.Join(d.some(s.senders, 1), ", "), grouping)
}

func (d *drawer) failedInput(s *drawnStream, grouping string) string {
	return fmt.Sprintf("in failed(%s) from %s by %s", s.text, strings.Join(d.some(s.takers, 1), ", "), grouping)
}

// keyedMembers keys a stream and its failures alike, so that the types agree.
func (d *drawer) keyedMembers(s *drawnStream) []string {
	key := "fields(" + strings.Join(d.some(s.paths, 1), ", ") + ")"
	var members []string
	if !s.direct {
		keyed, senders := d.plainInput(s, key), d.some(s.senders, 1)
		members = append(members, keyed, fmt.Sprintf("in %s from %s by all as %s", s.text, strings.Join(senders, ", "), d.name()))
		if len(senders) == 1 && slices.Contains(d.spouts, senders[0]) { // which has one task
			members = append(members, d.broadcastState())
		}
	}
	if s.takers != nil {
		members = append(members, d.failedInput(s, key))
	}
	if members == nil {
		return []string{d.input(s)}
	}
	return append(members, d.states(true))
}

// states makes some of its states keyed, if they may be.
func (d *drawer) states(mayBeKeyed bool) string {
	names := d.some(d.words, 0)
	if d.runnable {
		names = names[:len(names)/2] // a bolt that has no value can be rescaled
	}
	var lines []string
	hasValue := false
	for _, name := range names {
		line := fmt.Sprintf("state %s %s", name, d.fieldType(3).text)
		if mayBeKeyed && d.chance() {
			line += " keyed"
		} else {
			hasValue = true
		}
		lines = append(lines, line+was(name))
	}
	if d.runnable && hasValue {
		lines = append(lines, checksumState)
	}
	if d.runnable && mayBeKeyed {
		lines = append(lines, "state "+KeyChecksum+" uint64 keyed")
	}
	return strings.Join(lines, "\n")
}

func (d *drawer) broadcastState() string {
	if d.runnable {
		return "state " + BroadcastChecksum + " uint64 broadcast"
	}
	return "state shared_value " + d.fieldType(3).text + " broadcast" + was("shared_value")
}

const checksumState = "state " + Checksum + " uint64"

func (d *drawer) spoutStates() string {
	states := d.states(false)
	if d.runnable && states == "" {
		return checksumState
	}
	return states
}

func (d *drawer) grouping(s *drawnStream) string {
	if len(s.paths) > 0 && d.oneIn(3) {
		return fmt.Sprintf("%s(%s)", d.oneOf("fields", "partial_key"), strings.Join(d.some(s.paths, 1), ", "))
	}
	grouping := d.oneOf("none", "custom", "shuffle", "all", "global", "local_or_shuffle")
	if grouping == "custom" {
		grouping += "(" + d.name() + ")"
	}
	return grouping
}

func (d *drawer) outputs(component string, atLeast int) string {
	var lines []string
	for _, s := range shuffled(d.T, d.streams)[:d.between(atLeast, len(d.streams))] {
		s.senders = append(s.senders, component)
		lines = append(lines, "out "+s.text)
	}
	return strings.Join(lines, "\n")
}
