package plan

import (
	"fmt"
	"slices"
	"time"
)

// Backfill is a number of records at which a spout task can get so far ahead of
// another that it waits. Such a topology has few bolts and splits, to stay quick.
const Backfill = 160_000

// A drawer adds components to a topology, each after its senders.
type drawer struct {
	*Dice
	*Topology
	timedStreams []*Stream // those that spouts and bolts emit
}

func newDrawer(seed int, dice uint64, timedStreams ...*Stream) drawer {
	return drawer{new(Dice(dice)), &Topology{Seed: seed}, timedStreams}
}

// Draw returns the topology of a seed, with about so many records in all its splits.
func Draw(seed, records int) *Topology {
	d := newDrawer(seed, Mix(uint64(seed)), timedStreams...)
	spouts, steps := Pick(d.Dice, 1, 2, 2, 3), 2+d.Below(4)
	if records >= Backfill {
		spouts, steps = 2, 0
	}
	for range spouts {
		d.addSpout()
	}
	for range steps {
		Pick(d.Dice, d.addKeyed, d.addKeyed, d.addSerial, d.addRelay, d.addFusedRelay, d.addTwins)()
	}
	d.addKeyed()
	d.settleLate()
	d.addWitness()
	d.drawInput(records)
	return d.Topology
}

func (d *drawer) add(c *Component) *Component {
	// Ties go by name, which must not be the order of declaration.
	c.Name = fmt.Sprintf("%c%dof%d", 'a'+d.Below(26), len(d.Components), d.Seed)
	c.salt = d.Roll()
	d.Components = append(d.Components, c)
	return c
}

func (d *drawer) timedOutputs() []*Stream {
	return some(d.Dice, Pick(d.Dice, 1, 1, 2), d.timedStreams...)
}

// addSpout adds a spout that is a source, has sources fused to it, or both.
func (d *drawer) addSpout() {
	spout := d.add(&Component{Kind: Pick(d.Dice, Connector, Connector, Plain)})
	if !d.OneIn(3) {
		d.makeSource(spout)
		if !d.OneIn(5) {
			return
		}
	}
	spout.Outputs = append(spout.Outputs, untimedStream)
	sender, feed := spout, Feed{Stream: untimedStream}
	if d.OneIn(3) {
		sender = d.fuse(spout, feed)
		sender.Outputs = []*Stream{untimedStream}
	}
	for range Pick(d.Dice, 1, 1, 2) {
		d.makeSource(d.fuse(sender, feed))
	}
}

func (d *drawer) makeSource(c *Component) {
	c.Outputs = d.timedOutputs()
	c.Lag = Pick(d.Dice, 0, time.Second, 1500*time.Millisecond, 2*time.Second, 5*time.Second)
	if d.OneIn(4) {
		c.Ahead = time.Hour
	}
}

func (d *drawer) fuse(sender *Component, feed Feed) *Component {
	c := &Component{Kind: Relay}
	subscribe(c, &Input{Feed: feed, From: []*Component{sender}, Grouping: None})
	return d.add(c)
}

func subscribe(c *Component, in *Input) {
	if slices.ContainsFunc(c.Inputs, func(other *Input) bool { return other.Feed == in.Feed }) {
		in.As = fmt.Sprint("again", len(c.Inputs))
	}
	c.Inputs = append(c.Inputs, in)
	for _, sender := range in.From {
		if in.Part == Failed && !slices.Contains(sender.Failing, in.Stream) {
			sender.Failing = append(sender.Failing, in.Stream)
		}
	}
}

// senders returns the components that have a feed to give.
func (d *drawer) senders(feed Feed) []*Component {
	return slices.DeleteFunc(slices.Clone(d.Components), func(c *Component) bool {
		if feed.Part == Failed {
			return c.IsOperator() || !slices.ContainsFunc(c.Inputs, func(in *Input) bool { return in.Feed == Feed{Stream: feed.Stream} })
		}
		return !slices.Contains(c.Outputs, feed.Stream) || feed.Part == Late && !c.IsSource()
	})
}

// input draws a subscription to a timed stream, or to one of the given parts of it.
func (d *drawer) input(grouping Grouping, ordered bool, parts ...Part) *Input {
	for {
		feed := Feed{Pick(d.Dice, d.timedStreams...), Pick(d.Dice, parts...)}
		senders := d.senders(feed)
		if len(senders) == 0 {
			continue
		}
		from := some(d.Dice, Pick(d.Dice, 1, 2, 2, 3), senders...)
		if last := senders[len(senders)-1]; d.OneIn(2) && !slices.Contains(from, last) {
			from[0] = last // for long cascades
		}
		return &Input{Feed: feed, From: from, Grouping: grouping, Ordered: ordered}
	}
}

func (d *drawer) timedInput(grouping Grouping, ordered bool) *Input {
	return d.input(grouping, ordered, Ordinary, Ordinary, Ordinary, Failed)
}

func (d *drawer) newBolt(kind Kind) *Component {
	return &Component{Kind: kind, Key: Pick(d.Dice, []Field{Num}, []Field{Tag}, []Field{Tag, Num})}
}

// equip draws what any bolt with a timed input may have.
func (d *drawer) equip(c *Component) {
	c.Outputs = d.timedOutputs()
	c.Lag = Pick(d.Dice, 0, 0, time.Second, 3*time.Second)
	c.Retries, c.Async = d.OneIn(4), d.OneIn(4)
}

// finish adds a bolt that is not fused, perhaps with an input whose order is of no account.
func (d *drawer) finish(c *Component, grouping Grouping) {
	if d.OneIn(4) {
		subscribe(c, d.input(grouping, false, Ordinary, Late))
	}
	d.equip(c)
	d.add(c)
}

func (d *drawer) anyGrouping() Grouping {
	return Pick(d.Dice, Shuffle, Shuffle, LocalOrShuffle, Fields, PartialKey, All, Global)
}

func (d *drawer) addRelay() {
	c := d.newBolt(Relay)
	subscribe(c, d.timedInput(d.anyGrouping(), d.OneIn(4)))
	d.finish(c, d.anyGrouping())
}

func (d *drawer) addFusedRelay() {
	in := d.timedInput(None, false)
	c := d.fuse(in.From[0], in.Feed)
	c.Inputs[0].Ordered = d.OneIn(4)
	d.equip(c)
}

// addTwins adds two bolts that are fused to one source, and one that orders what
// they emit. So the tuples of one split reach an input by several links.
func (d *drawer) addTwins() {
	source := Pick(d.Dice, d.sources()...)
	in := &Input{Feed: Feed{Stream: source.Outputs[0]}, Grouping: Fields, Ordered: true}
	for range 2 {
		twin := d.fuse(source, in.Feed)
		twin.Outputs, twin.Lag = []*Stream{in.Stream}, Pick(d.Dice, 0, time.Second)
		twin.Inputs[0].Ordered = d.OneIn(4)
		in.From = append(in.From, twin)
	}
	if d.OneIn(2) {
		in.From = append(in.From, source)
	}
	in.From = some(d.Dice, len(in.From), in.From...)
	d.addKeyedWith(in)
}

func (d *drawer) addSerial() {
	c := d.newBolt(Serial)
	for range 1 + d.Below(2) {
		subscribe(c, d.timedInput(Pick(d.Dice, Global, All), true))
	}
	d.finish(c, d.anyGrouping())
}

func (d *drawer) addKeyed() { d.addKeyedWith(d.timedInput(Fields, true)) }

func (d *drawer) addKeyedWith(first *Input) {
	c := d.newBolt(Keyed)
	inputs := []*Input{first}
	for range d.Below(3) {
		inputs = append(inputs, d.timedInput(Pick(d.Dice, Fields, Fields, All), true))
	}
	for _, in := range some(d.Dice, len(inputs), inputs...) {
		subscribe(c, in)
	}
	c.States = []State{{Name: "trail"}}
	for _, name := range some(d.Dice, d.Below(3), "recent", "fresh") {
		c.States = append(c.States, State{name, Pick(d.Dice, time.Second, 2*time.Second, 7*time.Second)})
	}
	for _, name := range some(d.Dice, d.Below(4), "alarm", "quiet", "wake") {
		c.Timers = append(c.Timers, Timer{name, Pick(d.Dice, 0, 0, 0, 4*time.Second)})
	}
	d.finish(c, All)
}

func (d *drawer) sources() []*Component {
	return slices.DeleteFunc(slices.Clone(d.Components), func(c *Component) bool { return !c.IsSource() })
}

// settleLate sees that each source's late tuples are skipped or have a subscriber.
// That may be a source itself, which gives them a second chance.
func (d *drawer) settleLate() {
	stragglers := d.newBolt(Relay)
	for _, source := range d.sources() {
		if source.SkipLate = d.OneIn(2); source.SkipLate {
			continue
		}
		for _, stream := range source.Outputs {
			switch feed := (Feed{stream, Late}); {
			case !stream.Timed:
			case d.OneIn(4):
				second := d.fuse(source, feed)
				d.makeSource(second)
				second.Lag, second.SkipLate = source.Lag+2*time.Second, true
			default:
				subscribe(stragglers, &Input{Feed: feed, From: []*Component{source}, Grouping: d.anyGrouping()})
			}
		}
	}
	if len(stragglers.Inputs) > 0 {
		d.add(stragglers)
	}
}

// addWitness adds a bolt that takes every timed stream which has no subscriber yet.
func (d *drawer) addWitness() {
	c := d.newBolt(Serial)
	for _, stream := range d.timedStreams {
		in := &Input{Feed: Feed{Stream: stream}, Grouping: Global, Ordered: true}
		in.From = slices.DeleteFunc(d.senders(in.Feed), func(sender *Component) bool { return d.isTaken(in.Feed, sender) })
		if len(in.From) > 0 {
			subscribe(c, in)
		}
	}
	d.add(c)
}

func (d *drawer) isTaken(feed Feed, sender *Component) bool {
	return slices.ContainsFunc(d.Components, func(c *Component) bool {
		return slices.ContainsFunc(c.Inputs, func(in *Input) bool { return in.Feed == feed && slices.Contains(in.From, sender) })
	})
}
