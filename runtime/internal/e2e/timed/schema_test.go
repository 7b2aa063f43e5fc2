package timed

import (
	"testing"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/schematest"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestCompilerKnowsTheSchema(t *testing.T) {
	schematest.Compare(t, map[string]*topo.Topology{
		"timers.topo":         NewTimers(struct{ TimersComponents }{}),
		"sources.topo":        NewSources(struct{ SourcesComponents }{}),
		"detours.topo":        NewDetours(struct{ DetoursComponents }{}),
		"flat_groupings.topo": NewFlatGroupings(struct{ FlatGroupingsComponents }{}),
		"windows.topo":        NewWindows(struct{ WindowsComponents }{}),
		"relays.topo":         NewRelays(struct{ RelaysComponents }{}),
		"groupings.topo":      NewGroupings(struct{ GroupingsComponents }{}),
		"flat.topo":           NewFlat(struct{ FlatComponents }{}),
	})
}
