package main

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"golang.org/x/mod/module"

	"github.com/topoc-dev/topoc/codegen"
	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/compile"
)

//go:embed starter
var starter embed.FS

type initCmd struct {
	Dir    string     `arg:"" help:"The module's folder, which is created if need be."`
	Module moduleName `placeholder:"PATH" help:"The module's path (default: example.com/ and the folder's name)."`
	From   string     `placeholder:"CHECKOUT" help:"Take topoc from this folder (default: from where this topoc was built)."`
}

type moduleName string

// Validate is called by kong, for a flag that was given.
func (n moduleName) Validate() error {
	path := string(n)
	if path == modulePath || slices.Contains([]string{"all", "cmd", "go", "std", "tool", "toolchain", "work"}, path) {
		return fmt.Errorf("the module path %q is taken", path)
	}
	if _, _, ok := module.SplitPathVersion(path); !ok {
		return fmt.Errorf("the module path %q has a version that is not v2 or above", path)
	}
	return module.CheckImportPath(path)
}

func (c *initCmd) Run() error {
	from, err := ownOrigin()
	if c.From != "" {
		from, err = checkoutOrigin(c.From)
	}
	if err != nil {
		return err
	}
	files, err := c.files(from)
	if err != nil {
		return err
	}
	if err := c.checkVacant(); err != nil {
		return err
	}
	// From here on a signal must not end topoc before it has cleaned up.
	relay := newRelay()
	defer relay.stop()
	made := missingFolders(c.Dir)
	if err := c.write(relay, files); err != nil {
		for _, dir := range made {
			_ = os.Remove(dir)
		}
		return err
	}
	for _, file := range files {
		fmt.Println(file.Path)
	}
	if err := escapeWorkspace(c.Dir); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "\nNext, in %s:\n  go test\n  echo to be or not to be | go run .\n", describe(c.Dir))
	return nil
}

var (
	notInTopologyName = regexp.MustCompile(`[^A-Za-z0-9]+`)
	notInModuleName   = regexp.MustCompile(`[^A-Za-z0-9_]+`)
)

// namesFor derives the names of the topology and the module from a folder's.
func namesFor(folder string) (topology, path string) {
	const fallback, host = "wordcount", "example.com/"
	topology = strings.TrimRight(strings.TrimLeft(notInTopologyName.ReplaceAllString(folder, "_"), "_0123456789"), "_")
	if module.CheckFilePath(topology) != nil { // empty, or a device on Windows
		topology = fallback
	}
	path = host + strings.Trim(notInModuleName.ReplaceAllString(folder, "-"), "-")
	if module.CheckPath(path) != nil {
		path = host + fallback
	}
	return topology, path
}

// files returns the whole module, in memory.
func (c *initCmd) files(from origin) ([]compile.File, error) {
	abs, err := filepath.Abs(c.Dir)
	if err != nil {
		return nil, err
	}
	name, path := namesFor(filepath.Base(abs))
	goMod, err := from.goMod(cmp.Or(string(c.Module), path))
	if err != nil {
		return nil, err
	}
	var files []compile.File
	add := func(name string, data []byte) {
		files = append(files, compile.File{Path: filepath.Join(c.Dir, name), New: data})
	}
	templates := template.Must(template.ParseFS(starter, "starter/*"))
	for _, file := range []string{name + compile.SourceSuffix, "main.go", "main_test.go"} {
		var text bytes.Buffer
		tmpl := cmp.Or(templates.Lookup(file+".tmpl"), templates.Lookup("source.tmpl"))
		if err := tmpl.Execute(&text, dsl.Named{Name: name, GoName: dsl.GoName(name)}); err != nil {
			return nil, err
		}
		add(file, text.Bytes())
	}
	topology, diags := dsl.Check(dsl.Source{Path: files[0].Path, Data: files[0].New})
	if err := report(diags); err != nil {
		return nil, err
	}
	code, err := codegen.Generate(topology, codegen.Package{Name: "main"})
	add(compile.OutputName(name+compile.SourceSuffix), code)
	add("go.mod", goMod)
	add("go.sum", from.goSum())
	return files, err
}

// checkVacant also refuses Go files and sources under other names, which would
// become part of the new package.
func (c *initCmd) checkVacant() error {
	entries, err := os.ReadDir(c.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		isCode := !compile.IgnoredByGo(name) && (strings.HasSuffix(name, ".go") || strings.HasSuffix(name, compile.SourceSuffix))
		if isCode || name == "go.mod" || name == "go.sum" {
			return fmt.Errorf("%s exists; init overwrites nothing, and needs a folder without a module or code", filepath.Join(c.Dir, entry.Name()))
		}
	}
	return nil
}

// missingFolders lists dir and its parents, as far as they do not exist.
func missingFolders(dir string) []string {
	var missing []string
	for dir = filepath.Clean(dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, dir)
	}
	return missing
}

// write leaves no file behind if it fails, so that init can be run again.
func (c *initCmd) write(relay *relay, files []compile.File) error {
	if err := os.MkdirAll(c.Dir, 0o777); err != nil {
		return err
	}
	if err := create(files); err != nil {
		return err
	}
	err := c.resolve(relay)
	if err != nil {
		for _, file := range files {
			err = errors.Join(err, os.Remove(file.Path))
		}
	}
	return err
}

// resolve completes go.mod and go.sum. Tidying alone would also want what the
// dependencies' own tests need, which an offline cache may lack; so its errors
// count only if the module's packages do not load afterwards.
func (c *initCmd) resolve(relay *relay) error {
	var said bytes.Buffer
	for _, args := range [][]string{{"mod", "tidy", "-e"}, {"list", "-deps", "-test", ".", "tool"}} {
		cmd := exec.Command("go", args...)
		cmd.Dir, cmd.Stderr = c.Dir, &said
		cmd.Env = append(cmd.Environ(), "GOWORK=off")
		if err := relay.run(cmd); err != nil {
			fmt.Fprint(os.Stderr, said.String())
			hint := ""
			if c.From == "" {
				hint = "; if topoc itself cannot be fetched, " + passFrom
			}
			return fmt.Errorf("cannot get the module's dependencies, so nothing was created: go %s: %s%s", args[0], err.Error(), hint)
		}
	}
	return nil
}
