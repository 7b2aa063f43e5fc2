package plan

import (
	"slices"
	"time"
)

// A Topology is all that one seed gives.
type Topology struct {
	Seed int
	// Components come after those that they subscribe to.
	Components []*Component
}

// A Component is a spout, a bolt, a window or a join.
type Component struct {
	Name    string
	Kind    Kind
	Inputs  []*Input
	Outputs []*Stream
	// Lag is that of its watermark line, be it a source or not.
	Lag time.Duration

	// These are for sources.
	Ahead    time.Duration
	SkipLate bool

	// Splits are a spout's input, in the order that it lists them.
	Splits []*Split

	// These are for bolts.
	Failing []*Stream // the streams of which it fails some tuples
	Retries bool
	// Async is set where the bolt always emits from continuations. It changes
	// results only in a spout's chain, so elsewhere the configuration may choose.
	Async bool

	// These are for a [Keyed] bolt. Key is also that of any bolt's fields inputs.
	Key    []Field
	States []State
	Timers []Timer

	// These are for windows and joins. A join with no Shape has the bounds of `within`.
	Shape        *Shape
	Aggregates   []Aggregate
	Lower, Upper time.Duration

	salt uint64 // keeps components from making the same tuples
}

// A Kind says what a component does.
type Kind string

// The kinds.
const (
	// A Connector is a spout over a connect.Source.
	Connector Kind = "connector"
	// A Plain spout is written as a Next, and has a task for each split.
	Plain Kind = "plain spout"
	// A Relay keeps nothing, so it may take any grouping, ordered or not.
	Relay Kind = "relay"
	// A Serial bolt keeps one running hash of its ordered inputs, which are global or all.
	Serial Kind = "serial bolt"
	// A Keyed bolt keeps running hashes for each key, and may have timers.
	Keyed Kind = "keyed bolt"
	// A Window and a Join are operators, which the compiler writes.
	Window Kind = "window"
	Join   Kind = "join"
)

// A Split is a part of a spout's input.
type Split struct {
	ID      string
	Records []Tuple
}

// A State has a running hash for each key.
type State struct {
	Name string
	TTL  time.Duration // 0 for none
}

// A Timer is an event-time timer.
type Timer struct {
	Name string
	// Period is how much later it sets itself whenever it fires, or 0 to leave that to chance.
	Period time.Duration
}

// An Input is one subscription.
type Input struct {
	Feed
	From     []*Component
	Grouping Grouping
	Ordered  bool
	As       string // empty unless an earlier input has the same feed, or it is a join's

	// These are for an operator's input.
	Key      []Path
	Optional bool
}

// Name tells the input from the bolt's others.
func (in *Input) Name() string {
	if in.As != "" {
		return in.As
	}
	return in.String()
}

// A Feed is what a subscription takes.
type Feed struct {
	Stream *Stream
	Part   Part
}

// A Part says which tuples of a stream a feed has. It is the word in the source.
type Part string

// The parts.
const (
	Ordinary Part = ""
	Late     Part = "late"
	Failed   Part = "failed"
)

// IsTimed reports whether the feed's tuples have an event time.
func (f Feed) IsTimed() bool { return f.Stream.Timed && f.Part != Late }

func (f Feed) String() string {
	if f.Part == Ordinary {
		return f.Stream.Name
	}
	return string(f.Part) + "(" + f.Stream.Name + ")"
}

// A Grouping is the word in the source.
type Grouping string

// The groupings. None is drawn only where it fuses.
const (
	Shuffle        Grouping = "shuffle"
	LocalOrShuffle Grouping = "local_or_shuffle"
	Fields         Grouping = "fields"
	PartialKey     Grouping = "partial_key"
	All            Grouping = "all"
	Global         Grouping = "global"
	None           Grouping = "none"
)

// Component returns the one of that name.
func (t *Topology) Component(name string) *Component {
	return t.Components[slices.IndexFunc(t.Components, func(c *Component) bool { return c.Name == name })]
}

// IsSpout reports whether c has splits, and no inputs.
func (c *Component) IsSpout() bool { return c.Kind == Connector || c.Kind == Plain }

// IsFused reports whether c runs inside its sender.
func (c *Component) IsFused() bool { return c.hasGrouping(None) }

// Head returns the component whose tasks c runs in.
func (c *Component) Head() *Component {
	for c.IsFused() {
		c = c.Inputs[0].From[0]
	}
	return c
}

// IsSource reports whether c emits a timed stream and subscribes to no timed one.
func (c *Component) IsSource() bool { return c.emitsTimed() && !c.HasTimedInput() }

// HasTimedInput reports whether c gets a watermark from others.
func (c *Component) HasTimedInput() bool {
	return slices.ContainsFunc(c.Inputs, func(in *Input) bool { return in.IsTimed() })
}

func (c *Component) emitsTimed() bool {
	return slices.ContainsFunc(c.Outputs, func(s *Stream) bool { return s.Timed })
}

func (c *Component) hasGrouping(g Grouping) bool {
	return slices.ContainsFunc(c.Inputs, func(in *Input) bool { return in.Grouping == g })
}
