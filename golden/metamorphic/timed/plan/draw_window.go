package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// The types that aggregates give.
var (
	countType = &Type{Name: "long", Variety: 3, Use: Summed}
	sumTypes  = map[Form]*Type{
		Signed:   {Name: "long", Use: Summed},
		Unsigned: {Name: "uint64", Form: Unsigned, Use: Summed},
		Float:    {Name: "double", Form: Float, Use: Summed},
		Decimal:  {Name: "Money", Form: Decimal, Use: Summed},
	}
	durationType = &Type{Name: "duration", Use: Summed}
	meanType     = &Type{Name: "double", Form: Float, Use: Ranked}
	boundType    = &Type{Name: "time", Form: Instant, Variety: 3, Use: Ranked}
)

// IsDuration reports whether the average of t is a duration.
func (t *Type) IsDuration() bool { return t.Name == durationType.Name }

func (d *cascader) addWindow(in *Input) *Component {
	shape := d.drawShape()
	in.Key = d.drawWindowKey(in.Stream.Type)
	if len(in.Key) == 0 {
		in.Grouping = Global
	}
	functions := slices.DeleteFunc(Functions(), func(f Function) bool {
		return f == List && (shape.Length > 8*shape.Every || !d.OneIn(3)) // which would keep senders from combining
	})
	functions = append(functions, Sum, Min, Max, Avg, Distinct)
	return d.addWindowOf(in, shape, some(d.Dice, Pick(d.Dice, 0, 2, 5, 8, 8, 12, 12, 16), functions...)...)
}

func (d *cascader) addWindowOf(in *Input, shape *Shape, functions ...Function) *Component {
	c := &Component{Kind: Window, Shape: shape}
	subscribe(c, in)
	var members []Member
	for _, p := range in.Key {
		members = append(members, Member{keyName(p), p.Type})
	}
	members = append(members, Member{"start", boundType}, Member{"end", boundType})
	for i, function := range functions {
		if a, ok := d.drawAggregate(function, in.Stream.Type); ok {
			a.Name = fmt.Sprintf("%s%dn%d", function, len(d.Components), i)
			c.Aggregates, members = append(c.Aggregates, a), append(members, a.Member)
		}
	}
	overlap, steps := float64(shape.Length)/float64(shape.Every), float64(d.line.unit)/float64(shape.Every)
	return d.addOperator(c, min(d.rateOf(in)*overlap, variety(in.Key)*steps), members)
}

// drawShape gives every shape a Length and an Every, if only to estimate its results by.
func (d *cascader) drawShape() *Shape {
	unit := d.line.unit
	sliding := func(every, length time.Duration) *Shape { return &Shape{Kind: Sliding, Length: length, Every: every} }
	d.windows++
	if d.zone != "" && d.windows%4 != 2 {
		return d.calendar([]ShapeKind{Months, Days, Weeks}[d.windows%3])
	}
	switch every := Pick(d.Dice, 2*unit, 3*unit, 5*unit/2); d.windows % 8 {
	case 1, 6:
		gap := Pick(d.Dice, unit, unit, 2*unit, 5*unit)
		return &Shape{Kind: Session, Length: gap, Every: gap}
	case 2:
		return sliding(every, every*Pick[time.Duration](d.Dice, 3, 7)+Pick(d.Dice, -time.Nanosecond, unit/2, unit))
	case 3:
		return sliding(every, every+Pick(d.Dice, time.Nanosecond, unit/4, unit))
	case 4:
		return sliding(every, every*Pick[time.Duration](d.Dice, 5, 8, 13))
	case 5:
		return sliding(every, every*Pick[time.Duration](d.Dice, 1, 2, 3, 4))
	}
	return d.tumbling(Pick(d.Dice, unit, 7*unit, 10*unit, 60*unit, 5*unit+time.Nanosecond))
}

func (d *cascader) tumbling(length time.Duration) *Shape {
	return &Shape{Kind: Tumbling, Length: length, Every: length}
}

func (d *cascader) calendar(kind ShapeKind) *Shape {
	length := map[ShapeKind]time.Duration{Days: 1, Weeks: 7, Months: 30}[kind] * 24 * time.Hour
	return &Shape{Kind: kind, Length: length, Every: length, Zone: Pick(d.Dice, d.zone, d.zone, d.zone, d.zone, "")}
}

func isKey(p Path) bool { return !p.Optional && p.Type.Variety > 0 }

// keyName returns that of a key's field in a window's result.
func keyName(p Path) string {
	if p.Name == "start" || p.Name == "end" {
		return "key_" + p.Name
	}
	return strings.ReplaceAll(p.Name, ".", "_")
}

func variety(key []Path) float64 {
	n := 1
	for _, p := range key {
		n *= p.Type.Variety
	}
	return float64(n)
}

// mostKeys leaves several tuples for most windows.
const mostKeys = 40

func (d *cascader) drawWindowKey(t *Type) (key []Path) {
	for _, p := range some(d.Dice, Pick(d.Dice, 0, 1, 1, 1, 2, 2, 3), t.paths(isKey)...) {
		clashes := slices.ContainsFunc(key, func(q Path) bool { return keyName(p) == keyName(q) })
		if !clashes && variety(key)*float64(p.Type.Variety) <= mostKeys {
			key = append(key, p)
		}
	}
	return key
}

// drawAggregate returns false if the tuple has no field for the function.
func (d *cascader) drawAggregate(function Function, tuple *Type) (Aggregate, bool) {
	a := Aggregate{Function: function}
	switch function {
	case Count:
		a.Type = countType
	case First, Last:
		a.Type = tuple
	case List:
		a.Type = listOf(tuple)
	case Fold:
		a.Type = structOf(fmt.Sprintf("Fold%dof%d", len(d.Components), d.Seed), Pick(d.Dice, censusMembers, nil)...)
	case Distinct:
		a.Type = countType
		a.Paths = some(d.Dice, Pick(d.Dice, 1, 1, 2, 3), tuple.paths(func(p Path) bool {
			return p.Type.Elem == nil && (p.Type.Variety > 0 || p.Type.Use >= Ranked)
		})...)
	default:
		return d.drawMeasure(function, tuple)
	}
	return a, true
}

// drawMeasure draws an aggregate of one field.
func (d *cascader) drawMeasure(function Function, tuple *Type) (Aggregate, bool) {
	use := Ranked
	if function == Sum || function == Avg {
		use = Summed
	}
	paths := tuple.paths(func(p Path) bool { return p.Type.Use >= use && (function != Avg || p.Type.Form != Decimal) })
	if len(paths) == 0 {
		return Aggregate{}, false
	}
	p := Pick(d.Dice, paths...)
	for _, other := range some(d.Dice, 3, paths...) {
		if function == Avg && other.Type.IsDuration() || use == Ranked && other.Type.Form == Float || other.Type.Form == Decimal {
			p = other // which have rules of their own
		}
	}
	a := Aggregate{Function: function, Paths: []Path{p}}
	switch {
	case function == Top || function == Bottom:
		a.Type, a.Limit = listOf(tuple), Pick(d.Dice, 1, 2, 3, 10)
		return a, true
	case use == Ranked:
		a.Type = p.Type
	case p.Type.IsDuration():
		a.Type = durationType
	case function == Sum:
		a.Type = sumTypes[p.Type.Form]
	default:
		a.Type = meanType
	}
	if p.Optional {
		a.Type = optionalOf(a.Type)
	}
	return a, true
}
