package engine

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
)

// What package topotest does to a whole topology.

// A stubSource makes a component a spout that emits a list.
type stubSource struct {
	component string
	check     func(*Component) error
	emit      func(*Task)
}

// Stub has the first task of a component emit the tuples, in place of its
// own code and whatever it subscribes to.
func Stub[T any](c *Config, component string, tuples []T) {
	c.stubs = append(c.stubs, stubSource{
		component: component,
		check: func(c *Component) error {
			if !slices.ContainsFunc(c.Outputs, isStreamOf[T]) {
				return fmt.Errorf("%s does not emit %v", c.Name, reflect.TypeFor[T]())
			}
			return nil
		},
		emit: func(t *Task) {
			e := emitterFor[T](t)
			for i, tuple := range tuples {
				if len(e.edges) > 0 && e.edges[0].by.Kind == Direct {
					_ = e.EmitDirect(e.Targets()[i%len(e.Targets())], tuple) // a target cannot be refused
				} else {
					e.Emit(tuple)
				}
			}
		},
	})
}

func isStreamOf[T any](o Output) bool {
	_, ok := o.(interface{ carries(T) })
	return ok
}

// emitterFor returns the task's emitter of T, or nil.
func emitterFor[T any](t *Task) *Emitter[T] {
	if i := slices.IndexFunc(t.stage.Outputs, isStreamOf[T]); i >= 0 {
		return t.outputs.emitters[i].(*Emitter[T])
	}
	return nil
}

// applyStubs runs once the tasks have their ids, so that those stay the same.
func (p *plan) applyStubs() error {
	lists := map[*stage][]func(*Task){}
	for _, stub := range p.config.stubs {
		s, err := p.stage(stub.component)
		if err == nil {
			err = stub.check(s.Component)
		}
		if err != nil {
			return fmt.Errorf("replacing %q: %w", stub.component, err)
		}
		lists[s] = append(lists[s], stub.emit)
	}
	for s, emits := range lists {
		watermark := s.Watermark
		if slices.ContainsFunc(s.Inputs, Input.isTimed) {
			watermark.Lag = math.MaxInt64 // it was no source, so nothing of it can be late
		}
		s.sender, s.Component = nil, &Component{Name: s.Name, Outputs: s.Outputs, Watermark: watermark, New: func(t *Task) error {
			t.SetNext(func(context.Context) error {
				for _, emit := range emits {
					if t.index == 0 {
						emit(t)
					}
				}
				return ErrDone
			})
			return nil
		}}
	}
	return nil
}

// Tap has see called with a copy of each T that the components emit, or that any
// does if none is named. It is called on the goroutine of the emitting task.
func Tap[T any](c *Config, components []string, see func(TaskID, T)) {
	c.Observers = append(c.Observers, func(m Monitor) func() {
		tapped := map[string]bool{}
		for _, t := range m.figures.tasks.all {
			if e := emitterFor[T](t); e != nil && (len(components) == 0 || slices.Contains(components, t.stage.Name)) {
				tapped[t.stage.Name] = true
				e.addTap(func(tuple T) { see(t.id, tuple) })
			}
		}
		for _, name := range components {
			if !tapped[name] {
				m.figures.life.abort(fmt.Errorf("collecting %v: no component %q emits it", reflect.TypeFor[T](), name))
			}
		}
		if len(tapped) == 0 {
			m.figures.life.abort(fmt.Errorf("collecting %v: no component emits it", reflect.TypeFor[T]()))
		}
		return func() {}
	})
}

func (e *Emitter[T]) addTap(see func(T)) {
	earlier := e.tap
	e.tap = func(t T) {
		if earlier != nil {
			earlier(t)
		}
		if copied, _, ok := e.copier.copy(t, false); ok {
			see(copied)
		}
	}
}
