package released

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/big"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	v1 "github.com/topoc-dev/topoc/golden/released/testdata/v1"
	"github.com/topoc-dev/topoc/internal/compile"
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topotest"
)

const (
	folder = "testdata/v1"
	digest = "45ac38b94dddb15ea31d4a3869c94ea9f9b981f6f35b2df675429cb7a499bb3d"
)

func TestFilesAreUntouched(t *testing.T) {
	hash := sha256.New()
	must(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !compile.IgnoredByGo(entry.Name()) {
			fmt.Fprintf(hash, "%s %q\n", name, read(t, name))
		}
		return err
	}))
	if got := hex.EncodeToString(hash.Sum(nil)); got != digest {
		t.Errorf("%s has changed, to the digest %s; restore it", folder, got)
	}
}

func TestProgramRuns(t *testing.T) {
	topotest.EachMode(t, func(t *testing.T, mode topo.Option) { expectReport(t, 0, mode) })
}

func TestCheckpointResumes(t *testing.T) {
	topotest.EachMode(t, func(t *testing.T, mode topo.Option) {
		dir := t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS(filepath.Join(folder, "checkpoints"))))
		expectReport(t, v1.Events/2, mode, topo.Checkpoints(dir, time.Hour))
	})
}

// expectReport runs the program, which must start at the given event.
func expectReport(t *testing.T, first int64, opts ...topo.Option) {
	t.Helper()
	var report strings.Builder
	app := &v1.App{Out: &report}
	must(t, v1.NewReleased(app).Run(t.Context(), opts...))
	if app.First != first {
		t.Errorf("started at event %d, want %d", app.First, first)
	}
	if diff := cmp.Diff(read(t, "report.txt"), report.String()); diff != "" {
		t.Errorf("report (-want +got):\n%s", diff)
	}
}

func TestTuplesKeepTheirBytes(t *testing.T) {
	customs := cmp.Options{
		cmpopts.EquateComparable(netip.Addr{}),
		cmp.Transformer("String", (*big.Int).String),
	}
	for id, line := range strings.Fields(read(t, "events.hex")) {
		stored, err := hex.DecodeString(line)
		must(t, err)
		want := v1.NewEvent(int64(id))
		encoded, err := want.MarshalBinary()
		must(t, err)
		if !bytes.Equal(encoded, stored) {
			t.Errorf("event %d is encoded as\n%x, want\n%x", id, encoded, stored)
		}
		var got v1.Event
		must(t, got.UnmarshalBinary(stored))
		if diff := cmp.Diff(want, got, customs); diff != "" {
			t.Errorf("event %d (-want +got):\n%s", id, diff)
		}
	}
}

// A user who regenerates must not have to change the source or the program.
func TestSourceStillCompiles(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a package")
	}
	result, err := compile.Folder(t.Context(), compile.Request{Dir: folder})
	must(t, err)
	if len(result.Files) == 0 {
		t.Fatalf("nothing was generated: %v", result.Diagnostics)
	}
	scratch := t.TempDir()
	fresh := map[string]string{}
	for _, file := range result.Files {
		fresh[file.Path] = filepath.Join(scratch, filepath.Base(file.Path))
		must(t, os.WriteFile(fresh[file.Path], file.New, 0o666))
	}
	replacement, err := json.Marshal(struct{ Replace map[string]string }{fresh})
	must(t, err)
	overlay := filepath.Join(scratch, "overlay.json")
	must(t, os.WriteFile(overlay, replacement, 0o666))
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-overlay", overlay, "./"+folder).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(folder, name))
	must(t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
