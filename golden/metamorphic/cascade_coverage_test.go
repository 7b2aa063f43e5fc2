package metamorphic

import (
	"fmt"
	"slices"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/golden/internal/gocode"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/model"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
)

// cascadeFeatures must each have been at work, with results, in some default topology.
func cascadeFeatures() []string {
	list := []string{
		string(plan.Tumbling), string(plan.Session), string(plan.Days), string(plan.Weeks), string(plan.Months),
		"sliding over few slices", "sliding over many slices", "sliding by a step that does not divide", "distinct over many slices",
		"a window by global", "a key of several fields", "a key that is a number", "a key that is text", "a key that is a time",
		"a fold of a struct", "a fold of a custom type",
		"an inner join", "a left join", "a right join", "a full join", "a tumbling join", "a self-join",
		"bounds around 0", "bounds above 0", "bounds below 0",
		"a window after a source", "a window after a fused bolt", "a window after a bolt that is not fused", "several senders",
		"a long input", "workers", "serialized", "ordered before the end",
	}
	for _, kind := range []plan.Kind{plan.Window, plan.Join} {
		for _, format := range []string{
			"a window after a %s", "a join after a %s", "an ordered bolt after a %s", "a %s restored", "a %s rescaled", "a %s killed",
		} {
			list = append(list, fmt.Sprintf(format, kind))
		}
	}
	for _, function := range plan.Functions() {
		list = append(list, string(function))
	}
	for _, f := range []dsl.Function{dsl.FunctionSum, dsl.FunctionMin, dsl.FunctionMax} {
		list = append(list, gocode.Aggregate(f).Has(gocode.Decimal, gocode.ImmutableDecimal)...)
	}
	list = slices.Concat(list, gocode.WindowInput.Has(gocode.Traits()...), gocode.JoinInput.Has(gocode.Traits()...),
		gocode.WindowKey.Has(gocode.Named, gocode.UUID, gocode.ImmutableDecimal), gocode.JoinKey.Has(gocode.Named, gocode.UUID))
	for _, c := range model.OperatorCases() {
		list = append(list, string(c))
	}
	return list
}

func (c *coverage) addCascade(s timedSubject, config workload.Config, result timed.Result, want model.Result) {
	c.addTimed(s, config, result, want)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.note("a long input", config.Tuples == plan.Flood)
	for _, component := range s.plan.Components {
		if component.IsOperator() && !hasResults(component, want.Observations) {
			continue
		}
		c.addSenders(component)
		if component.IsOperator() {
			c.noteAll(gocode.Uses(s.checked(component)))
		}
		switch component.Kind {
		case plan.Window:
			c.addWindow(component)
		case plan.Join:
			c.addJoin(component)
		}
		for i, before := range config.Runs[:len(config.Runs)-1] {
			if result.Runs[i+1].Restored[component.Name] > 1 {
				c.note(fmt.Sprintf("a %s restored", component.Kind), true)
				c.note(fmt.Sprintf("a %s rescaled", component.Kind), tasksOf(component, before) != tasksOf(component, config.Runs[i+1]))
				c.note(fmt.Sprintf("a %s killed", component.Kind), before.Ending == workload.Kill)
			}
		}
	}
}

func hasResults(operator *plan.Component, observations plan.Observations) bool {
	for topic := range observations {
		if topic.Of == operator.Outputs[0].Name {
			return true
		}
	}
	return false
}

func (c *coverage) addSenders(receiver *plan.Component) {
	for _, in := range receiver.Inputs {
		c.note("several senders", receiver.IsOperator() && len(in.From) > 1)
		for _, sender := range in.From {
			after := "a bolt that is not fused"
			switch {
			case sender.IsOperator():
				after = "a " + string(sender.Kind)
			case sender.IsSource():
				after = "a source"
			case sender.IsFused():
				after = "a fused bolt"
			}
			c.note(fmt.Sprintf("a %s after %s", receiver.Kind, after), true)
			c.note("an ordered bolt after "+after, in.Ordered)
		}
	}
}

func (c *coverage) addWindow(window *plan.Component) {
	shape, key := window.Shape, window.Inputs[0].Key
	c.note(string(shape.Kind), true)
	manySlices := shape.Length > 4*shape.Every
	if shape.Kind == plan.Sliding {
		c.note("sliding over few slices", !manySlices)
		c.note("sliding over many slices", manySlices)
		c.note("sliding by a step that does not divide", shape.Length%shape.Every != 0)
	}
	c.note("a window by global", len(key) == 0)
	c.note("a key of several fields", len(key) > 1)
	for _, path := range key {
		c.note("a key that is a number", path.Type.Form == plan.Signed)
		c.note("a key that is text", path.Type.Form == plan.Text)
		c.note("a key that is a time", path.Type.Form == plan.Instant)
	}
	for _, a := range window.Aggregates {
		c.note(string(a.Function), true)
		c.note("distinct over many slices", a.Function == plan.Distinct && manySlices)
		c.note("a fold of a struct", a.Function == plan.Fold && !a.IsCustom())
		c.note("a fold of a custom type", a.IsCustom())
	}
}

func (c *coverage) addJoin(join *plan.Component) {
	left, right := join.Inputs[0], join.Inputs[1]
	c.note("an inner join", !left.Optional && !right.Optional)
	c.note("a left join", !left.Optional && right.Optional)
	c.note("a right join", left.Optional && !right.Optional)
	c.note("a full join", left.Optional && right.Optional)
	c.note("a self-join", left.Feed == right.Feed && slices.Equal(left.From, right.From))
	c.note("a tumbling join", join.Shape != nil)
	c.note("bounds around 0", join.Lower < 0 && join.Upper > 0)
	c.note("bounds above 0", join.Lower > 0)
	c.note("bounds below 0", join.Upper < 0)
}
