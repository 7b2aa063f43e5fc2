package metamorphic

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
	"text/template"

	"github.com/topoc-dev/topoc/codegen"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"

	// The program links it, so a change to it must void cached test results.
	_ "github.com/topoc-dev/topoc/runtime/topoimpl"
)

var mainFile = template.Must(template.New("").Parse(`package main

import (
	workload "github.com/topoc-dev/topoc/golden/metamorphic/{{.Workload}}"
{{- range .Seeds}}
	seed{{.}} "github.com/topoc-dev/topoc/golden/metamorphic/program/seed{{.}}"
{{- end}}
)

func main() {
	workload.Main(map[int]workload.Builder{
{{- range .Seeds}}
		{{.}}: seed{{.}}.BuildWorkload,
{{- end}}
	})
}
`))

// A program is the path of an executable that has all the topologies.
type program string

// build lays the program over this module, as a folder that is not on the disk.
// So it needs no go.mod, and the build cache knows a topology the next time.
// The subjects' handlers call the package of the given name.
func build(t *testing.T, workloadPackage string, subjects []*subject) program {
	t.Helper()
	dir := t.TempDir()
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	write := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		must(t, os.WriteFile(path, data, 0o666))
		return path
	}
	add := func(folder, name string, code []byte) {
		overlay.Replace[filepath.Join("program", folder, name)] = write(folder+name, code)
	}

	var seeds []int
	for _, s := range subjects {
		code, err := codegen.Generate(s.model, codegen.Package{Name: "random", Declared: handlerNames})
		must(t, err)
		folder := fmt.Sprint("seed", s.seed)
		add(folder, "random_topo.go", code)
		add(folder, "handlers.go", s.handlers)
		seeds = append(seeds, s.seed)
	}
	add("", "main.go", expand(t, mainFile, struct {
		Workload string
		Seeds    []int
	}{workloadPackage, seeds}))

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
func run[R any](t *testing.T, p program, s *subject, config workload.Config) (result R, err error) {
	t.Helper()
	var request, stderr bytes.Buffer
	must(t, gob.NewEncoder(&request).Encode(workload.Request{Seed: s.seed, Source: s.source, Config: config, CheckpointDir: t.TempDir()}))
	cmd := exec.CommandContext(t.Context(), string(p))
	cmd.Stdin, cmd.Stderr = &request, &stderr
	cmd.Env = append(os.Environ(), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	out, err := cmd.Output()
	if err != nil {
		return result, fmt.Errorf("%w\n%s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	err = gob.NewDecoder(bytes.NewReader(out)).Decode(&result)
	return result, err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
