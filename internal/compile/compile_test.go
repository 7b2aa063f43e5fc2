package compile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestDiagnoseOnlyGeneratesOnlyForGoFiles(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	write("x.topo", "topology x; stream S { n long }; spout s { out S }")

	// The generator refuses this package name, which shows whether it ran.
	if _, err := Folder(t.Context(), Request{Dir: dir, Package: "_"}); err == nil {
		t.Error("a full compilation did not generate")
	}
	result, err := Folder(t.Context(), Request{Dir: dir, Package: "_", DiagnoseOnly: true})
	if err != nil || len(result.Files) != 1 || result.Files[0].Stale() {
		t.Errorf("got %+v and %v, want one file that needs no change", result, err)
	}

	write("app.go", "package app\n\ntype STask int\n")
	result, err = Folder(t.Context(), Request{Dir: dir, DiagnoseOnly: true})
	if err != nil || len(result.Diagnostics) != 1 {
		t.Errorf("got %+v and %v, want the clash of STask", result, err)
	}
}
