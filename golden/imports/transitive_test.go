package imports

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const modulePath = "github.com/topoc-dev/topoc"

var compilerFolders = []string{"cmd", "parser", "dsl", "codegen", "internal/compile", "internal/gotypes"}

func TestRuntimeDependsOnLittle(t *testing.T) {
	allowed := func(dep string) bool {
		return within(dep, "github.com/zeebo/xxh3") || within(dep, "github.com/klauspost/cpuid/v2") ||
			inFolders(dep, "runtime/topo", "runtime/topoimpl", "runtime/stats", "runtime/internal", "internal")
	}
	for dep, standard := range dependencies(t, "runtime/topo", "runtime/topoimpl") {
		if within(dep, "net/http") || !standard && !allowed(dep) {
			t.Errorf("every generated program would depend on %s", dep)
		}
	}
}

func TestCompilerAndRuntimeAreApart(t *testing.T) {
	for dep := range dependencies(t, compilerFolders...) {
		if inFolders(dep, "runtime") {
			t.Errorf("the compiler depends on %s", dep)
		}
	}
	// What the product can import. Some of the engine's suites hold it to the compiler.
	for dep := range dependencies(t, "runtime/cluster", "runtime/connect", "runtime/dashboard", "runtime/topoimpl", "runtime/topotest") {
		if inFolders(dep, compilerFolders...) {
			t.Errorf("the runtime depends on %s", dep)
		}
	}
}

// Anyone must be able to write a connector as good as ours.
func TestConnectorsAndTheirTestsDoNotImportTheEngine(t *testing.T) {
	const imports = `{{.ImportPath}} {{join .Imports " "}} {{join .TestImports " "}} {{join .XTestImports " "}}`
	for line := range strings.Lines(goList(t, "-f", imports, "./runtime/connect/...")) {
		fields := strings.Fields(line)
		if fields[0] != modulePath+"/runtime/connect" && slices.Contains(fields, modulePath+"/"+engine) {
			t.Errorf("%s imports the engine", fields[0])
		}
	}
}

// dependencies maps all that the packages under some folders need to whether
// it is in the standard library.
func dependencies(t *testing.T, folders ...string) map[string]bool {
	t.Helper()
	args := []string{"-deps", "-f", "{{.ImportPath}} {{.Standard}}"}
	for _, folder := range folders {
		args = append(args, "./"+folder+"/...")
	}
	deps := map[string]bool{}
	for line := range strings.Lines(goList(t, args...)) {
		path, standard, _ := strings.Cut(strings.TrimSpace(line), " ")
		deps[path] = standard == "true"
	}
	if len(deps) == 0 {
		t.Fatalf("no packages in %v", folders)
	}
	return deps
}

func goList(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	cmd.Dir, cmd.Stderr = "../..", t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func inFolders(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return within(path, modulePath+"/"+folder) })
}

func within(path, root string) bool { return strings.HasPrefix(path+"/", root+"/") }
