package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxParallelism is the language's limit too.
const maxParallelism = 4096

// A TaskID numbers a task within its topology, from 1.
type TaskID int32

// A plan is a graph with its options applied: how many tasks each component
// has, and their ids. Every worker derives the same one.
type plan struct {
	*Config
	*Graph
	stages []*stage // by name
	byName map[string]*stage
}

// A stage is a component with its task ids.
type stage struct {
	*Component
	first TaskID
	count int
	host  *stage // the sender, for a fused bolt
}

func (s *stage) ids() []TaskID {
	ids := make([]TaskID, s.count)
	for i := range ids {
		ids[i] = s.first + TaskID(i)
	}
	return ids
}

// Check reports whether the options fit the graph.
func (g *Graph) Check(options []Option) error {
	_, err := g.plan(options)
	return err
}

func (g *Graph) plan(options []Option) (*plan, error) {
	config, err := newConfig(options)
	if err != nil {
		return nil, err
	}
	p := &plan{Config: config, Graph: g, byName: make(map[string]*stage, len(g.components))}
	for i := range g.components {
		s := &stage{Component: &g.components[i], count: max(g.components[i].Parallelism, 1)}
		p.stages = append(p.stages, s)
		p.byName[s.Name] = s
	}
	slices.SortFunc(p.stages, func(a, b *stage) int { return cmp.Compare(a.Name, b.Name) })
	for _, s := range p.stages {
		s.host = p.byName[s.fusedTo()]
	}
	for _, name := range slices.Sorted(maps.Keys(config.Parallelism)) {
		if err := p.setParallelism(name, config.Parallelism[name]); err != nil {
			return nil, err
		}
	}
	next := TaskID(1)
	for _, s := range p.stages {
		s.first, s.count = next, s.root().count
		next += TaskID(s.count)
	}
	return p, p.substitute()
}

func (p *plan) stage(name string) (*stage, error) {
	if s := p.byName[name]; s != nil {
		return s, nil
	}
	return nil, fmt.Errorf("no such component; there are %s", strings.Join(slices.Sorted(maps.Keys(p.byName)), ", "))
}

func (p *plan) setParallelism(name string, count int) error {
	s, err := p.stage(name)
	switch {
	case err != nil:
		return fmt.Errorf("parallelism of %q: %w", name, err)
	case s.host != nil:
		return fmt.Errorf("parallelism of %s: it is fused to %s and has as many tasks; set that of %s", name, s.host.Name, s.root().Name)
	case count < 1 || count > maxParallelism:
		return fmt.Errorf("parallelism of %s: %d is not between 1 and %d", name, count, maxParallelism)
	}
	s.count = count
	return nil
}

// root returns the stage whose goroutines run s.
func (s *stage) root() *stage {
	for s.host != nil {
		s = s.host
	}
	return s
}

// workerOf deals tasks out to the workers by id, and keeps a fused task with its sender.
func (p *plan) workerOf(s *stage, index int) int {
	return (int(s.root().first) + index - 1) % p.SimulatedWorkers
}
