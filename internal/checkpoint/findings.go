package checkpoint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A change is something that a migration does.
type change struct {
	text      string
	isWarning bool
}

// A problem keeps a state from being carried over.
type problem struct {
	place, reason string
	// advice says how to keep the data.
	advice string
	// field is the path that -drop-state needs after the state's name, if a part of the state is enough.
	field string
}

// findings puts into words what becomes of one state.
type findings struct {
	subject string
	// undo is the advice for a problem that has none of its own.
	undo     string
	problems []problem
	changes  []change
	// flags are the names from -drop-state that the changes rely on.
	flags []string

	path []step
	// seen has a shared type reported only at its first place.
	seen map[*conversion]bool
}

// A step leads into a field or an element.
type step struct {
	text        string
	isField     bool
	isDroppable bool
}

func (f *findings) refuse(advice, format string, args ...any) {
	f.problems = append(f.problems, problem{f.place(), fmt.Sprintf(format, args...), cmp.Or(advice, f.undo), f.droppable()})
}

func (f *findings) note(format string, args ...any) {
	f.changes = append(f.changes, change{text: f.subject + f.place() + ": " + fmt.Sprintf(format, args...)})
}

func (f *findings) warn(format string, args ...any) {
	f.note(format, args...)
	f.changes[len(f.changes)-1].isWarning = true
}

func (f *findings) place() string {
	if len(f.path) == 0 {
		return ""
	}
	return ", at " + strings.Join(mapped(f.path, func(s step) string { return s.text }), "")
}

// droppable returns the path of the innermost field here that can be dropped.
func (f *findings) droppable() string {
	var path []byte
	end := 0
	for _, s := range f.path {
		if s.isField {
			path = append(path, s.text...)
		}
		if s.isDroppable {
			end = len(path)
		}
	}
	return string(path[:end])
}

func (f *findings) enter(s step) (leave func()) {
	f.path = append(f.path, s)
	return func() { f.path = f.path[:len(f.path)-1] }
}

// explain reports on a settled conversion that lies one step further.
func (f *findings) explain(s step, v *conversion) {
	if v == nil || !v.differs || f.seen[v] {
		return
	}
	f.seen[v] = true
	defer f.enter(s)()
	for _, reason := range v.refusals {
		f.refuse("", "%s", reason)
	}
	if v.becomesSlice() {
		f.note("the array becomes a slice")
	}
	switch v.method {
	case byWidening:
		f.note("%s becomes %s", v.from, v.to)
	case byWrapping:
		f.note("it becomes optional")
	case byRounding:
		f.note("the sum of integers becomes one of floats")
	case byFields:
		f.explainFields(v)
	case byMembers:
		f.explainMembers(v)
	}
	f.explain(step{text: "[key]"}, v.key)
	if v.from.Kind == v.to.Kind && v.from.Kind != Optional {
		f.explain(step{text: "[]"}, v.elem)
	} else {
		f.explain(step{}, v.elem)
	}
}

func (f *findings) explainFields(v *conversion) {
	for i, field := range v.from.Fields {
		name := v.partName(i)
		switch flag := v.named[i]; {
		case v.loses(i) && flag != "" && v.now[i] < 0:
			f.drop(flag, "field %s of %s is dropped", name, v.from)
		case v.loses(i) && flag != "":
			f.drop(flag, "field %s of %s is dropped, and starts again as zero", name, v.to)
		case v.now[i] < 0:
			f.refuseRemoval(v, "field", name, v.renameAdvice(name))
		default:
			if name != field.Name {
				f.note("field %s of %s is renamed to %s", field.Name, v.from, name)
			}
			f.explain(step{"." + name, true, !v.isRigid}, v.fields[i])
		}
	}
	for _, name := range v.fresh {
		f.note("field %s of %s is new, and starts as zero", name, v.to)
	}
	if !slices.IsSorted(slices.DeleteFunc(slices.Clone(v.now), func(j int) bool { return j < 0 })) {
		f.note("the fields of %s are reordered", v.to)
	}
}

func (f *findings) explainMembers(v *conversion) {
	isRenumbered := false
	for i, name := range v.from.Members {
		switch flag := v.named[i]; {
		case v.now[i] >= 0:
			isRenumbered = isRenumbered || v.now[i] != i
		case flag != "":
			f.drop(flag, "member %s of %s is dropped", name, v.from)
		default:
			f.refuseRemoval(v, "member", name, "put it back")
		}
	}
	if isRenumbered {
		f.note("the members of %s are renumbered", v.to)
	}
}

func (f *findings) refuseRemoval(v *conversion, what, name, advice string) {
	place := f.place()
	defer f.enter(step{"." + name, true, !v.isRigid})()
	f.problems = append(f.problems, problem{place, fmt.Sprintf("%s %s of %s was removed or renamed", what, name, v.from), advice, f.droppable()})
}

func (f *findings) drop(flag, format string, args ...any) {
	f.warn("%s, as %s allows", fmt.Sprintf(format, args...), dropFlag(flag))
	f.flags = append(f.flags, flag)
}
