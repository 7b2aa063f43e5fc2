package checkpoint

import (
	"fmt"
	"strings"
)

// A Role says what a [State] is that the runtime keeps for a bolt. It is empty for a `state` line.
type Role string

// The roles. Such a state is keyed, and its name is some words for its role, a space and the declared name.
const (
	// RoleTimer has the pending time of each key.
	RoleTimer Role = "timer"
	// RoleRenewals has the time at which each key of a state with a ttl was last used.
	RoleRenewals Role = "renewals"
	// RoleHeld has the tuples of an ordered input. Their keys are their origins,
	// which repeat, and nil stands for that of the entry before.
	RoleHeld Role = "held"
	// RoleWindows has an accumulator for each key of each slice or session. Its key
	// starts with the first and the last instant of that.
	RoleWindows Role = "windows"
	// RoleJoined has the tuples of one input of a join. Their keys say whether they have had a partner.
	RoleJoined Role = "joined"
)

// EventTime names the [Connector] section that has a task's watermark and the times of its splits.
const EventTime = "event time"

// subject names a stored state in a refusal.
func (s State) subject(component string, entries int) string {
	switch s.Role {
	case RoleTimer:
		return fmt.Sprintf("%s of %s has %d pending", s.Name, component, entries)
	case RoleHeld:
		noun := "tuples"
		if entries == 1 {
			noun = "tuple"
		}
		return fmt.Sprintf("input %s of %s holds %d %s", s.declaredName(), component, entries, noun)
	}
	return fmt.Sprintf("state %s of %s", s.Name, component)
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
	}
	return "it was removed or renamed"
}
