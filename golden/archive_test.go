package golden

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/txtar"

	"github.com/topoc-dev/topoc/internal/compile"
)

var update = flag.Bool("update", false, "rewrite the expected parts of the golden cases")

// A goldenCase is an archive's inputs, followed by what they should yield.
type goldenCase struct {
	name, path string
	comment    []byte
	inputs     []txtar.File
	expected   []txtar.File
}

func readCases(t *testing.T, folder string, isExpected func(name string) bool) []goldenCase {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", folder, "*.txtar"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases in testdata/%s: %v", folder, err)
	}
	var cases []goldenCase
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		must(t, err)
		c := goldenCase{name: strings.TrimSuffix(filepath.Base(path), ".txtar"), path: path, comment: archive.Comment}
		for _, file := range archive.Files {
			if isExpected(file.Name) {
				c.expected = append(c.expected, file)
			} else {
				c.inputs = append(c.inputs, file)
			}
		}
		cases = append(cases, c)
	}
	return cases
}

// compile unpacks the inputs into dir. It returns the generated files and the
// diagnostics, whose paths are relative to dir.
func (c goldenCase) compile(t *testing.T, dir string) (generated []txtar.File, diagnostics string) {
	t.Helper()
	writeFiles(t, dir, c.inputs...)
	result, err := compile.Folder(t.Context(), compile.Request{Dir: dir})
	must(t, err)
	for _, file := range result.Files {
		generated = append(generated, txtar.File{Name: filepath.Base(file.Path), Data: file.New})
	}
	var text strings.Builder
	for _, d := range result.Diagnostics {
		text.WriteString(strings.TrimSuffix(d.String(), "\n") + "\n")
	}
	return generated, strings.ReplaceAll(text.String(), dir+string(filepath.Separator), "")
}

// expect compares got with the archive or, under -update, stores it there.
func (c goldenCase) expect(t *testing.T, got ...txtar.File) {
	t.Helper()
	if *update {
		archive := &txtar.Archive{Comment: c.comment, Files: slices.Concat(c.inputs, got)}
		must(t, os.WriteFile(c.path, txtar.Format(archive), 0o666))
		return
	}
	format := func(files []txtar.File) string { return string(txtar.Format(&txtar.Archive{Files: files})) }
	if diff := udiff.Unified(c.path, "got", format(c.expected), format(got)); diff != "" {
		t.Errorf("if this change is right, run go test ./golden -update\n%s", diff)
	}
}

func writeFiles(t *testing.T, dir string, files ...txtar.File) {
	t.Helper()
	for _, file := range files {
		path := filepath.Join(dir, filepath.FromSlash(file.Name))
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, file.Data, 0o666))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
