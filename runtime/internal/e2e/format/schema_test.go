package format

import (
	"testing"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/schematest"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestCompilerKnowsTheSchema(t *testing.T) {
	schematest.Compare(t, map[string]*topo.Topology{
		"format.topo": NewFormat(struct{ FormatComponents }{}),
	})
}
