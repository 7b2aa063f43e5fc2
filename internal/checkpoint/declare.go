package checkpoint

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// The runtime and the compiler both declare the states that have a role through
// these functions, so that they derive the same schema from a source.

// TimerState declares the pending times of a timer, whose former name may be empty.
func TimerState(name, was string, byClock bool, key []Field) State {
	prefix := clockPrefix(byClock) + "timer "
	s := State{Name: prefix + name, Type: "time", Key: key, Role: RoleTimer}
	if was != "" {
		s.Was = prefix + was
	}
	return s
}

// RenewalsState declares when each key of a state with a ttl was last used.
func RenewalsState(of State, byClock bool) State {
	return State{Name: clockPrefix(byClock) + "ttl " + of.Name, Type: "time", Key: of.Key, Role: RoleRenewals}
}

func clockPrefix(byClock bool) string {
	if byClock {
		return "clock "
	}
	return ""
}

// HeldState declares the tuples of an ordered input. Its feed is a stream's name, or failed(NAME).
// A grouping by fields has its key, so that a restore can tell whether the tuples must move.
func HeldState(input, feed, grouping string) State {
	s := tuplesAfter(Field{Name: "origin", Type: "*string"}, feed)
	s.Name, s.Role, s.Grouping = "held "+input, RoleHeld, grouping
	return s
}

// A QueuedInput describes one input of a bolt or a join, in the terms of a [State].
type QueuedInput struct {
	Feed, Grouping string
	From           []string
}

// QueuedStates declares, for each input of a bolt or a join, the tuples that were ahead of a late
// barrier. They are filed under the input's feed, with a number for a second input of the same.
func QueuedStates(inputs []QueuedInput) []State {
	states, seen := make([]State, len(inputs)), map[string]int{}
	for i, in := range inputs {
		s := tuplesAfter(Field{Name: "from", Type: "string"}, in.Feed)
		s.Key = slices.Insert(s.Key, 1, Field{Name: "index", Type: "uint16"})
		s.Name, s.Role, s.Grouping, s.From = "queued "+in.Feed, RoleQueued, in.Grouping, slices.Sorted(slices.Values(in.From))
		if seen[in.Feed]++; seen[in.Feed] > 1 {
			s.Name += fmt.Sprint("#", seen[in.Feed])
		}
		states[i] = s
	}
	return states
}

// A JoinInput describes one input of a join, in the terms of a [State].
type JoinInput struct {
	Name, Feed, Grouping, Shape, TimedBy string
	Position                             int
}

// State declares the input's tuples.
func (in JoinInput) State() State {
	s := tuplesAfter(Field{Name: "matched", Type: "bool"}, in.Feed)
	s.Name, s.Role, s.Grouping, s.Shape, s.TimedBy, s.Input = "joined "+in.Name, RoleJoined, in.Grouping, in.Shape, in.TimedBy, in.Position
	return s
}

// tuplesAfter returns the key and the type of a state whose entries are a field and then a tuple.
func tuplesAfter(first Field, feed string) State {
	s := State{Type: "." + feed, Key: []Field{first}}
	if inner, ok := strings.CutPrefix(feed, "failed("); ok {
		// These come before the tuple in its encoding.
		s.Key = append(s.Key, Field{Name: "err", Type: "string"}, Field{Name: "attempts", Type: "int64"})
		s.Type = "." + strings.TrimSuffix(inner, ")")
	} else if inner, ok := strings.CutPrefix(feed, "late("); ok {
		s.Key = append(s.Key, Field{Name: "watermark", Type: "time"})
		s.Type = "." + strings.TrimSuffix(inner, ")")
	}
	return s
}

// A Window describes a window, in the terms of a [State]. Type is that of its accumulator.
type Window struct {
	Feed, Type, Shape, Aggregates, TimedBy string
	Key                                    []Field
}

// State declares the open windows.
func (w Window) State() State {
	stream := strings.TrimSuffix(strings.TrimPrefix(w.Feed, "failed("), ")")
	return State{
		Name: "windows", Type: w.Type, Role: RoleWindows, Shape: w.Shape, Aggregates: w.Aggregates, TimedBy: w.TimedBy, Stream: stream,
		Key: slices.Concat([]Field{{Name: "first", Type: "time"}, {Name: "last", Type: "time"}}, w.Key),
	}
}

// SlidingShape spells the shape of windows that start at each multiple of every. They tumble if that is their length.
func SlidingShape(length, every time.Duration) string {
	if length == every {
		return "tumbling " + spell(length)
	}
	return "sliding " + spell(length) + " every " + spell(every)
}

// SessionShape spells the shape of sessions.
func SessionShape(gap time.Duration) string { return "session " + spell(gap) }

// CalendarShape spells the shape of a zone's days, weeks or months. The empty zone is UTC.
func CalendarShape(unit, zone string) string {
	if zone == "" || zone == "UTC" {
		return "tumbling " + unit
	}
	return fmt.Sprintf("tumbling %s in %q", unit, zone)
}

// IntervalShape spells the bounds of a join.
func IntervalShape(lower, upper time.Duration) string {
	if lower == 0 {
		return "within " + spell(upper)
	}
	return "within " + spell(lower) + " to " + spell(upper)
}

// spell gives a duration without the zeros at its end, as in 5m.
func spell(d time.Duration) string {
	text := d.String()
	if d != 0 && d%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	if d != 0 && d%time.Hour == 0 {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
