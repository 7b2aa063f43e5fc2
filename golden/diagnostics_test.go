package golden

import (
	"testing"

	"golang.org/x/tools/txtar"
)

func TestDiagnostics(t *testing.T) { testDiagnostics(t, "diagnostics") }

func TestGoTypes(t *testing.T) { testDiagnostics(t, "gotypes") }

func testDiagnostics(t *testing.T, folder string) {
	const expected = "diagnostics"
	for _, c := range readCases(t, folder, func(name string) bool { return name == expected }) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			writeFiles(t, dir, txtar.File{Name: "go.mod", Data: []byte("module example.com/app\n\ngo 1.26\n")})
			_, diagnostics := c.compile(t, dir)
			c.expect(t, txtar.File{Name: expected, Data: []byte(diagnostics)})
		})
	}
}
