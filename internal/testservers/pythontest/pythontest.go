// Package pythontest has DuckDB and pyarrow read and write for tests, and skips them where
// those are not installed.
package pythontest

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/internal/testservers"
)

// PythonVar is the environment variable that names a Python with both packages.
const PythonVar = "TOPOC_PYTHON"

// Run runs the text of a script, and returns what it has printed.
func Run(t testing.TB, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command(testservers.Need(t, PythonVar, "Python with duckdb and pyarrow"), append([]string{"-X", "utf8", "-"}, args...)...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(script), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("python: %v\n%s", err, &stderr)
	}
	return string(stdout)
}
