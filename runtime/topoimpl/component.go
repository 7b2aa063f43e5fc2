package topoimpl

import (
	"context"
	"errors"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

var errNilComponent = errors.New("it returned nil and no error")

// NewTopology returns a topology of the components.
func NewTopology(name string, components ...Component) *topo.Topology {
	declared := make([]engine.Component, len(components))
	for i, c := range components {
		declared[i] = c.component()
	}
	return (*topo.Topology)(engine.NewGraph(name, declared))
}

// A Component is a [Spout] or a [Bolt].
type Component interface {
	component() engine.Component
}

// A Spout declares a spout.
type Spout struct {
	Name        string
	Parallelism int
	Outputs     []Output
	New         func(*topo.Task) (topo.Spout, error)
}

func (s Spout) component() engine.Component {
	return engine.Component{Name: s.Name, Parallelism: s.Parallelism, Outputs: s.Outputs, New: s.construct}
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
	Parallelism int
	Every       time.Duration
	Tick        func(B, context.Context, time.Time) error
	Inputs      []Input[B]
	Outputs     []Output
	New         func(*topo.Task) (B, error)
}

func (b Bolt[B]) component() engine.Component {
	c := engine.Component{Name: b.Name, Parallelism: b.Parallelism, Every: b.Every, Outputs: b.Outputs, New: b.construct}
	for _, input := range b.Inputs {
		c.Inputs = append(c.Inputs, input.input())
	}
	return c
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
		input.bind(t, i, bolt)
	}
	if b.Tick != nil {
		t.SetTick(func(ctx context.Context, now time.Time) error { return b.Tick(bolt, ctx, now) })
	}
	return nil
}

// An Input is a [Subscription] of a bolt whose interface is B.
type Input[B comparable] interface {
	input() engine.Input
	bind(t *engine.Task, index int, bolt B)
}

// A Subscription declares one input of a bolt.
type Subscription[B comparable, T any] struct {
	Stream  Stream[T]
	From    []string
	By      Grouping[T]
	Handler func(B) func(context.Context, T) error
}

func (s Subscription[B, T]) input() engine.Input {
	return engine.Subscription[T]{Stream: s.Stream, From: s.From, By: s.By}
}

func (s Subscription[B, T]) bind(t *engine.Task, index int, bolt B) {
	engine.SetHandler(t, index, s.Handler(bolt))
}
