package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

var groupingNames = [...]string{
	Shuffle: "shuffle", Fields: "fields", All: "all", Global: "global", Fused: "none",
	Direct: "direct", LocalOrShuffle: "local_or_shuffle", PartialKey: "partial_key", Custom: "custom",
}

// String returns the grouping as it is declared.
func (g Grouping[T]) String() string {
	if argument := g.Key.Name + g.RouterName; argument != "" {
		return groupingNames[g.Kind] + "(" + argument + ")"
	}
	return groupingNames[g.Kind]
}

// Description returns, in sorted lines for people to read, everything on which
// the workers of a job must agree.
func (j *Job) Description() []string {
	p := j.plan
	lines := []string{"topology " + p.graph.name}
	for _, s := range p.stages {
		component := s.kind() + " " + s.Name
		lines = append(lines, fmt.Sprintf("%s: parallelism %d", component, s.count))
		if s.isTimed() {
			lines = append(lines, fmt.Sprintf("%s: timed, with the watermark %+v", component, s.Watermark))
		}
		for i, input := range s.Inputs {
			lines = append(lines, fmt.Sprintf("%s: input %d is %s from %s by %s", component, i+1, input.stream(), strings.Join(input.senders(), ", "), input.by()))
		}
		for _, state := range s.States {
			d := state.declaration()
			if d.Role == checkpoint.RoleQueued {
				continue // it follows from the input
			}
			line := fmt.Sprintf("%s: state %s %s", component, d.Name, d.Type)
			if d.Key != nil {
				line += " keyed by " + describeFields(d.Key)
			}
			if d.Broadcast {
				line += " broadcast"
			}
			if d.Shape != "" {
				line += fmt.Sprintf(", %s, timed by %q, with the aggregates %q", d.Shape, d.TimedBy, d.Aggregates)
			}
			lines = append(lines, line)
		}
	}
	for _, t := range p.graph.types {
		lines = append(lines, fmt.Sprintf("%s %s { %s }", t.Kind, t.Name, describeFields(t.Fields)+strings.Join(t.Members, ", ")+t.GoType))
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(p.config.DropState))) {
		lines = append(lines, "-drop-state "+name)
	}
	slices.Sort(lines)
	return lines
}

// unmarked takes the dot from before each declared name in a type, and leaves the one in model.Customer.
var unmarked = strings.NewReplacer(" .", " ", "[.", "[", "].", "]", "*.", "*")

func describeFields(fields []checkpoint.Field) string {
	described := make([]string, len(fields))
	for i, f := range fields {
		described[i] = f.Name + unmarked.Replace(" "+f.Type)
	}
	return strings.Join(described, ", ")
}
