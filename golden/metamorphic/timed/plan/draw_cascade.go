package plan

import (
	"fmt"
	"slices"
	"time"
)

// Flood is a number of records at which a sender meets so many new keys that it
// stops combining for a while. Such a topology has one fixed layout.
const Flood = 130_000

// cascadeSalt is chosen so that the test's few default seeds cover all that it lists.
const cascadeSalt = 114557

// A cascader adds windows and joins to a topology.
type cascader struct {
	drawer
	line timeline
	zone string // in which the timeline has a change of the clocks
	// rates has about how many tuples a spout or an operator emits in a unit of the timeline. The
	// drawing keeps each result's near its inputs', or a cascade would explode.
	rates map[*Component]float64
	// Shapes and sorts of join take turns, so that a few seeds have them all.
	windows, joins int
}

// A clockChange is a day that has not 24 hours.
type clockChange struct{ zone, date string }

var clockChanges = []clockChange{
	{"Europe/Berlin", "2021-10-31"},       // a month and a week end with it
	{"America/Sao_Paulo", "2018-11-04"},   // midnight is skipped
	{"America/New_York", "1967-04-30"},    // before 1970
	{"America/Havana", "2020-11-01"},      // midnight comes twice, as a month starts
	{"Australia/Lord_Howe", "2023-10-01"}, // by half an hour
	{"Pacific/Apia", "2011-12-30"},        // the whole day is skipped
	{"America/Sao_Paulo", "2018-02-18"},   // the day's last hour comes twice
	{"Asia/Kathmandu", "1986-01-01"},      // by a quarter of an hour
}

// DrawCascade returns a seed's topology with windows and joins, and about so many records in all its splits.
func DrawCascade(seed, records int) *Topology {
	d := &cascader{drawer: newDrawer(seed, Mix(cascadeSalt, uint64(seed)), sampleStream, markStream, orderStream), rates: map[*Component]float64{}, windows: 3 * seed, joins: seed}
	if records >= Flood {
		d.drawFlood(records)
		return d.Topology
	}
	rate := Pick(d.Dice, 6, 15)
	d.drawTimeline(records / rate)
	spouts := Pick(d.Dice, 1, 2)
	for range spouts {
		first := len(d.Components)
		d.addSpout()
		d.rates[d.Components[first]] = float64(rate) / float64(spouts)
	}
	for _, source := range d.sources() {
		source.Lag *= d.line.unit / time.Second
		source.SkipLate = true
	}
	for range 1 + d.Below(2) {
		Pick(d.Dice, d.addFusedRelay, d.addFusedRelay, d.addRelay)()
	}

	// An operator in lower case takes the result of the one before. B is an ordered bolt that does.
	cascades := []string{"WjwBJ", "WwjW", "WJwBW", "JjWW", "WwwJW"}
	var last *Component
	for _, step := range cascades[seed%len(cascades)] {
		switch step {
		case 'W':
			last = d.addWindow(d.sampleInput())
		case 'w':
			last = d.addWindow(resultInput(last))
		case 'J':
			last = d.addJoin(d.sampleInput())
		case 'j':
			last = d.addJoin(resultInput(last))
		case 'B':
			d.addFollower(last).Outputs = d.timedOutputs()
		}
	}
	d.addFollower(Pick(d.Dice, d.operators()...))
	d.addAudit()
	d.fillSplits(d.line, records)
	return d.Topology
}

// drawTimeline counts in seconds, or for every third seed in hours.
func (d *cascader) drawTimeline(units int) {
	d.line = timeline{unit: time.Second, span: time.Duration(units) * time.Second, pauses: true}
	if d.Seed%3 != 2 {
		d.line.start = d.drawStart(d.line.span)
		return
	}
	change := clockChanges[d.Seed/3%len(clockChanges)]
	day, _ := time.Parse(time.DateOnly, change.date)
	d.zone, d.line.unit, d.line.span = change.zone, time.Hour, d.line.span*3600
	d.line.start = day.Add(-d.line.span * 2 / 5).Truncate(time.Hour)
}

func (d *cascader) operators() []*Component {
	return slices.DeleteFunc(slices.Clone(d.Components), func(c *Component) bool { return !c.IsOperator() })
}

func (d *cascader) sampleInput() *Input {
	in := d.input(Fields, false, Ordinary, Ordinary, Ordinary, Ordinary, Ordinary, Failed)
	if in.Stream == markStream && d.OneIn(2) {
		return d.sampleInput()
	}
	return in
}

func resultInput(operator *Component) *Input {
	return &Input{Feed: Feed{Stream: operator.Outputs[0]}, From: []*Component{operator}, Grouping: Fields}
}

// rateOf takes a bolt to emit one tuple for each that it gets.
func (d *cascader) rateOf(in *Input) (rate float64) {
	for _, sender := range in.From {
		if sender.IsSpout() || sender.IsOperator() {
			rate += d.rates[sender]
			continue
		}
		for _, above := range sender.Inputs {
			if above.Part != Late {
				rate += d.rateOf(above)
			}
		}
	}
	return rate
}

// addOperator gives c a result with these fields.
func (d *cascader) addOperator(c *Component, rate float64, members []Member) *Component {
	name := fmt.Sprintf("Result%dof%d", len(d.Components), d.Seed)
	result := &Stream{Name: name, Timed: true, Type: structOf(name, members...), ResultOf: c}
	c.Outputs, d.rates[c] = []*Stream{result}, rate
	return d.add(c)
}

// addFollower adds a bolt whose state depends on the order of an operator's results.
func (d *cascader) addFollower(operator *Component) *Component {
	c, in := &Component{Kind: Serial}, resultInput(operator)
	in.Grouping, in.Ordered = Pick(d.Dice, Global, All), true
	if slices.Contains(in.Stream.Type.Members, Member{string(Num), numType}) {
		c = &Component{Kind: Keyed, Key: []Field{Num}, States: []State{{Name: "trail"}}, Timers: []Timer{{Name: "alarm"}}}
		in.Grouping = Fields
	}
	subscribe(c, in)
	return d.add(c)
}

// addAudit adds bolts that take each operator's results as they come.
func (d *cascader) addAudit() {
	audit := &Component{Kind: Relay}
	for i, operator := range d.operators() {
		in := resultInput(operator)
		if in.Grouping = Pick(d.Dice, Global, Global, Shuffle); i > 0 && d.OneIn(5) {
			d.fuse(operator, in.Feed)
		} else {
			subscribe(audit, in)
		}
	}
	d.add(audit)
}

// drawFlood has one split, whose watermark closes no window before its end.
func (d *cascader) drawFlood(records int) {
	spout := d.add(&Component{Kind: Plain, Outputs: []*Stream{markStream}, Lag: time.Second, SkipLate: true})
	line := timeline{start: time.Date(2020, 2, 29, 12, 0, 0, 0, time.UTC), unit: time.Second, span: 3 * time.Minute, whole: true}
	spout.Splits = []*Split{{ID: "0", Records: d.drawRecords(spout, line, records)}}
	for _, key := range []string{"tag", "serial"} {
		in := &Input{Feed: Feed{Stream: markStream}, From: []*Component{spout}, Grouping: Fields, Key: []Path{markStream.Type.path(key)}}
		d.addWindowOf(in, &Shape{Kind: Tumbling, Length: time.Hour, Every: time.Hour}, Count, Sum, First, Last)
	}
	d.addAudit()
}
