package metamorphic

import (
	"fmt"
	"maps"
	"slices"
	"strings"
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
	shared  string
}

var timedFamily = family{Draw: "Draw", Streams: plan.Streams(), shared: plan.SharedSource()}

// check checks the shared file, and then any topology of the family with the Go code that it needs.
func (f family) check(t *testing.T, goCode string, sources ...string) []dsl.Checked {
	t.Helper()
	imports, err := loadImports()
	must(t, err)
	sources = append([]string{f.shared}, sources...)
	checked, err := imports.Check(sources, programPath, goCode)
	if err != nil {
		t.Fatalf("%v\n%s", err, strings.Join(sources, "\n"))
	}
	return checked
}

func (f family) newSubject(t *testing.T, p *plan.Topology) timedSubject {
	t.Helper()
	folds := expand(t, foldsFile, p)
	s := timedSubject{newSubject(p.Seed, p.Source(), f.check(t, string(folds), p.Source())[1].Topology), p}
	s.source = f.shared + "\n" + s.source
	s.goCode = files{fmt.Sprintf("seed%d_folds.go", p.Seed): folds}
	return s
}

// foldsFile declares the custom types of the folds of a [plan.Topology].
var foldsFile = template.Must(template.New("").Parse(`package main

import "github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"

var _ plan.Census

{{range .Components}}{{range .Aggregates}}{{if .IsCustom}}{{$t := .Type.Name}}
type {{$t}} plan.Census

func (f {{$t}}) MarshalBinary() ([]byte, error)     { return (*plan.Census)(&f).Encode() }
func (f *{{$t}}) UnmarshalBinary(data []byte) error { return (*plan.Census)(f).Decode(data) }
{{end}}{{end}}{{end}}
`))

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
	pkg := codegen.Package{Name: "main", Path: programPath}
	shared, err := codegen.GenerateShared(f.check(t, "package main")[0].Shared, pkg)
	must(t, err)
	code := files{"streams_topo.go": shared, "../../../runtime/impatient/option.go": []byte(impatientFile)}
	var plans []*plan.Topology
	for _, s := range subjects {
		code[fmt.Sprintf("seed%d_topo.go", s.seed)], err = codegen.Generate(s.model, pkg)
		must(t, err)
		maps.Copy(code, s.goCode)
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
	"go": dsl.GoName, "handler": handlerName, "num": numType,
}).Parse(`
{{- define "parts"}}t.Task, timed.Parts{
		Outputs: []func(plan.Tuple){ {{range .Outputs}}func(v plan.Tuple) { t.Out.{{.Name}}.Emit(to{{.Name}}(v)) }, {{end}} },
		Tables: []plan.Table{ {{range .States}}timed.Table(t.State.{{go .Name}}, to{{$.Name}}, from{{$.Name}}), {{end}} },
		Clocks: []plan.Clock{ {{range .Timers}}t.Timers.{{go .Name}}, {{end}} },
	}
{{- end}}

{{- define "key"}}
	{{- if eq (len .Key) 2}}{{go .Name}}Key{{else if eq (index .Key 0) "num"}}{{num .}}{{else}}string{{end}}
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

{{range .Streams}}{{if .IsGo}}
func to{{.Name}}(t plan.Tuple) {{.GoType}}   { return plan.New{{.Name}}(t) }
func from{{.Name}}(t {{.GoType}}) plan.Tuple { return t.Tuple() }
{{else}}
func to{{.Name}}(t plan.Tuple) {{.Name}} {
	return {{.Name}}{Num: t.Num, Tag: t.Tag, ID: t.ID, {{if .Nested}}Stamp: Stamp{At: t.At}{{else}}At: t.At{{end}}}
}

func from{{.Name}}(t {{.Name}}) plan.Tuple {
	return plan.Tuple{Key: plan.Key{Num: t.Num, Tag: t.Tag}, ID: t.ID, At: t{{if .Nested}}.Stamp{{end}}.At}
}
{{end}}{{end}}

{{if .Samples}}
func toSample(t plan.Tuple) Sample {
	s := plan.NewSample(t)
	return Sample{s.Ratio, s.Bonus, s.Tag, s.Flag, Level(s.Level), s.Blob, s.Labels, s.Day, Site(s.Site), (*Parcel)(s.Parcel), s.Cost, s.Ref, s.Payer, s.Num, s.Rare, s.ID, s.At}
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
func (f *{{$t}}) Add(tuple {{(index $c.Inputs 0).Stream.GoType}}) { (*plan.Census)(f).Add(plan.ValueOf(reflect.ValueOf(tuple))) }
func (f *{{$t}}) Merge(other *{{$t}}) { (*plan.Census)(f).Merge((*plan.Census)(other)) }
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

{{range $i, $in := .Inputs}}{{$s := .Stream.Name}}{{$type := .Stream.GoType}}
func (h bolt{{$name}}) {{handler .}}(_ context.Context,
{{- if eq .Part "late"}} t topo.Late[{{$type}}]) error { return h.Handle({{$i}}, from{{$s}}(t.Tuple), t.Watermark) }
{{- else if eq .Part "failed"}} t topo.Failed[{{$type}}]) error { return h.Handle({{$i}}, from{{$s}}(t.Tuple), time.Time{}) }
{{- else if .Stream.ResultOf}} t {{$type}}) error { return h.HandleResult({{$i}}, reflect.ValueOf(t)) }
{{- else}} t {{$type}}) error { return h.Handle({{$i}}, from{{$s}}(t), time.Time{}) }
{{- end}}
{{end}}

{{range $i, $timer := .Timers}}
func (h bolt{{$name}}) Fire{{go .Name}}(_ context.Context, key {{template "key" $c}}, at time.Time) error {
	return h.Fire({{$i}}, from{{$c.Name}}(key), at)
}
{{end}}

{{if and .States (eq (len .Key) 2)}}
func to{{.Name}}(k plan.Key) {{$name}}Key   { return {{$name}}Key{Num: {{num .}}(k.Num), Tag: k.Tag} }
func from{{.Name}}(k {{$name}}Key) plan.Key { return plan.Key{Num: int64(k.Num), Tag: k.Tag} }
{{else if and .States (eq (index .Key 0) "num")}}
func to{{.Name}}(k plan.Key) {{num .}}   { return {{num .}}(k.Num) }
func from{{.Name}}(k {{num .}}) plan.Key { return plan.Key{Num: int64(k)} }
{{else if .States}}
func to{{.Name}}(k plan.Key) string   { return k.Tag }
func from{{.Name}}(k string) plan.Key { return plan.Key{Tag: k} }
{{end}}
{{end}}
{{end}}{{end}}
`))

// numType spells the type of num in a bolt's key, which is that of its first fields input.
func numType(c *plan.Component) string {
	return numTypeOf(c.Inputs[slices.IndexFunc(c.Inputs, func(in *plan.Input) bool { return in.Grouping == plan.Fields })].Stream)
}

func numTypeOf(s *plan.Stream) string {
	switch {
	case s.ResultOf != nil:
		return numTypeOf(s.ResultOf.Inputs[0].Stream)
	case s.IsGo:
		return "plan.UserID"
	}
	return "int64"
}

func handlerName(in *plan.Input) string {
	if in.As != "" {
		return "On" + dsl.GoName(in.As)
	}
	return "On" + dsl.GoName(string(in.Part)+"_"+in.Stream.Name)
}
