package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"testing"
)

var discardLog = slog.New(slog.DiscardHandler)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Fatalf("got error %v, want one with %q", err, phrase)
		}
	}
}

func wantDamage(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, ErrDamaged) {
		t.Fatalf("got error %v, want damage", err)
	}
}

// unsynced is the real disk without the waiting.
type unsynced struct{ osFiles }

func (unsynced) SyncDir(string) error { return nil }

func open(t *testing.T, dir string) *Folder {
	t.Helper()
	f, err := openFolder(dir, unsynced{})
	must(t, err)
	t.Cleanup(func() { must(t, f.Close()) })
	return f
}

var smallSchema = Schema{Topology: "t", Components: []Component{{Name: "c", Tasks: 2, States: []State{
	{Name: "v", Type: "uint8"},
	{Name: "k", Type: "uint8", Key: []Field{{Name: "id", Type: "uint8"}}},
}}}}

// save writes a checkpoint in two parts, whose values are its id.
func save(ctx context.Context, s Store, m Manifest) error {
	m.Schema = smallSchema
	for worker := range 2 {
		part, err := WritePart(ctx, s, m.ID, worker, []Section{{Kind: Value, Component: "c", Task: worker, State: "v", Data: []byte{byte(m.ID)}}})
		if err != nil {
			return err
		}
		m.Parts = append(m.Parts, part)
	}
	return Commit(ctx, s, m)
}

// folderWith returns a folder that holds checkpoints 1 to n.
func folderWith(t *testing.T, n uint64, commitHooks bool) *Folder {
	t.Helper()
	f := open(t, t.TempDir())
	for id := range n {
		must(t, save(t.Context(), f, Manifest{ID: id + 1, CommitHooks: commitHooks}))
	}
	return f
}

// A start is the outcome of [Latest], for checkpoints that save wrote.
type start struct {
	id, nextID uint64
	warned     bool
}

func latest(t *testing.T, s Store) (start, error) {
	t.Helper()
	var log strings.Builder
	c, nextID, err := Latest(t.Context(), s, slog.New(slog.NewTextHandler(&log, nil)))
	got := start{nextID: nextID, warned: strings.Contains(log.String(), "level=WARN")}
	if c != nil {
		got.id = c.ID
		if len(c.Sections) != 2 || c.Sections[0].Data[0] != byte(c.ID) || c.Sections[1].Data[0] != byte(c.ID) {
			t.Fatalf("checkpoint %d holds %v", c.ID, c.Sections)
		}
	}
	return got, err
}

func wantStart(t *testing.T, s Store, want start) {
	t.Helper()
	if got, err := latest(t, s); err != nil || got != want {
		t.Fatalf("got %+v and error %v, want %+v", got, err, want)
	}
}

// readTree returns the contents of the files under dir, by their slashed paths.
func readTree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files, tree := map[string]string{}, os.DirFS(dir)
	must(t, fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == lockName {
			return err
		}
		data, err := fs.ReadFile(tree, path)
		files[path] = string(data)
		return err
	}))
	return files
}
