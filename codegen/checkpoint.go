package codegen

import (
	"cmp"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// Schema returns what the generated program of t declares to its checkpoints.
// The parallelism of the chain heads that are named replaces that of the source.
func Schema(t *dsl.Topology, parallelism map[string]int) checkpoint.Schema {
	g := newGenerator(t, Package{})
	schema := checkpoint.Schema{Topology: t.Name}
	for _, c := range t.Components {
		head := c.ChainHead()
		schema.Components = append(schema.Components, checkpoint.Component{
			Name: c.Name, Was: c.Was, Tasks: cmp.Or(parallelism[head.Name], head.Parallelism), States: g.storedStates(c),
		})
	}
	slices.SortFunc(schema.Components, func(a, b checkpoint.Component) int { return cmp.Compare(a.Name, b.Name) })
	for _, named := range g.storedTypes() {
		schema.Types = append(schema.Types, namedType(named))
	}
	return schema
}

// TimedComponents returns how event time flows through the generated program of t.
func TimedComponents(t *dsl.Topology) map[string]checkpoint.TimedComponent {
	timed := map[string]checkpoint.TimedComponent{}
	for _, c := range t.Components {
		var senders []string
		for _, in := range c.Inputs {
			for _, sender := range in.From {
				if in.Timed() {
					senders = append(senders, sender.Name)
				}
			}
		}
		if c.Source || senders != nil {
			timed[c.Name] = checkpoint.TimedComponent{Lag: c.Watermark.Lag, Senders: senders, IsFused: c.Fused}
		}
	}
	return timed
}

// storedStates lists what checkpoints hold of c, in the runtime's order.
func (g *generator) storedStates(c *dsl.Component) []checkpoint.State {
	switch {
	case c.Window != nil:
		return []checkpoint.State{g.operator(c).windowState()}
	case c.Join != nil:
		return append([]checkpoint.State{joinedState(c, 0), joinedState(c, 1)}, queuedStates(c)...)
	}
	var states []checkpoint.State
	for _, in := range c.Inputs {
		if in.Ordered {
			grouping := in.Grouping.String()
			if in.Grouping == dsl.GroupingFields {
				grouping = spellGrouping(in)
			}
			states = append(states, checkpoint.HeldState(in.Name, in.String(), grouping))
		}
	}
	for _, s := range c.States {
		state := checkpoint.State{Name: s.Name, Was: s.Was, Type: s.Type.Spell("."), Broadcast: s.Broadcast}
		if s.Keyed {
			state.Key = schemaFields(c.Key)
		}
		if states = append(states, state); s.TTL > 0 {
			states = append(states, checkpoint.RenewalsState(state, s.ByClock))
		}
	}
	for _, timer := range c.Timers {
		states = append(states, checkpoint.TimerState(timer.Name, timer.Was, timer.ByClock, schemaFields(c.Key)))
	}
	return append(states, queuedStates(c)...)
}

func queuedStates(c *dsl.Component) []checkpoint.State {
	inputs := make([]checkpoint.QueuedInput, len(c.Inputs))
	for i, in := range c.Inputs {
		inputs[i] = checkpoint.QueuedInput{Feed: in.String(), Grouping: in.Grouping.String()}
		for _, sender := range in.From {
			inputs[i].From = append(inputs[i].From, sender.Name)
		}
	}
	return checkpoint.QueuedStates(inputs)
}

func (o *operator) windowState() checkpoint.State {
	in := o.Inputs[0]
	window := checkpoint.Window{
		Feed: in.String(), Type: structOf(o.newAccumulator().stored).Spell("."), Shape: spellShape(o.Window.Shape),
		Aggregates: spellAggregates(o.Window.Aggregates), TimedBy: in.Stream.Time.String(),
	}
	if len(in.Keys) > 0 {
		window.Key = schemaFields(o.windowKey().parts)
	}
	return window.State()
}

func joinedState(c *dsl.Component, side int) checkpoint.State {
	in, shape := c.Inputs[side], checkpoint.IntervalShape(c.Join.Lower, c.Join.Upper)
	if c.Join.Tumbling != nil {
		shape = spellShape(*c.Join.Tumbling)
	}
	return checkpoint.JoinInput{
		Name: c.Outputs[0].Fields[side].Name, Feed: in.String(), Grouping: spellGrouping(in),
		Shape: shape, TimedBy: in.Stream.Time.String(), Position: side + 1,
	}.State()
}

// spellGrouping gives the grouping of an input as it could be written.
func spellGrouping(in *dsl.Input) string {
	var args []string
	for _, key := range in.Keys {
		args = append(args, key.String())
	}
	if in.Router != nil {
		args = append(args, in.Router.Name)
	}
	if args == nil {
		return in.Grouping.String()
	}
	return in.Grouping.String() + "(" + strings.Join(args, ", ") + ")"
}

func spellShape(s dsl.Shape) string {
	switch s.Kind {
	case dsl.ShapeTumbling:
		return checkpoint.SlidingShape(s.Length, s.Length)
	case dsl.ShapeSliding:
		return checkpoint.SlidingShape(s.Length, s.Every)
	case dsl.ShapeSession:
		return checkpoint.SessionShape(s.Length)
	default:
		return checkpoint.CalendarShape(s.Unit.String(), s.Zone)
	}
}

func namedType(t *dsl.Type) checkpoint.NamedType {
	named := checkpoint.NamedType{Name: t.String()}
	switch t.Kind {
	case dsl.KindEnum:
		named.Kind = checkpoint.Enum
		for _, m := range t.Enum.Members {
			named.Members = append(named.Members, m.Name)
		}
	case dsl.KindStruct:
		named.Kind, named.Fields, named.IsGo = checkpoint.Struct, schemaFields(t.Struct), t.Struct.Go != nil
	default:
		named.Kind, named.GoType = checkpoint.Custom, spellCustom(t.Custom)
	}
	return named
}

func schemaFields(s *dsl.Struct) []checkpoint.Field {
	var fields []checkpoint.Field
	for _, f := range s.Fields {
		fields = append(fields, checkpoint.Field{Name: f.Name, Was: f.Was, Type: f.Type.Spell(".")})
	}
	return fields
}
