package checkpoint

import (
	"cmp"
	"slices"
	"strings"
)

// compareKeys returns the conversion of a state's key, or nil if there is none to convert.
// The inputs are the streams that its component takes today.
func compareKeys(f *findings, from, to Layout, inputs []*Type, relabels bool) *conversion {
	switch {
	case from.Key == nil && to.Key == nil:
		return nil
	case from.Key == nil:
		f.refuse("", "it was not keyed, and now is")
		return nil
	case to.Key == nil:
		f.refuse("", "it was keyed, and no longer is")
		return nil
	}
	before, now := fieldNames(from.Key), fieldNames(to.Key)
	switch isOperator := from.State.Role == RoleWindows; { // whose check has followed the paths
	case len(before) != len(now) || !isOperator && hasMovedPath(before, now, inputs):
		f.refuse("", "its key was (%s), and is now (%s)", strings.Join(before, ", "), strings.Join(now, ", "))
		return nil
	case !isOperator:
		explainPaths(f, before, now, inputs)
	}
	c, key := newComparison(true, relabels), &conversion{from: from.Key, to: to.Key}
	if c.inOrder(key); from.State.Role == RoleHeld {
		c.relabel(key, 0)
	}
	key.settle()
	for i, path := range key.fields {
		f.explain(step{text: "key " + now[i]}, path)
	}
	return key
}

// hasMovedPath reports whether a path of a key has taken the place of another, under its stored name or a new one.
func hasMovedPath(before, now []string, inputs []*Type) bool {
	for i, path := range now {
		former := formerPaths(path, inputs)
		isStored := func(path string) bool { return slices.Contains(before, path) }
		if path != before[i] && (isStored(path) || !slices.Contains(former, before[i]) && slices.ContainsFunc(former, isStored)) {
			return true
		}
	}
	return false
}

// explainPaths reports the paths that have new names. Those need no `was`, so one
// that is plainly another field is accepted too, but never silently.
func explainPaths(f *findings, before, now []string, inputs []*Type) {
	for i, path := range now {
		switch {
		case path == before[i]:
		case slices.Contains(formerPaths(path, inputs), before[i]) || formerPaths(before[i], inputs) == nil:
			f.note("%s in its key is renamed to %s", before[i], path)
		default:
			f.warn("its key has %s in place of %s, which is another field; each stored value of %[2]s now counts as one of %[1]s", path, before[i])
		}
	}
}

// formerPaths spells a path with the names that `was` gives, once for each stream that has the path.
func formerPaths(path string, streams []*Type) (paths []string) {
	for _, t := range streams {
		names := strings.Split(path, ".")
		for n := 0; t != nil && n < len(names); n++ {
			for t.Kind == Optional {
				t = t.Elem
			}
			if i := slices.Index(fieldNames(t), names[n]); i < 0 {
				t = nil
			} else {
				names[n], t = cmp.Or(t.Fields[i].Was, names[n]), t.Fields[i].Type
			}
		}
		if t != nil {
			paths = append(paths, strings.Join(names, "."))
		}
	}
	return paths
}

// inputStreams returns the streams that each component takes by fields.
func inputStreams(s Schema, layouts map[StateID]Layout) map[string][]*Type {
	streams := map[string][]*Type{}
	for _, c := range s.Components {
		for _, state := range c.States {
			if state.Role == RoleQueued && state.Grouping == "fields" {
				streams[c.Name] = append(streams[c.Name], layouts[StateID{c.Name, state.Name}].Value)
			}
		}
	}
	return streams
}
