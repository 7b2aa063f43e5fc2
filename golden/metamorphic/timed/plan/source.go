package plan

import (
	"fmt"
	"strings"
)

var fieldTypes = map[Field]string{Num: "long", Tag: "string", ID: "uint64", At: "time"}

// SharedSource returns the .topo file that declares the streams of all topologies without windows.
func SharedSource() string {
	text := fmt.Sprintf("import %q\nstruct Stamp { at time }\n", ImportPath)
	for _, s := range Streams() {
		text += s.declaration() + "\n"
	}
	return text
}

// Source returns the topology as a .topo file. Those of all seeds can share a folder.
func (t *Topology) Source() string {
	lines := []string{fmt.Sprint("topology seed", t.Seed)}
	for _, c := range t.Components {
		if c.IsOperator() {
			lines = append(lines, c.operatorSource())
			continue
		}
		word := "bolt"
		if c.IsSpout() {
			word = "spout"
		}
		lines = append(lines, fmt.Sprintf("\n// A %s%s.\n%s %s {\n\t%s\n}", c.Kind, c.remark(), word, c.Name, strings.Join(c.members(), "\n\t")))
	}
	return strings.Join(lines, "\n") + "\n"
}

// GoType spells the type of the stream's tuples in a topology's package.
func (s *Stream) GoType() string {
	if s.IsGo {
		return "plan." + s.Name
	}
	return s.Name
}

func (s *Stream) declaration() string {
	fields := join(s.Fields, func(f Field) string {
		if f == At && s.Nested {
			return "stamp Stamp"
		}
		return string(f) + " " + fieldTypes[f]
	})
	timed := ""
	switch {
	case s.Nested:
		timed = " timed(stamp.at)"
	case s.Timed:
		timed = " timed(at)"
	}
	if s.IsGo {
		return fmt.Sprintf("stream %s%s = %s", s.Name, timed, s.GoType())
	}
	if s.Type != nil {
		return fmt.Sprintf("stream %s%s %s", s.Name, timed, s.Type.body())
	}
	return fmt.Sprintf("stream %s%s { %s }", s.Name, timed, fields)
}

// remark says what a reader of a failure needs to know and the source does not show.
func (c *Component) remark() string {
	switch {
	case c.IsSpout():
		return " with the splits " + join(c.Splits, func(s *Split) string { return fmt.Sprintf("%s (%d)", s.ID, len(s.Records)) })
	case c.Async:
		return " that emits from continuations"
	}
	return ""
}

func (c *Component) members() (lines []string) {
	add := func(needed bool, format string, args ...any) {
		if needed {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	add(c.Kind == Plain, "parallelism %d", len(c.Splits))
	add(c.Kind == Plain, "state position long")
	for _, in := range c.Inputs {
		lines = append(lines, in.declaration(join(c.Key, func(f Field) string { return string(f) })))
	}
	add(len(c.Outputs) > 0, "out %s", join(c.Outputs, func(s *Stream) string { return s.Name }))
	add(c.Ahead > 0, "watermark lag %v ahead %v", c.Lag, c.Ahead)
	add(c.Ahead == 0 && (c.IsSource() || c.Lag > 0), "watermark lag %v", c.Lag)
	add(c.SkipLate, "on_late skip")
	add(c.Retries, "retry 1")
	for _, s := range c.States {
		add(s.TTL == 0, "state %s uint64 keyed", s.Name)
		add(s.TTL > 0, "state %s uint64 keyed ttl %v", s.Name, s.TTL)
	}
	for _, timer := range c.Timers {
		lines = append(lines, "timer "+timer.Name)
	}
	return lines
}

func (in *Input) declaration(key string) string {
	line := fmt.Sprintf("in %s from %s by %s", in.Feed, join(in.From, func(c *Component) string { return c.Name }), in.Grouping)
	if in.Grouping == Fields || in.Grouping == PartialKey {
		line += "(" + key + ")"
	}
	if in.Ordered {
		line += " ordered"
	}
	if in.Optional {
		line += " optional"
	}
	if in.As != "" {
		line += " as " + in.As
	}
	return line
}

func join[T any](list []T, text func(T) string) string {
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i] = text(item)
	}
	return strings.Join(texts, ", ")
}
