package model

import (
	"cmp"
	"slices"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

// aggregate takes a window's tuples in their order.
func (m *model) aggregate(a plan.Aggregate, inside []*event) plan.Value {
	switch last := len(inside) - 1; a.Function {
	case plan.Count:
		return plan.IntValue(int64(len(inside)))
	case plan.First:
		m.meetTie(inside[:min(2, len(inside))])
		return inside[0].value
	case plan.Last:
		m.meetTie(inside[max(last-1, 0):])
		return inside[last].value
	case plan.List:
		return list(inside)
	case plan.Fold:
		var census plan.Census
		for _, e := range inside {
			census.Add(e.value)
		}
		return census.Value()
	case plan.Distinct:
		return m.distinct(a.Paths, inside)
	case plan.Top, plan.Bottom:
		return m.best(a, inside)
	}
	return m.measure(a, inside)
}

// meetTie notes what decides between the two tuples at one end of a window.
func (m *model) meetTie(pair []*event) {
	if len(pair) == 2 && pair[0].At.Equal(pair[1].At) {
		m.meet(endTiedBySplit, pair[1].place.hasSplit() && pair[0].value.Compare(pair[1].value) > 0)
		m.meet(endTiedByValue, !pair[0].place.hasSplit())
	}
}

func list(events []*event) plan.Value {
	values := make([]plan.Value, len(events))
	for i, e := range events {
		values[i] = e.value
	}
	return plan.Compose(values...)
}

func (m *model) distinct(paths []plan.Path, inside []*event) plan.Value {
	seen := map[uint64]bool{}
	for _, e := range inside {
		var key []plan.Value
		for _, path := range paths {
			if v, ok := path.In(e.value); ok {
				key = append(key, v)
			}
		}
		if !m.meet(nilNotCounted, len(key) < len(paths)) {
			seen[plan.Compose(key...).Hash()] = true
		}
	}
	return plan.IntValue(int64(len(seen)))
}

// rank puts the better of two values first. NaN is the worst, whichever way is up.
func rank(a, b plan.Value, greatestFirst bool) int {
	if greatestFirst || a.IsNaN() || b.IsNaN() {
		a, b = b, a
	}
	if a.Form == plan.Decimal {
		return a.Decimal().Cmp(b.Decimal())
	}
	return a.Compare(b)
}

// extreme returns the least or the greatest value. Equal decimals go by their bytes.
func (m *model) extreme(values []plan.Value, greatest bool) plan.Value {
	best := slices.MinFunc(values, func(v, w plan.Value) int { return rank(v, w, greatest) })
	equals := slices.DeleteFunc(slices.Clone(values), func(v plan.Value) bool { return rank(v, best, greatest) != 0 })
	first, last := slices.MinFunc(equals, plan.Value.CompareEncoded), slices.MaxFunc(equals, plan.Value.CompareEncoded)
	if m.meet(extremeTiedByBytes, first.Compare(last) != 0) && greatest {
		return last
	}
	return first
}

func (m *model) best(a plan.Aggregate, inside []*event) plan.Value {
	path := a.Paths[0]
	ranked := slices.DeleteFunc(slices.Clone(inside), func(e *event) bool {
		_, ok := path.In(e.value)
		return m.meet(nilNotRanked, !ok)
	})
	slices.SortFunc(ranked, func(e, f *event) int {
		v, _ := path.In(e.value)
		w, _ := path.In(f.value)
		if order := cmp.Or(rank(v, w, a.Function == plan.Top), e.At.Compare(f.At)); !m.meet(rankTiedByValue, order == 0) {
			return order
		}
		return e.value.Compare(f.value)
	})
	return list(ranked[:min(a.Limit, len(ranked))])
}

// measure is for sum, avg, min and max.
func (m *model) measure(a plan.Aggregate, inside []*event) plan.Value {
	path := a.Paths[0]
	var values []plan.Value
	for _, e := range inside {
		if v, ok := path.In(e.value); ok {
			values = append(values, v)
		}
	}
	if m.meet(onlyNil, len(values) == 0) {
		return plan.Compose()
	}
	m.meet(nilNotMeasured, len(values) < len(inside))

	var result plan.Value
	switch n := len(values); {
	case a.Function == plan.Sum:
		result = sum(values)
	case a.Function == plan.Avg && path.Type.IsDuration():
		m.meet(negativeMeanRounded, sum(values).Int()%int64(n) < 0)
		result = plan.IntValue(sum(values).Int() / int64(n))
	case a.Function == plan.Avg:
		result = plan.FloatValue(sum(values).Float() / float64(n))
	default:
		result = m.extreme(values, a.Function == plan.Max)
		m.meet(onlyNaN, result.IsNaN())
		m.meet(nanPassedOver, !result.IsNaN() && slices.ContainsFunc(values, plan.Value.IsNaN))
	}
	if path.Optional {
		return plan.Compose(result)
	}
	return result
}

func sum(values []plan.Value) plan.Value {
	total := values[0]
	for _, v := range values[1:] {
		switch v.Form {
		case plan.Float:
			total = plan.FloatValue(total.Float() + v.Float())
		case plan.Decimal:
			total = plan.DecimalValue(total.Decimal().Add(v.Decimal()))
		case plan.Unsigned:
			total = plan.UintValue(total.Uint() + v.Uint())
		default:
			total = plan.IntValue(total.Int() + v.Int())
		}
	}
	return total
}
