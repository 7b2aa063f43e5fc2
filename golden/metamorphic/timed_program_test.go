package metamorphic

import (
	"fmt"
	"testing"
	"text/template"

	"github.com/topoc-dev/topoc/codegen"
	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

// A family is the topologies that one function draws.
type family struct {
	Draw    string // its name in package plan
	Streams []*plan.Stream
	// Samples says that they have the streams of [plan.SampleSource] too.
	Samples bool
	shared  dsl.Source
}

var timedFamily = family{Draw: "Draw", Streams: plan.Streams(), shared: dsl.Source{Path: "streams.topo", Data: []byte(plan.SharedSource())}}

// impatientFile is laid over the runtime, whose internal options only a package there can set.
const impatientFile = `package impatient

import (
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func LateRound(d time.Duration) topo.Option {
	return topo.Option(engine.NewOption(func(c *engine.Config) { c.LateRound = d }))
}
`

// programFiles puts all topologies in one package with the same streams, so
// that the engine's generic code is compiled once.
func (f family) programFiles(t *testing.T, subjects []timedSubject) files {
	t.Helper()
	pkg := codegen.Package{Name: "main"}
	shared, err := codegen.GenerateShared(dsl.CheckFolder([]dsl.Source{f.shared})[0].Shared, pkg)
	must(t, err)
	code := files{"streams_topo.go": shared, "../../../runtime/impatient/option.go": []byte(impatientFile)}
	var plans []*plan.Topology
	for _, s := range subjects {
		code[fmt.Sprintf("seed%d_topo.go", s.seed)], err = codegen.Generate(s.model, pkg)
		must(t, err)
		plans = append(plans, s.plan)
	}
	code["main.go"] = expand(t, timedMain, struct {
		family
		Plans []*plan.Topology
	}{f, plans})
	return code
}

// timedMain implements the components of each [plan.Topology] by package timed.
var timedMain = template.Must(template.New("").Funcs(template.FuncMap{
	"go": dsl.GoName, "handler": handlerName,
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
	{{if .Samples}}"reflect"{{end}}
	"time"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
	"github.com/topoc-dev/topoc/runtime/impatient"
	"github.com/topoc-dev/topoc/runtime/topo"
)

type components struct{ factory *timed.Factory }

func main() {
	timed.Main(plan.{{.Draw}}, impatient.LateRound, map[int]timed.Builder{
{{- range .Plans}}
		{{.Seed}}: func(f *timed.Factory) *topo.Topology { return NewSeed{{.Seed}}(components{f}) },
{{- end}}
	})
}

{{range .Streams}}
func to{{.Name}}(t plan.Tuple) {{.Name}} {
	return {{.Name}}{Num: t.Num, Tag: t.Tag, ID: t.ID, {{if .Nested}}Stamp: Stamp{At: t.At}{{else}}At: t.At{{end}}}
}

func from{{.Name}}(t {{.Name}}) plan.Tuple {
	return plan.Tuple{Key: plan.Key{Num: t.Num, Tag: t.Tag}, ID: t.ID, At: t{{if .Nested}}.Stamp{{end}}.At}
}
{{end}}

{{if .Samples}}
func toSample(t plan.Tuple) Sample {
	s := plan.NewSample(t)
	return Sample{s.Ratio, s.Bonus, s.Tag, s.Flag, Level(s.Level), s.Blob, s.Labels, s.Day, Site(s.Site), (*Parcel)(s.Parcel), s.Num, s.Rare, s.ID, s.At}
}

func fromSample(s Sample) plan.Tuple { return plan.Tuple{Key: plan.Key{Num: s.Num, Tag: s.Tag}, ID: s.ID, At: s.At} }

func toMark(t plan.Tuple) Mark {
	m := plan.NewMark(t)
	return Mark{m.Tag, m.Num, m.Serial, Stamp(m.Stamp), m.ID}
}

func fromMark(m Mark) plan.Tuple { return plan.Tuple{Key: plan.Key{Num: m.Num, Tag: m.Tag}, ID: m.ID, At: m.Stamp.At} }
{{end}}

{{range .Plans}}{{range $c := .Components}}{{$name := go .Name}}
{{if .IsOperator}}
{{range .Aggregates}}{{if eq .Function "fold"}}{{$t := .Type.Name}}
func (f *{{$t}}) Add(tuple {{(index $c.Inputs 0).Stream.Name}}) { (*plan.Census)(f).Add(plan.ValueOf(reflect.ValueOf(tuple))) }
func (f *{{$t}}) Merge(other *{{$t}}) { (*plan.Census)(f).Merge((*plan.Census)(other)) }
{{if .IsCustom}}
type {{$t}} plan.Census

func (f {{$t}}) MarshalBinary() ([]byte, error)     { return (*plan.Census)(&f).Encode() }
func (f *{{$t}}) UnmarshalBinary(data []byte) error { return (*plan.Census)(f).Decode(data) }
{{end}}
{{end}}{{end}}
{{else if eq .Kind "connector"}}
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
{{- else if .Stream.ResultOf}} t {{$s}}) error { return h.HandleResult({{$i}}, reflect.ValueOf(t)) }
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
