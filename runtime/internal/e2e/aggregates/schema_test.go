package aggregates

import (
	"testing"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/schematest"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestCompilerKnowsTheSchema(t *testing.T) {
	schematest.Compare(t, map[string]*topo.Topology{
		"values.topo": NewValues(struct{ ValuesComponents }{}),
		"after.topo":  NewAfter(struct{ AfterComponents }{}),
		"before.topo": NewBefore(struct{ BeforeComponents }{}),
		"keys.topo":   NewGrouped(struct{ GroupedComponents }{}),
	})
}
