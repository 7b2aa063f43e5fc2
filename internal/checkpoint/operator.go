package checkpoint

import (
	"fmt"
	"strings"
)

// operators reports whether the entries of a window or a join still mean what they did, their
// types aside. Any other state passes. An input of a join may become optional, or cease
// to be, since its tuples always say whether they have had a partner.
func (c *comparison) operators(from, to State) (same bool) {
	if from.Role != RoleWindows && from.Role != RoleJoined {
		return true
	}
	for _, part := range []struct{ was, is, before, now string }{
		{"its shape was", "is now", quoted(from.Shape), quoted(to.Shape)},
		{"it was grouped", "is now", from.groupedBy(), to.groupedBy()},
		{"it was timed", "is now timed", from.timedBy(), to.timedBy()},
		{"its aggregates were", "are now", from.aggregates(), to.aggregates()},
	} {
		if part.before != part.now {
			c.refuse("%s %s, and %s %s", part.was, part.before, part.is, part.now)
		}
	}
	if from.Input != to.Input && strings.HasPrefix(from.Shape, "within") {
		c.refuse("the two inputs have changed places, which turns `%s` around", from.Shape)
	}
	return len(c.problems) == 0
}

func quoted(text string) string { return "`" + text + "`" }

// groupedBy goes by names, where keyed state lets them change: nothing else
// tells a renamed field from another one of the same type.
func (s State) groupedBy() string {
	if s.Role == RoleJoined {
		return quoted("by " + s.Grouping)
	}
	var paths []string
	for _, f := range s.Key[2:] {
		paths = append(paths, f.Name)
	}
	if paths == nil {
		return quoted("by global")
	}
	return quoted("by fields(" + strings.Join(paths, ", ") + ")")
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

// cure follows the refusals of a window or a join, and is nil for any other state.
func (s State) cure(component string) error {
	kind := map[Role]string{RoleWindows: "window", RoleJoined: "join"}[s.Role]
	if kind == "" {
		return nil
	}
	return fmt.Errorf("keep %s %s as it was, with any new version beside it under another name, or start again without the checkpoints", kind, component)
}
