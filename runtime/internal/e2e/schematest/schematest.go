// Package schematest holds the compiler to what generated programs declare to their
// checkpoints, so that `topoc check --against` gives the verdict of a start.
package schematest

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/topoc-dev/topoc/codegen"
	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/compile"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Compare fails unless the topology that was generated from each source declares what the compiler says.
// It calls no constructor.
func Compare(t *testing.T, bySource map[string]*topo.Topology) {
	t.Helper()
	for path, generated := range bySource {
		model, diags, err := compile.Topology(t.Context(), path)
		if err != nil || diags.HasErrors() {
			t.Fatal(path, err, diags)
		}
		var want string
		describeJob := func(_ context.Context, job *engine.Job) error {
			want = describe(job.Schema(), job.TimedComponents())
			return nil
		}
		if err := generated.Run(t.Context(), topo.Option(engine.NewOption(func(c *engine.Config) { c.Driver.Run = describeJob }))); err != nil {
			t.Fatal(err)
		}
		if got := describe(codegen.Schema(model, nil), codegen.TimedComponents(model)); got != want {
			t.Errorf("%s:\n%s", path, udiff.Unified("program", "compiler", want, got))
		}
	}
}

func describe(schema checkpoint.Schema, timed map[string]checkpoint.TimedComponent) string {
	return strings.ReplaceAll(fmt.Sprintf("%+v\n%+v\n", schema, timed), "{Name:", "\n{Name:")
}
