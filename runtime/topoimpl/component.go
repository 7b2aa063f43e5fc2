package topoimpl

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

var errNilComponent = errors.New("it returned nil and no error")

// NewTopology returns a topology of the declarations.
func NewTopology(name string, declarations ...Declaration) *topo.Topology {
	var g graph
	for _, d := range declarations {
		d.declare(&g)
	}
	built := engine.NewGraph(name, g.components, g.types)
	built.Refuse(g.err)
	return (*topo.Topology)(built)
}

type graph struct {
	components []engine.Component
	types      []checkpoint.NamedType
	err        error // keeps it from starting
}

// A Declaration is a [Spout], a [Bolt], or a type that they store or send.
type Declaration interface {
	declare(*graph)
}

// A Spout declares a spout.
type Spout struct {
	Name        string
	Was         string // its former name, if any
	Parallelism int
	Watermark   Watermark
	Outputs     []Output
	States      []State
	New         func(*topo.Task) (topo.Spout, error)
}

func (s Spout) declare(g *graph) {
	g.components = append(g.components, engine.Component{
		Name: s.Name, Was: s.Was, Parallelism: s.Parallelism, Watermark: engine.Watermark(s.Watermark), Outputs: s.Outputs, States: s.States, New: s.construct,
	})
}

func (s Spout) construct(t *engine.Task) error {
	spout, err := s.New((*topo.Task)(t))
	if err != nil {
		return err
	}
	switch spout := spout.(type) {
	case nil:
		return errNilComponent
	case topo.SpoutFunc:
		t.SetNext(spout)
	default:
		t.SetNext(spout.Next)
	}
	return nil
}

// A Bolt declares a bolt whose generated interface is B.
type Bolt[B comparable] struct {
	Name        string
	Was         string // its former name, if any
	Parallelism int
	Every       time.Duration
	Tick        func(B, context.Context, time.Time) error
	Policy      Policy
	Watermark   Watermark
	Inputs      []Input[B]
	Outputs     []Output
	States      []State
	Timers      []Timer[B]
	New         func(*topo.Task) (B, error)
}

func (b Bolt[B]) declare(g *graph) {
	c := engine.Component{
		Name: b.Name, Was: b.Was, Parallelism: b.Parallelism, Every: b.Every, Watermark: engine.Watermark(b.Watermark),
		Outputs: b.Outputs, States: slices.Clip(b.States), New: b.construct,
	}
	for _, timer := range b.Timers {
		c.States = append(c.States, timer.state())
	}
	for _, input := range b.Inputs {
		c.Inputs = append(c.Inputs, input.input())
	}
	g.components = append(g.components, c)
}

func (b Bolt[B]) construct(t *engine.Task) error {
	bolt, err := b.New((*topo.Task)(t))
	if err != nil {
		return err
	}
	if bolt == *new(B) {
		return errNilComponent
	}
	for i, input := range b.Inputs {
		input.bind(t, i, bolt, b.Policy)
	}
	for _, timer := range b.Timers {
		timer.bind(t, bolt)
	}
	if b.Tick != nil {
		t.SetTick(func(ctx context.Context, now time.Time) error { return b.Tick(bolt, ctx, now) })
	}
	return nil
}

// An Input is a [Subscription] of a bolt whose interface is B.
type Input[B comparable] interface {
	input() engine.Input
	bind(t *engine.Task, index int, bolt B, policy Policy)
}

// A Subscription declares one input of a bolt.
type Subscription[B comparable, T any] struct {
	Stream  Stream[T]
	From    []string
	By      Grouping[T]
	Handler func(B) func(context.Context, T) error
	Ordered Order[T]
	// StateKey is for a fields input of a bolt with keyed state or a timer.
	StateKey KeyBinding[T]
	// Failed is [DeadLetters] if something subscribes to this input's failures.
	Failed func(*topo.Task, string) func(T, string, int)
}

func (s Subscription[B, T]) input() engine.Input {
	return engine.Subscription[T]{Stream: s.Stream, From: s.From, By: s.By.spec, Order: engine.Order[T](s.Ordered)}
}

func (s Subscription[B, T]) bind(t *engine.Task, index int, bolt B, policy Policy) {
	handler := s.Handler(bolt)
	if s.StateKey.wrap != nil {
		handler = s.StateKey.wrap(t, handler)
	}
	var dead engine.DeadLetters[T]
	if s.Failed != nil {
		dead = s.Failed((*topo.Task)(t), s.Stream.Name)
	}
	engine.SetHandler(t, index, engine.WithPolicy(t, s.Stream, policy, dead, handler))
}
