package checkpoint

import (
	"fmt"
	"slices"
	"strings"
)

// An alias is today's name of something, and any former one.
type alias struct{ name, was string }

// A matching pairs stored names with today's.
type matching struct {
	now    []int          // for each stored name, the index of today's, or -1
	stored []int          // the reverse
	index  map[string]int // of each stored name
	// fresh has those of today's names that stand for nothing stored.
	fresh []string
}

// match goes by a former name where that is stored and today's is not.
func match(stored []string, now []alias) matching {
	index := make(map[string]int, len(stored))
	m := matching{now: slices.Repeat([]int{-1}, len(stored)), stored: slices.Repeat([]int{-1}, len(now)), index: index}
	for i, name := range stored {
		index[name] = i
	}
	pair := func(j int, name string) {
		i, ok := index[name]
		if j < len(stored) && stored[j] == name {
			i = j // which also pairs the names of a schema that repeats them
		}
		if ok && m.now[i] < 0 && m.stored[j] < 0 {
			m.now[i], m.stored[j] = j, i
		}
	}
	for j, a := range now {
		if _, isStored := index[a.name]; a.was != "" && !isStored {
			pair(j, a.was)
		}
	}
	for j, a := range now {
		if pair(j, a.name); m.stored[j] < 0 {
			m.fresh = append(m.fresh, a.name)
		}
	}
	return m
}

// pairInstead pairs a stored name with one of today's, and leaves any partners that they had without one.
func (m matching) pairInstead(i, j int) {
	if m.now[i] >= 0 {
		m.stored[m.now[i]] = -1
	}
	if m.stored[j] >= 0 {
		m.now[m.stored[j]] = -1
	}
	m.now[i], m.stored[j] = j, i
}

func matchFields(from, to *Type) matching {
	return match(fieldNames(from), mapped(to.Fields, func(f TypedField) alias { return alias{f.Name, f.Was} }))
}

func fieldNames(t *Type) []string {
	return mapped(t.Fields, func(f TypedField) string { return f.Name })
}

func mapped[T, U any](list []T, f func(T) U) []U {
	result := make([]U, len(list))
	for i, element := range list {
		result[i] = f(element)
	}
	return result
}

// renameAdvice says how to keep something that is gone, given the new names that it may have now.
func renameAdvice(stored string, candidates []string) string {
	switch len(candidates) {
	case 0:
		return "put it back"
	case 1:
		return fmt.Sprintf("if it is now %s, give that `was %s`", candidates[0], stored)
	}
	return fmt.Sprintf("if it has a new name, give that `was %s`", stored)
}

// renameAdvice is that for a stored field that is gone.
func (v *conversion) renameAdvice(stored string) string {
	switch {
	case !v.to.isGo || len(v.fresh) == 0:
		return renameAdvice(stored, v.fresh)
	case len(v.fresh) == 1:
		return fmt.Sprintf("if it is now %s, give that the tag `json:%q`", v.fresh[0], stored)
	}
	return fmt.Sprintf("if it has a new name, give that the tag `json:%q`", stored)
}

// A dropList has the names that -drop-state has given, each with whether it has allowed a loss.
// They are never parsed, since that of a connector's state may hold anything.
type dropList map[string]bool

// allow returns the first of the names that is in the list.
func (d dropList) allow(names ...string) (given string, ok bool) {
	for _, name := range slices.Backward(names) {
		if _, isGiven := d[name]; isGiven {
			d[name], given, ok = true, name, true
		}
	}
	return given, ok
}

// dropFlag spells the flag for a shell.
func dropFlag(name string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./-"
	if strings.Trim(name, plain) != "" {
		name = "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return "-drop-state " + name
}
