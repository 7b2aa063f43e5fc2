package plan

import (
	"slices"
	"time"
)

// mostPartners is about how many a tuple may find. With so few, many find none.
const mostPartners = 2

// addJoin joins an input with another, or with itself.
func (d *cascader) addJoin(first *Input) *Component {
	d.joins++
	for try := 1; ; try++ {
		if try%40 == 0 { // it has too many tuples for its keys, or like the result of a full join no key
			first = d.sampleInput()
		}
		inputs := some(d.Dice, 2, new(*first), d.drawPartner(first))
		c := &Component{Kind: Join}
		if partners, ok := d.drawPairing(c, inputs[0], inputs[1]); ok && partners <= mostPartners+float64(try/100) {
			return d.addJoinOf(c, inputs, partners)
		}
	}
}

func (d *cascader) drawPartner(first *Input) *Input {
	switch operators := d.operators(); {
	case d.OneIn(5):
		return new(*first)
	case len(operators) > 0 && d.OneIn(4):
		return resultInput(Pick(d.Dice, operators...))
	}
	return d.sampleInput()
}

// drawPairing draws the bounds and the keys. It returns how many partners a tuple of
// the sparser input is likely to find, or false if the inputs have no key in common.
func (d *cascader) drawPairing(c *Component, left, right *Input) (partners float64, ok bool) {
	unit := d.line.unit
	bounds := func(lower, upper time.Duration) time.Duration {
		c.Lower, c.Upper = lower, upper
		return upper - lower
	}
	var width time.Duration
	switch near, far := Pick(d.Dice, time.Nanosecond, unit/4, unit), Pick(d.Dice, 2*unit, 3*unit, 9*unit); d.joins % 7 {
	case 0:
		width = bounds(0, Pick(d.Dice, 0, near, far))
	case 1:
		width = bounds(-far, Pick(d.Dice, 0, near, near))
	case 2:
		width = bounds(near, far)
	case 3:
		width = bounds(-far, -near)
	case 5:
		width = bounds(-near, far)
	default:
		if c.Shape = d.tumbling(far); d.zone != "" {
			c.Shape = d.calendar(Days)
		}
		width = c.Shape.Length
	}

	left.Key, right.Key = nil, nil
	partners = max(d.rateOf(left), d.rateOf(right)) * max(float64(width)/float64(unit), 1)
	paths := left.Stream.Type.paths(isKey)
	for _, p := range some(d.Dice, len(paths), paths...) {
		matches := right.Stream.Type.paths(func(q Path) bool { return isKey(q) && q.Type == p.Type })
		repeats := slices.ContainsFunc(left.Key, func(q Path) bool { return q.Type == p.Type })
		if len(matches) > 0 && !repeats && (left.Key == nil || partners > mostPartners) {
			left.Key, right.Key = append(left.Key, p), append(right.Key, Pick(d.Dice, matches...))
			partners /= float64(p.Type.Variety)
		}
	}
	return partners, left.Key != nil
}

func (d *cascader) addJoinOf(c *Component, inputs []*Input, partners float64) *Component {
	var members []Member
	rate := partners * min(d.rateOf(inputs[0]), d.rateOf(inputs[1]))
	for i, in := range inputs {
		subscribe(c, in)
		in.As, in.Optional = []string{"left", "right"}[i], (d.joins+1)>>i&1 == 1
		members = append(members, Member{in.As, in.Stream.Type})
		if in.Optional {
			members[i].Type = optionalOf(in.Stream.Type)
			rate += d.rateOf(inputs[1-i]) / 2
		}
	}
	return d.addOperator(c, rate, members)
}
