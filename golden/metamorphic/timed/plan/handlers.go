package plan

import (
	"iter"
	"math"
	"slices"
	"time"
)

// A Task is the user's code for one task of a component. Its choices follow from
// hashes of all that it has seen, so one tuple out of order changes the rest.
type Task struct {
	*Component
	Index, Peers int
	// Tables and Clocks stand for the component's States and Timers.
	Tables []Table
	Clocks []Clock

	Memory   Memory
	Observed Observations
}

// A Table is a keyed state.
type Table interface {
	Current() *uint64
	Lookup(key Key) (*uint64, bool)
	Delete(key Key)
	All() iter.Seq2[Key, *uint64]
	Len() int
}

// A Clock is a timer, for the current key.
type Clock interface {
	Set(at time.Time)
	Get() (time.Time, bool)
	Clear()
}

// Memory is what a task keeps beside its keyed state.
type Memory struct {
	// Hash runs over the ordered tuples that have no key.
	Hash uint64
	// Last is the ID of the latest ordered tuple or firing.
	Last uint64
}

// An Outcome is what a handler leaves to be done, at once or in a continuation.
type Outcome struct {
	Emissions []Emission
	Fails     bool // after the emissions
}

// An Emission is a tuple for one of the component's outputs.
type Emission struct {
	Output int
	Tuple  Tuple
}

// Read returns what a spout emits for a record.
func (c *Component) Read(record Tuple) []Emission {
	return c.emissions(record.Key, record.At, Mix(c.salt, record.ID))
}

// Handle is the handler of each input. watermark is that of a late tuple.
func (t *Task) Handle(input int, tuple Tuple, watermark time.Time) Outcome {
	in := t.Inputs[input]
	o := Observation{At: tuple.At.UnixNano(), Key: tuple.Key, ID: tuple.ID, Seen: Mix(t.salt, uint64(input), tuple.hash())}
	o.Summary = tuple.Summary
	switch {
	case in.Part == Late:
		o.Seen = Mix(o.Seen, hashTime(watermark))
	case !in.Ordered || t.Kind == Relay:
	case in.Grouping == Fields:
		o.Seen = t.visit(t.KeyOf(tuple), tuple.At, o.Seen, noTimer)
	default:
		t.Memory.Hash = Mix(t.Memory.Hash, o.Seen)
		o.Seen = t.Memory.Hash
		t.sweep(o)
	}
	if in.Ordered {
		o.After, t.Memory.Last = t.Memory.Last, o.ID
	}
	if in.Grouping == All && t.Index != t.speaker(in, tuple) {
		return Outcome{}
	}
	t.observe(in.Name(), o)
	if !in.IsTimed() && t.HasTimedInput() {
		return Outcome{} // with no event time, it may not emit a timed stream
	}
	return Outcome{
		Emissions: t.emissions(tuple.Key, tuple.At, o.Seen),
		Fails:     in.Part == Ordinary && slices.Contains(t.Failing, in.Stream) && o.Seen%3 == 0,
	}
}

// speaker returns the one task that acts on a tuple which all of them get.
func (t *Task) speaker(in *Input, tuple Tuple) int {
	if in.Ordered && t.Kind == Serial && t.hasGrouping(Global) {
		return 0 // the others have not seen everything
	}
	return int(tuple.ID % uint64(t.Peers))
}

// Fire is the method of each timer.
func (t *Task) Fire(timer int, key Key, at time.Time) Outcome {
	o := Observation{At: at.UnixNano(), Key: key, ID: Mix(t.salt, uint64(timer), key.hash(), hashTime(at))}
	o.Seen = t.visit(key, at, o.ID, timer)
	o.After, t.Memory.Last = t.Memory.Last, o.ID
	t.observe("timer "+t.Timers[timer].Name, o)
	return Outcome{Emissions: t.emissions(key, at, o.Seen)}
}

// Drain observes the state that is left at the end.
func (t *Task) Drain() {
	for i, table := range t.Tables {
		for key, value := range table.All() {
			t.observe("state "+t.States[i].Name+" at the end", Observation{At: math.MaxInt64, Key: key, Seen: *value})
		}
	}
}

func (t *Task) observe(of string, o Observation) {
	topic := Topic{t.Name, of}
	t.Observed[topic] = append(t.Observed[topic], o)
}

// emissions returns about one tuple, which is mostly of the time now.
func (c *Component) emissions(key Key, now time.Time, seed uint64) []Emission {
	if len(c.Outputs) == 0 {
		return nil
	}
	d := new(Dice(seed))
	list := make([]Emission, Pick(d, 0, 1, 1, 1, 1, 2))
	for i := range list {
		tuple := Tuple{Key: key, ID: d.Roll(), At: now}
		if d.OneIn(3) {
			tuple.Key = drawKey(d)
		}
		if c.HasTimedInput() && d.OneIn(3) {
			tuple.At = now.Add(Pick(d, -c.Lag, -c.Lag, -c.Lag/2, time.Nanosecond, time.Second, 6*time.Second))
		}
		list[i] = Emission{d.Below(len(c.Outputs)), tuple}
	}
	return list
}
