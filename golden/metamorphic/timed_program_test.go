package metamorphic

import (
	"fmt"
	"testing"
	"text/template"

	"github.com/topoc-dev/topoc/codegen"
	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

var timedStreams = dsl.Source{Path: "streams.topo", Data: []byte(plan.SharedSource())}

// timedProgramFiles puts all topologies in one package with the same streams, so
// that the engine's generic code is compiled once.
func timedProgramFiles(t *testing.T, subjects []timedSubject) files {
	t.Helper()
	pkg := codegen.Package{Name: "main"}
	shared, err := codegen.GenerateShared(dsl.CheckFolder([]dsl.Source{timedStreams})[0].Shared, pkg)
	must(t, err)
	code := files{"streams_topo.go": shared}
	var plans []*plan.Topology
	for _, s := range subjects {
		code[fmt.Sprintf("seed%d_topo.go", s.seed)], err = codegen.Generate(s.model, pkg)
		must(t, err)
		plans = append(plans, s.plan)
	}
	code["main.go"] = expand(t, timedMain, plans)
	return code
}

// timedMain implements the components of each [plan.Topology] by package timed.
var timedMain = template.Must(template.New("").Funcs(template.FuncMap{
	"go": dsl.GoName, "streams": plan.Streams, "handler": handlerName,
}).Parse(`
{{- define "parts"}}t.Task, timed.Parts{
		Outputs: []func(plan.Tuple){ {{range .Outputs}}func(v plan.Tuple) { t.Out.{{.Name}}.Emit(to{{.Name}}(v)) }, {{end}} },
		Tables: []plan.Table{ {{range .States}}timed.Table(t.State.{{go .Name}}, to{{$.Name}}, from{{$.Name}}), {{end}} },
		Clocks: []plan.Clock{ {{range .Timers}}t.Timers.{{go .Name}}, {{end}} },
	}
{{- end}}

{{- define "key"}}
	{{- if eq (len .Key) 2}}{{go .Name}}Key{{else if eq (index .Key 0) "num"}}int64{{else}}string{{end}}
{{- end -}}

package main

import (
	"context"
	"time"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
	"github.com/topoc-dev/topoc/runtime/topo"
)

type components struct{ factory *timed.Factory }

func main() {
	timed.Main(map[int]timed.Builder{
{{- range .}}
		{{.Seed}}: func(f *timed.Factory) *topo.Topology { return NewSeed{{.Seed}}(components{f}) },
{{- end}}
	})
}

{{range streams}}
func to{{.Name}}(t plan.Tuple) {{.Name}} {
	return {{.Name}}{Num: t.Num, Tag: t.Tag, ID: t.ID, {{if .Nested}}Stamp: Stamp{At: t.At}{{else}}At: t.At{{end}}}
}

func from{{.Name}}(t {{.Name}}) plan.Tuple {
	return plan.Tuple{Key: plan.Key{Num: t.Num, Tag: t.Tag}, ID: t.ID, At: t{{if .Nested}}.Stamp{{end}}.At}
}
{{end}}

{{range .}}{{range $c := .Components}}{{$name := go .Name}}
{{if eq .Kind "connector"}}
func (c components) New{{$name}}(t *{{$name}}Task) (topo.Spout, error) {
	return c.factory.Connector({{template "parts" .}})
}
{{else if .IsSpout}}
func (c components) New{{$name}}(t *{{$name}}Task) (topo.Spout, error) {
	return c.factory.Plain({{template "parts" .}}, t.State.Position), nil
}
{{else}}
type bolt{{$name}} struct{ *timed.Bolt }

func (c components) New{{$name}}(t *{{$name}}Task) ({{$name}}Bolt, error) {
	return bolt{{$name}}{c.factory.Bolt({{template "parts" .}})}, nil
}

{{range $i, $in := .Inputs}}{{$s := .Stream.Name}}
func (h bolt{{$name}}) {{handler .}}(_ context.Context,
{{- if eq .Part "late"}} t topo.Late[{{$s}}]) error { return h.Handle({{$i}}, from{{$s}}(t.Tuple), t.Watermark) }
{{- else if eq .Part "failed"}} t topo.Failed[{{$s}}]) error { return h.Handle({{$i}}, from{{$s}}(t.Tuple), time.Time{}) }
{{- else}} t {{$s}}) error { return h.Handle({{$i}}, from{{$s}}(t), time.Time{}) }
{{- end}}
{{end}}

{{range $i, $timer := .Timers}}
func (h bolt{{$name}}) Fire{{go .Name}}(_ context.Context, key {{template "key" $c}}, at time.Time) error {
	return h.Fire({{$i}}, from{{$c.Name}}(key), at)
}
{{end}}

{{if and .States (eq (len .Key) 2)}}
func to{{.Name}}(k plan.Key) {{$name}}Key   { return {{$name}}Key{Num: k.Num, Tag: k.Tag} }
func from{{.Name}}(k {{$name}}Key) plan.Key { return plan.Key{Num: k.Num, Tag: k.Tag} }
{{else if .States}}{{$field := go (print (index .Key 0))}}
func to{{.Name}}(k plan.Key) {{template "key" .}}   { return k.{{$field}} }
func from{{.Name}}(k {{template "key" .}}) plan.Key { return plan.Key{ {{$field}}: k} }
{{end}}
{{end}}
{{end}}{{end}}
`))

func handlerName(in *plan.Input) string {
	if in.As != "" {
		return "On" + dsl.GoName(in.As)
	}
	return "On" + dsl.GoName(string(in.Part)+"_"+in.Stream.Name)
}
