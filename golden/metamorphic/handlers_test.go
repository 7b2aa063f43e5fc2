package metamorphic

import (
	"text/template"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/golden/internal/draw"
	"github.com/topoc-dev/topoc/golden/internal/gocode"
)

// handlerNames are those that the handlers declare and that generated code could want.
var handlerNames = []string{"b", "v", "err", "components"}

// customTypes declares those that package draw asks for.
const customTypes = `package p

import "github.com/topoc-dev/topoc/golden/metamorphic/workload"

type (
	b   = workload.Blob
	v   = workload.Words
	err = workload.WordsSerializer
)
`

// handlers implements the components of a [dsl.Topology] by package workload.
var handlers = template.Must(template.New("").Funcs(template.FuncMap{"statePart": statePart, "spell": gocode.Spell}).Parse(`
{{- define "tuple"}}{{if .Failed}}topo.Failed[{{spell .Stream}}]{{else}}{{spell .Stream}}{{end}}{{end}}

{{- define "parts"}}t.Task,
	{{- range .Outputs}}
		workload.{{if .Direct}}Direct{{end}}Output("{{.Name}}", t.Out.{{.GoName}}),
	{{- end}}
	{{- range .States}}
		workload.{{statePart .}}("{{.Name}}", t.State.{{.GoName}}),
	{{- end}}
{{end -}}

package p

import (
	"context"

	"{{.ImportPath}}/model"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
	"github.com/topoc-dev/topoc/runtime/topo"
)

var _ model.Cell

type components struct{ factory *workload.Factory }

func BuildWorkload(f *workload.Factory) *topo.Topology { return New{{.GoName}}(components{f}) }

{{range $c := .Components}}
{{if .Spout}}
func (c components) New{{.GoName}}(t *{{.GoName}}Task) (topo.Spout, error) {
	return c.factory.Spout({{template "parts" .}}), nil
}
{{else}}
type bolt{{.GoName}} struct{ *workload.Bolt }

func (c components) New{{.GoName}}(t *{{.GoName}}Task) ({{.GoName}}Bolt, error) {
	return bolt{{.GoName}}{c.factory.Bolt({{template "parts" .}})}, nil
}
{{range $i, $in := .Inputs}}
func (h bolt{{$c.GoName}}) {{.Handler}}(_ context.Context, t {{template "tuple" .}}) error { return h.Handle({{$i}}, &t) }
{{end}}
{{end}}
{{end}}

{{range .Routers}}
func (components) New{{.GoName}}(_ *topo.Task, targets []topo.TaskID) (topo.Router[{{template "tuple" .}}], error) {
	return workload.Router[{{template "tuple" .}}](targets), nil
}
{{end}}
`))

// statePart names the function of package workload that takes a state.
func statePart(s *dsl.State) string {
	switch {
	case s.Name == draw.Checksum:
		return "Checksum"
	case s.Name == draw.KeyChecksum:
		return "KeyChecksum"
	case s.Name == draw.BroadcastChecksum:
		return "BroadcastChecksum"
	case s.Keyed:
		return "Keyed"
	}
	return "Value"
}
