package metamorphic

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/topoc-dev/topoc/codegen"
	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"

	// The program links it, so a change to it must void cached test results.
	_ "github.com/topoc-dev/topoc/runtime/topoimpl"
)

const (
	ownPath     = "github.com/topoc-dev/topoc/golden/metamorphic"
	programPath = ownPath + "/program"
)

var mainFile = template.Must(template.New("").Parse(`package main

import (
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
{{- range .}}
	seed{{.}} "github.com/topoc-dev/topoc/golden/metamorphic/program/seed{{.}}"
{{- end}}
)

func main() {
	workload.Main(map[int]workload.Builder{
{{- range .}}
		{{.}}: seed{{.}}.BuildWorkload,
{{- end}}
	})
}
`))

// A program is the path of an executable that has all the topologies.
type program string

// files are the program's Go files, by their paths within it.
type files map[string][]byte

// programFiles gives each topology a package, which the build cache knows the next time.
func programFiles(t *testing.T, subjects []*subject) files {
	t.Helper()
	code := files{}
	var seeds []int
	for _, s := range subjects {
		dir := fmt.Sprint(programPath, "/seed", s.seed)
		generated, err := codegen.Generate(s.model, codegen.Package{Name: "p", Path: dir, Declared: handlerNames})
		must(t, err)
		maps.Copy(code, s.goCode)
		code[fmt.Sprintf("seed%d/random_topo.go", s.seed)] = generated
		code[fmt.Sprintf("seed%d/handlers.go", s.seed)] = expand(t, handlers, struct {
			*dsl.Topology
			ImportPath string
		}{s.model, dir})
		seeds = append(seeds, s.seed)
	}
	code["main.go"] = expand(t, mainFile, seeds)
	return code
}

// build lays the program over this module, as a folder that is not on the disk.
// So it needs no go.mod.
func build(t *testing.T, code files) program {
	t.Helper()
	dir := t.TempDir()
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	write := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		must(t, os.WriteFile(path, data, 0o666))
		return path
	}
	for name, data := range code {
		overlay.Replace[filepath.Join("program", name)] = write(strings.ReplaceAll(name, "/", "_"), data)
	}

	index, err := json.Marshal(overlay)
	must(t, err)
	path := filepath.Join(dir, "program.exe")
	cmd := exec.CommandContext(t.Context(), "go", "build", fmt.Sprint("-race=", hasRaceDetector()), "-buildvcs=false",
		// Most of the test's time goes into compiling the engine's generic code for each stream.
		"-gcflags=./program/...=-l -dwarf=false",
		"-ldflags=-s -w", "-overlay", write("overlay.json", index), "-o", path, "./program")
	cmd.Env = append(os.Environ(), "GOGC=400")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return program(path)
}

func expand[T any](t *testing.T, text *template.Template, data T) []byte {
	t.Helper()
	var out bytes.Buffer
	must(t, text.Execute(&out, data))
	return out.Bytes()
}

func hasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// run gives each configuration a process, so that a panic or a race has one to blame.
// Another takes over after each planned kill.
func run[R any](t *testing.T, p program, s *subject, config workload.Config) (result R, err error) {
	t.Helper()
	var request bytes.Buffer
	must(t, gob.NewEncoder(&request).Encode(workload.Request{Seed: s.seed, Source: s.outline, Config: config, CheckpointDir: t.TempDir()}))
	for range config.Kills() {
		if out, err := p.serve(t, request.Bytes()); string(out) != workload.KillNotice {
			return result, cmp.Or(err, errors.New("the process was not killed"))
		}
	}
	out, err := p.serve(t, request.Bytes())
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(out)).Decode(&result)
	}
	return result, err
}

func (p program) serve(t *testing.T, request []byte) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), string(p))
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), &stderr
	cmd.Env = append(os.Environ(), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%w\n%s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
