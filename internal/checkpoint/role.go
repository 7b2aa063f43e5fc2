package checkpoint

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Role says what a [State] is that the runtime keeps for a component. It is empty for a `state` line.
type Role string

// The roles. Such a state is keyed, and its name is some words for its role, and then a space and any declared name.
const (
	// RoleTimer has the pending time of each key.
	RoleTimer Role = "timer"
	// RoleRenewals has the time at which each key of a state with a ttl was last used.
	RoleRenewals Role = "renewals"
	// RoleHeld has the tuples of an ordered input. Their keys are their origins,
	// which repeat. In format 1, nil stands for that of the entry before.
	RoleHeld Role = "held"
	// RoleWindows has an accumulator for each key of each slice or session. Its key
	// starts with the first and the last instant of that.
	RoleWindows Role = "windows"
	// RoleJoined has the tuples of one input of a join. Their keys say whether they have had a partner.
	RoleJoined Role = "joined"
	// RoleQueued has the tuples of one input that were ahead of a late barrier. Their keys name the task that sent them.
	RoleQueued Role = "queued"
)

// EventTime names the [Connector] section that has a task's watermark and the times of its splits.
const EventTime = "event time"

// subject names a stored state, and says what it has.
func (s State) subject(component string, entries int) string {
	switch s.Role {
	case RoleTimer:
		return fmt.Sprintf("%s of %s has %d pending", s.Name, component, entries)
	case RoleHeld:
		return fmt.Sprintf("input %s of %s holds %s", s.declaredName(), component, tuples(entries))
	case RoleJoined:
		return fmt.Sprintf("input %s of join %s holds %s", s.declaredName(), component, tuples(entries))
	case RoleQueued:
		return fmt.Sprintf("input %s of %s has %s queued", s.declaredName(), component, tuples(entries))
	case RoleWindows:
		return fmt.Sprintf("window %s has open windows", component)
	}
	return fmt.Sprintf("state %s of %s", s.Name, component)
}

func tuples(n int) string {
	if n == 1 {
		return "1 tuple"
	}
	return fmt.Sprintf("%d tuples", n)
}

func (s State) declaredName() string {
	if s.Role == "" {
		return s.Name
	}
	return s.Name[strings.LastIndex(s.Name, " ")+1:]
}

// removal says what became of a state that a schema no longer has.
func (s State) removal() string {
	switch s.Role {
	case RoleTimer:
		return "it was removed or renamed, or goes by another kind of time"
	case RoleHeld:
		return "it was removed or renamed, or is no longer ordered"
	case RoleQueued:
		return "it was removed, or its stream was renamed along with another change"
	case RoleJoined:
		return "it or the join was removed or renamed"
	}
	return "it was removed or renamed"
}

// undo says how to keep a state that a change would lose.
func (s State) undo(component string) string {
	if kind, ok := map[Role]string{RoleWindows: "window", RoleJoined: "join"}[s.Role]; ok {
		return fmt.Sprintf("keep %s %s as it was, with any new version beside it under another name", kind, component)
	}
	return "undo that change"
}

// removalAdvice says how to keep a state that is gone, given today's and the index of the stored one that each goes on from.
func (s State) removalAdvice(states []State, sources []int) string {
	if s.Role == RoleQueued {
		return "let the former program work them off first"
	}
	var candidates []string
	for j, other := range states {
		if sources[j] < 0 && other.Role == s.Role && other.declaredName() != s.declaredName() {
			candidates = append(candidates, other.declaredName())
		}
	}
	if len(candidates) > 0 && (s.Role == RoleHeld || s.Role == RoleJoined) {
		return fmt.Sprintf("if it or its stream has a new name, end its line with `as %s`", s.declaredName())
	}
	return renameAdvice(s.declaredName(), candidates)
}

// checkKey lets readers trust the fields that the key of a role starts with.
func (s State) checkKey() error {
	startsWith := func(types ...string) bool {
		return len(s.Key) >= len(types) && slices.EqualFunc(s.Key[:len(types)], types, func(f Field, t string) bool { return f.Type == t })
	}
	switch {
	case s.Role == RoleHeld && !startsWith("*string"):
		return errors.New("the key of held tuples does not start with their origin")
	case s.Role == RoleQueued && !startsWith("string", "uint16"):
		return errors.New("the key of queued tuples does not start with their sender")
	case s.Role == RoleWindows && !startsWith("time", "time"):
		return errors.New("the key of windows does not start with two times")
	case s.Role == RoleJoined && !startsWith("bool"):
		return errors.New("the key of a join's tuples does not start with whether they are matched")
	}
	return nil
}
